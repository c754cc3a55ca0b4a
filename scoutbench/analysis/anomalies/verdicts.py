"""The band around the expected value, and the score.

A point is unusual by itself, as the end of a stretch, as a jump, or as a record. Each test gives
its reach: the distance above and below the expected value at which it would flag the point. The
band is the shortest reach on each side, so a point is flagged exactly when it is outside the band.
"""

from dataclasses import replace

import numpy as np

from scoutbench.analysis.anomalies import trailing
from scoutbench.analysis.anomalies.baseline import baseline
from scoutbench.analysis.anomalies.blocks import Block
from scoutbench.analysis.anomalies.margins import Scale, Strays
from scoutbench.analysis.anomalies.trailing import Floats

WARM_UP = 3
CROWD = 50
"""Up to this many segments share the band of one. With more it widens, as their chances add up."""
SHORT, MEDIUM, LONG = 3, 6, 24
"""The points in a burst, a slump and a shift."""
SIGNS = np.array([1.0, -1.0])[:, None, None]
MATERIAL = np.array([1, 0.4])[:, None, None]
"""The rise and the fall, as shares of the expected value, that need no extra evidence."""
RECORD = 1.3
"""By how many times a record must be beaten."""


def judge(block: Block, *, sides: list[int], width: float) -> Floats:
    """Expected, low, high and score, stacked. NaN while a segment is too young to judge."""
    tests = _Tests(block, width)
    reaches, ratios = zip(tests.point(), tests.shift(), tests.record(), strict=True)
    reach = np.minimum.reduce([tests.burst(), *reaches])
    reach[0] = np.minimum(reach[0], tests.jump())
    reach[1] = np.minimum(reach[1], tests.slump())
    if block.segments_begun.max() > CROWD:
        # Noise as large as the value itself has a long upper tail, which a crowd reaches far into.
        reach[0] *= tests.crowding ** np.clip(reach[0] / (tests.scale.size + 1e-12) - 1, 0, 2)
    reach += tests.room

    # A repeat is flagged like the first time, and the score tells the two apart.
    severity = np.sqrt(np.sqrt(np.clip([*ratios, tests.lasting_record()], 0.3, 999).prod(axis=0)))
    expected = tests.base.expected
    low, high = np.clip(expected - SIGNS * reach[::-1], *block.bounds)
    share = np.minimum(abs(block.values - expected) / tests.own_side(reach), 1)
    score = np.where((block.values < low) | (block.values > high), 1 + severity, share)
    if len(sides) == 1:
        score *= tests.below == sides[0]
    verdicts = np.array([expected, low, high, score])
    verdicts[..., :WARM_UP] = np.nan
    return verdicts


