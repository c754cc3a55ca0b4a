"""The band around the expected value, and the score.

A point is unusual by itself, as the end of a stretch, as a jump, or as a record. Each test gives
its reach: the distance above and below the expected value at which it would flag the point. The
band is the shortest reach on each side, so a point is flagged exactly when it is outside the band.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scoutbench.analysis.anomalies import trailing
from scoutbench.analysis.anomalies.baseline import baseline
from scoutbench.analysis.anomalies.blocks import Block
from scoutbench.analysis.anomalies.margins import Scale, Strays
from scoutbench.analysis.anomalies.trailing import Floats

WARM_UP = 7
CROWD = 50
"""Up to this many segments share the band of one. With more it widens, as their chances add up."""
SIGNS = np.array([1.0, -1.0])[:, None, None]
MATERIAL = np.array([1, 1 / 3])[:, None, None]
"""The rise and the fall, as shares of the expected value, that need no extra evidence."""


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """A test of the mean residual of the last `span` points."""

    span: int
    bodies: float
    tails: float
    caution: float
    """By how much the margin may widen for a change that is not `MATERIAL`."""
    yardstick: Callable[[Strays], Floats]
    """What the score compares the stretch with."""


STRETCHES = (
    Stretch(span=3, bodies=2, tails=2.6, caution=2, yardstick=lambda past: past.record),
    Stretch(span=24, bodies=5, tails=2.5, caution=1, yardstick=lambda past: past.tail),
)


def judge(block: Block, *, sides: list[int], width: float) -> Floats:
    """Expected, low, high and score, stacked. NaN while a segment is too young to judge."""
    tests = _Tests(block, width)
    reaches, ratios = zip(*map(tests.stretch, STRETCHES), tests.record(), strict=True)
    reach = np.minimum.reduce([tests.point(), *reaches])
    reach[0] = np.minimum(reach[0], tests.jump())
    reach += tests.room

    # A repeat is flagged like the first time, and the score tells the two apart.
    severity = np.sqrt(np.sqrt(np.maximum([*ratios, tests.lasting_record()], 0.3).prod(axis=0)))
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
        self.width: Floats | float = width
        if block.segments_begun.max() > CROWD:
            crowd = np.maximum(block.segments_begun, CROWD)
            self.width = width * np.sqrt(np.log2(crowd) / np.log2(CROWD))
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
        # Capped, so that one spike does not echo through the stretches that hold it.
        cap = block.chunks.spread(np.maximum(6 * strays.body, 4.5 * strays.tail))
        above, below = np.maximum(cap, self.least / scale.unit)
        self.capped = np.clip(self.residual, -below, above)

    def own_side(self, pair: Floats) -> Floats:
        """Of a value above and one below, the one on the side where each point lies."""
        chosen: Floats = np.where(self.below, pair[1], pair[0])
        return chosen

    def point(self) -> Floats:
        """The reach for a point by itself. A fall cannot go far, so a deep one needs less."""
        reach = self._plain(bodies=6, tails=5)
        reach[1] = np.clip(0.4 * self.scale.size, self._plain(bodies=5, tails=3)[1], reach[1])
        reach *= self.width
        return reach

    def stretch(self, test: Stretch) -> tuple[Floats, Floats]:
        """The reach, and the stretch's size against its yardstick."""
        scale, span = self.scale, test.span
        before = trailing.total(self.capped, span - 1)
        mean = (before + self.residual) / span
        strays = Strays.of(mean, self.block)
        # The past holds few independent stretches, so their spread can look small by chance.
        strays = replace(strays, body=np.maximum(strays.body, self.strays.body / span**0.5))
        margin = scale.margin(strays, bodies=test.bodies, tails=test.tails)
        if test.caution > 1:
            margin = np.clip(MATERIAL * (scale.size / scale.unit), margin, test.caution * margin)
        least = scale.least(span) / scale.unit
        margin = self.width * np.maximum(margin, least)
        # The latest points, and the point itself, must bear it out, so flags end with the incident.
        latest = SIGNS * (trailing.mean(self.capped, 3) if span > 3 else before / (span - 1))
        evidence = np.minimum(SIGNS * before, (span - 1) * latest)
        reach = np.maximum(span * margin - evidence, np.maximum(margin, latest / 2)) * scale.unit
        return reach, self._against(mean, np.maximum(test.yardstick(strays), strays.body), least)

    def jump(self) -> Floats:
        """The reach above, from the last three points: a smooth series needs no forecast."""
        values, scale = self.block.values, self.scale
        recent = trailing.mean(values, 3)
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
        margin = self.width * chunks.spread(1.25 * record * self.scale.youth + 1e-12)
        edge = margin + SIGNS * (base.level - base.expected) - self.room
        reach = np.maximum(edge, self.width * self._plain(bodies=6, tails=0))
        return reach, self._against(off, record, self.least)

    def lasting_record(self) -> Floats:
        """The mean of the latest values against the record for such a mean."""
        off, span = self.block.values - self.base.level, STRETCHES[-1].span
        mean = (trailing.total(off, span - 1) + off) / span
        record = trailing.highest(self.block.chunks.extremes(mean))
        return self._against(mean, record, self.least / span**0.5)

    def _plain(self, *, bodies: float, tails: float) -> Floats:
        margin = self.scale.margin(self.strays, bodies=bodies, tails=tails)
        return np.maximum(margin * self.scale.unit, self.least)

    def _against(self, measure: Floats, peaks: Floats, least: Floats) -> Floats:
        """A measure as a multiple of each chunk's `peaks`, which are zero in a flat series."""
        yardstick = np.maximum(self.block.chunks.spread(peaks), least / 4)
        return self.own_side(SIGNS * measure / yardstick)
