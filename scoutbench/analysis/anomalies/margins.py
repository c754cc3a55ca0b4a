"""How far a series normally strays. Results have two leading entries: above, then below."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scoutbench.analysis.anomalies import trailing
from scoutbench.analysis.anomalies.blocks import DAY, Block
from scoutbench.analysis.anomalies.trailing import Floats

HISTORY = 2000
HISTORY_CHUNKS = 42
STANDING = 2.5
SIGMAS, DAILY_SIGMAS = 5.0, 3.75
"""How many standard deviations of chance a count may move. Days get fewer chances than hours."""
FLAT = 0.05
"""The share by which any value may move."""


@dataclass(frozen=True, kw_only=True)
class Strays:
    """How far one measure of a series went from zero, in the chunks before each chunk."""

    body: Floats
    """Passed by one point in five."""
    tail: Floats
    """Passed in one chunk of four. Heavy tails raise it, and a past incident or two do not."""
    standing: Floats
    """Reached in each of the last few chunks, so no longer news."""
    record: Floats

    @classmethod
    def of(cls, measure: Floats, block: Block) -> Self:
        chunks = block.chunks
        # Single precision sorts twice as fast, and a margin needs no more.
        rough = measure.clip(-1e30, 1e30).astype(np.float32)
        upper, lower = chunks.quantiles(rough, (0.8, 0.2), HISTORY)
        peaks = chunks.extremes(measure)
        last, second, third = (trailing.shifted(peaks, by) for by in (1, 2, 3))
        # Two chunks of hours can be two bad nights, so those take a third.
        return cls(
            body=np.maximum([upper, -lower], (upper - lower) / 2),
            tail=trailing.quantile(peaks, 0.75, HISTORY_CHUNKS),
            standing=np.minimum(np.minimum(last, second), np.where(block.is_fast, last, third)),
            record=trailing.highest(peaks),
        )


@dataclass(frozen=True)
class Scale:
    """What a block's residuals are measured against, apart from their own past."""

    block: Block
    expected: Floats

    @cached_property
    def size(self) -> Floats:
        """What a change is relative to. For a rate near 1, that is what is missing from it."""
        rate = np.minimum(self.expected, 1 - self.expected)
        return np.where(self.block.is_rate, rate, abs(self.expected))

    @cached_property
    def thinness(self) -> Floats | float:
        """How much noisier a ratio is for having a smaller denominator than usual."""
        if (weights := self.block.weights) is None:
            return 1.0
        usual: Floats = trailing.mean(weights, HISTORY)
        return np.sqrt(np.maximum(usual / weights, 1))

    @cached_property
    def unit(self) -> Floats:
        """What residuals are divided by, so that busy and quiet hours can be compared."""
        size = abs(self.expected) + trailing.mean(abs(self.block.values), HISTORY) / 4
        return np.sqrt(np.where(size > 0, size, 1)) * self.thinness

    @cached_property
    def youth(self) -> Floats:
        """For each chunk, a factor for having seen only a few points, or only a few days."""
        starts, clock = self.block.chunks.starts, self.block.clock
        days = (clock[:, starts] - clock[:, :1]) / DAY
        factor: Floats = 1 + 4 / np.maximum(starts, 1) + np.maximum(1 - days / 5, 0)
        return factor

    def margin(self, strays: Strays, *, bodies: float, tails: float, drift: bool = False) -> Floats:
        """The margin that a measure's past calls for, at each point.

        A margin that keeps ahead of what is standing is never reached by a slow change. With
        `drift` it stays put until the change has passed it, unless chunks last only minutes.
        """
        learned = np.maximum(bodies * strays.body, tails * strays.tail) * self.youth
        # What is small beside the worst seen needs more evidence, up to a limit.
        learned = np.clip(strays.record / 5, learned, 2 * learned)
        standing = strays.standing
        if drift:
            standing = standing * ((standing > learned) | self.block.is_fast)
        return self.block.chunks.spread(np.maximum(learned, STANDING * standing))

    def least(self, span: int) -> Floats:
        """The margin for the mean of `span` values that holds however calm the past was."""
        block = self.block
        flat: Floats = FLAT * self.size + 1e-12
        if not block.is_count.any():
            return np.array([flat, flat])
        # Counts are skewed: a few too many is likelier than as many too few.
        sigmas = np.where(block.is_daily, DAILY_SIGMAS, SIGMAS)
        spread, skew = self._chance * (sigmas * span**0.5), sigmas**2
        more, fewer = spread + skew / 4, np.maximum(spread - skew / 6, skew / 2)
        counts = np.array([more, fewer]) / span
        if block.weights is not None:
            mirrored = block.is_rate & (self.expected > 0.5)
            counts = np.where(mirrored, counts[::-1], counts) / block.weights
        margin: Floats = np.maximum(block.is_count * counts, flat)
        return margin

    @cached_property
    def _chance(self) -> Floats:
        """Poisson noise, in cases. Less for whole numbers that prove far steadier, as gauges do."""
        weights = 1.0 if self.block.weights is None else self.block.weights
        cases = self.size * weights
        squares = trailing.total(((self.block.values - self.expected) * weights) ** 2, HISTORY)
        dispersion = squares / (trailing.total(cases, HISTORY) + 1)
        points = np.arange(1, cases.shape[1] + 1)
        chance: Floats = np.sqrt(cases * np.clip(4 * dispersion + 8 / points, 0, 1) + 0.5)
        return chance