class _Tests:
    """The tests of one block, and what they share."""

    def __init__(self, block: Block, width: float) -> None:
        self.block = block
        self.is_fast = block.is_fast.repeat(block.chunks.sizes, axis=-1)
        self.crowding = np.sqrt(np.log2(np.maximum(block.segments_begun, CROWD)) / np.log2(CROWD))
        self.width = width * self.crowding
        self.base = base = baseline(block)
        self.scale = scale = Scale(block, base.expected)
        self.room = base.doubt + base.allowance
        self.least = scale.least(1)

        off = block.values - base.expected
        self.below = off < 0
        # From the nearer of two forecasts. Counting all between them as zero would hide the noise.
        other = off + self.own_side(-SIGNS * base.doubt)
        self.residual = np.where(abs(other) < abs(off), other, off) / scale.unit
        self.strays = strays = Strays.of(self.residual, block)
        self.noise = self._plain(bodies=6, tails=0)
        # Capped, so that one spike does not echo through the stretches that hold it.
        cap = block.chunks.spread(np.maximum(6 * strays.body, 4.5 * strays.tail))
        above, below = np.maximum(cap, self.least / scale.unit)
        self.capped = np.clip(self.residual, -below, above)
        self.latest = trailing.mean(self.capped, SHORT)

    def own_side(self, pair: Floats) -> Floats:
        """Of a value above and one below, the one on the side where each point lies."""
        chosen: Floats = np.where(self.below, pair[1], pair[0])
        return chosen

    def point(self) -> tuple[Floats, Floats]:
        """The reach for a point by itself, and its residual against the record."""
        scale, chunks, strays = self.scale, self.block.chunks, self.strays
        # Light-tailed noise never comes near five tails, and its record says so.
        record = chunks.spread(RECORD * strays.record * scale.youth) * scale.unit
        reach = np.clip(record, self.noise, self._plain(bodies=6, tails=5))
        # A fall cannot go far, so a deep one needs less, unless it is over within minutes.
        deep = np.maximum(MATERIAL[1] * scale.size, self._plain(bodies=4.5, tails=2.5)[1])
        np.minimum(reach[1], deep, out=reach[1], where=~self.is_fast)
        ratio = self._against(self.residual, strays.record, self.least / scale.unit)
        return self.width * reach, ratio

    def burst(self) -> Floats:
        """The reach for the mean of a few points. A small change needs up to twice the margin."""
        scale = self.scale
        before = trailing.total(self.capped, SHORT - 1)
        strays = self._strays_of_mean((before + self.residual) / SHORT, SHORT)
        margin = scale.margin(strays, bodies=2, tails=2.6)
        margin = np.clip(MATERIAL * (scale.size / scale.unit), margin, 2 * margin)
        margin = np.maximum(margin, scale.least(SHORT) / scale.unit)
        return self._completing(SHORT, margin, before, latest=before / (SHORT - 1))

    def slump(self) -> Floats:
        """The reach below for a deep fall over several points, which noise hides in fewer."""
        scale = self.scale
        before = trailing.total(self.capped, MEDIUM - 1)
        strays = self._strays_of_mean((before + self.residual) / MEDIUM, MEDIUM)
        margin = scale.margin(strays, bodies=3.5, tails=1.75)
        least = np.maximum(MATERIAL * scale.size, scale.least(MEDIUM)) / scale.unit
        reach = self._completing(MEDIUM, np.maximum(margin, least), before, self.latest)
        return np.where(self.is_fast, np.inf, reach[1])

    def shift(self) -> tuple[Floats, Floats]:
        """The reach for the mean of many points, and that mean against its usual peak."""
        scale = self.scale
        # The errors of a first day or weekend are no shift, and would hide real ones for weeks.
        known = ~self.base.unseen | self.is_fast
        before = trailing.total(self.capped * known, LONG - 1)
        mean = (before + self.residual * known) / LONG
        strays = self._strays_of_mean(mean, LONG)
        margin = scale.margin(strays, bodies=5, tails=2.5, drift=True)
        # Being back where the series lately was is no shift.
        margin[0] += self.base.decline / scale.unit
        least = scale.least(LONG) / scale.unit
        reach = self._completing(LONG, np.maximum(margin, least), before, self.latest)
        return reach, self._against(mean, np.maximum(strays.tail, strays.body), least)

    def jump(self) -> Floats:
        """The reach above, from the last two points: a smooth series needs no forecast."""
        values, scale = self.block.values, self.scale
        recent = trailing.mean(values, 2)
        strays = Strays.of(values - recent, self.block)
        margin = scale.margin(strays, bodies=6, tails=3.25)[0] * scale.thinness
        margin = self.width * np.maximum(np.maximum(margin, scale.size / 2), self.least[0])
        # A jump to where it was expected, as after a closed day or an outage, is no anomaly.
        reach: Floats = np.maximum(recent + margin - self.base.expected - self.room[0], margin / 2)
        return reach

    def record(self) -> tuple[Floats, Floats]:
        """The reach for a value well past all earlier ones, and the value against the record."""
        chunks, base = self.block.chunks, self.base
        off = self.block.values - base.level
        record = trailing.highest(chunks.extremes(off))
        margin = self.width * chunks.spread(RECORD * record * self.scale.youth + 1e-12)
        edge = margin + SIGNS * (base.level - base.expected) - self.room
        reach = np.maximum(edge, self.width * self.noise)
        return reach, self._against(off, record, self.least)

    def lasting_record(self) -> Floats:
        """The mean of the latest values against the record for such a mean."""
        off = self.block.values - self.base.level
        mean = (trailing.total(off, LONG - 1) + off) / LONG
        record = trailing.highest(self.block.chunks.extremes(mean))
        return self._against(mean, record, self.least / LONG**0.5)

    def _strays_of_mean(self, mean: Floats, span: int) -> Strays:
        strays = Strays.of(mean, self.block)
        # The past holds few independent stretches, so their spread can look small by chance.
        return replace(strays, body=np.maximum(strays.body, self.strays.body / span**0.5))

    def _completing(self, span: int, margin: Floats, before: Floats, latest: Floats) -> Floats:
        """The reach that takes the mean of `span` residuals past `margin`, after a sum `before`."""
        margin, latest = self.width * margin, SIGNS * latest
        # The latest points, and the point itself, must bear it out, so flags end with the incident.
        evidence = np.minimum(SIGNS * before, (span - 1) * latest)
        reach: Floats = np.maximum(span * margin - evidence, np.maximum(margin, latest / 2))
        reach *= self.scale.unit
        # One or two cases bear out no rise, however many came before.
        reach[0] = np.maximum(reach[0], self.width * self.least[0] / 3)
        return reach

    def _plain(self, *, bodies: float, tails: float) -> Floats:
        margin = self.scale.margin(self.strays, bodies=bodies, tails=tails)
        return np.maximum(margin * self.scale.unit, self.least)

    def _against(self, measure: Floats, peaks: Floats, least: Floats) -> Floats:
        """A measure as a multiple of each chunk's `peaks`, which are zero in a flat series."""
        yardstick = np.maximum(self.block.chunks.spread(peaks), least / 4)
        return self.own_side(SIGNS * measure / yardstick)
