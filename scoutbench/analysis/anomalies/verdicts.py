"""The band around the expected value, and the score.

A point is unusual by itself, as the end of a stretch, as a jump, or as a record. Each test gives
its reach: the distance above and below the expected value at which it would flag the point. The
band is the shortest reach on each side, so a point is flagged exactly when it is outside the band.
"""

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
MATERIAL = np.array([1.0, 0.3])[:, None, None]
"""The rise and the fall, as shares of the expected value, that need no extra evidence."""


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """A test of the mean residual of the last `span` points."""

    span: int
    bodies: float
    tails: float
    caution: float
    """By how much the margin may widen for a change that is not `MATERIAL`."""


STRETCHES = (
    Stretch(span=3, bodies=2, tails=2.5, caution=2),
    Stretch(span=24, bodies=5, tails=2.5, caution=1),
)


def judge(block: Block, *, sides: list[int], width: float) -> Floats:
    """Expected, low, high and score, stacked. NaN while a segment is too young to judge."""
    tests = _Tests(block, width)
    stretches = [tests.stretch(stretch) for stretch in STRETCHES]
    record, past_record = tests.record()
    reach = np.minimum.reduce([tests.point(), record, *(reach for reach, _ in stretches)])
    reach[0] = np.minimum(reach[0], tests.jump())
    reach += tests.room

    # A repeat is flagged like the first time, and the score tells the two apart.
    ratios = [past_record, *(ratio for _, pair in stretches for ratio in pair)]
    severity = np.maximum(ratios, 0.1).prod(axis=0) ** (1 / len(ratios))
    expected = tests.base.expected
    share = abs(block.values - expected) / tests.own_side(reach)
    score = np.where(share > 1, 1 + severity, share)
    if len(sides) == 1:
        score *= tests.below == sides[0]
    low, high = np.clip(expected - SIGNS * reach[::-1], *block.bounds)
    verdicts = np.array([expected, low, high, score])
    verdicts[..., :WARM_UP] = np.nan
    return verdicts


class _Tests:
    def __init__(self, block: Block, width: float) -> None:
        self.block = block
        self.width = width * np.sqrt(
            np.log(np.maximum(block.segments_begun, CROWD)) / np.log(CROWD)
        )
        self.base = base = baseline(block)
        self.scale = scale = Scale(block, base.expected)
        self.room = base.doubt + base.allowance
        self.least = scale.least(1)

        off = block.values - base.expected
        self.below = off < 0
        self.residual = (off - np.clip(off, -base.doubt[1], base.doubt[0])) / scale.unit
        self.strays = strays = Strays.of(self.residual, block)
        # Capped, so that one spike does not echo through the stretches that hold it.
        cap = block.chunks.spread(np.maximum(6 * strays.body, 4.5 * strays.tail))
        above, below = np.maximum(cap, self.least / scale.unit)
        self.capped = np.clip(self.residual, -below, above)

    def own_side(self, pair: Floats) -> Floats:
        """Of a value above and one below, the one on the side where each point lies."""
        return np.where(self.below, pair[1], pair[0])

    def point(self) -> Floats:
        return self._plain(bodies=6, tails=4.5)

    def stretch(self, test: Stretch) -> tuple[Floats, list[Floats]]:
        """The reach, and the stretch's size against its usual peak and against its record."""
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
        # The point itself must pass the margin too, so flags end when the series is back.
        reach = np.maximum(span * margin - SIGNS * before, margin) * scale.unit
        peaks = (np.maximum(peak, strays.body) for peak in (strays.tail, strays.record))
        return reach, [self._against(mean, peak, least) for peak in peaks]

    def jump(self) -> Floats:
        """The reach above, from the last three points: a smooth series needs no forecast."""
        values, scale = self.block.values, self.scale
        recent = trailing.mean(values, 3)
        strays = Strays.of(values - recent, self.block)
        margin = scale.margin(strays, bodies=6, tails=3.5)[0] * scale.thinness
        margin = self.width * np.maximum(np.maximum(margin, scale.size / 2), self.least[0])
        # A jump to where it was expected, as after a closed day or an outage, is no anomaly.
        return np.maximum(recent + margin - self.base.expected - self.room[0], margin / 2)

    def record(self) -> tuple[Floats, Floats]:
        """The reach for a value well past all earlier ones, and the value against the record."""
        chunks, base = self.block.chunks, self.base
        off = self.block.values - base.level
        record = trailing.highest(np.maximum(chunks.extremes(off), 0))
        margin = self.width * chunks.spread(1.4 * record * self.scale.youth + 1e-12)
        edge = margin + SIGNS * (base.level - base.expected) - self.room
        reach = np.maximum(edge, self._plain(bodies=6, tails=0))
        return reach, self._against(off, record, self.least)

    def _plain(self, *, bodies: float, tails: float) -> Floats:
        margin = self.scale.margin(self.strays, bodies=bodies, tails=tails) * self.scale.unit
        return self.width * np.maximum(margin, self.least)

    def _against(self, measure: Floats, peaks: Floats, least: Floats) -> Floats:
        """A measure as a multiple of each chunk's `peaks`, which are zero in a flat series."""
        yardstick = self.own_side(np.maximum(self.block.chunks.spread(peaks), least / 4))
        return np.where(self.below, -measure, measure) / yardstick
