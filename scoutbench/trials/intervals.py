"""Intervals for a paired difference, by resampling whole units: days, incidents or repeats.

The plain bootstrap is overconfident when few units differ, which is usual here: three incidents
caught by one variant alone would look certain. So units get Dirichlet weights (Rubin's Bayesian
bootstrap), and each bound is worked out with one more unit that goes against it, as large as the
largest seen (after Gaffke). For units that are won, lost or level, this is the exact sign test.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
DRAWS = 40_000
_MORE = (1.5, 2, 3, 4, 6, 10, 20)

Unit = tuple[float, float]
"""The difference of two variants' sums in one unit, and what they are sums over."""


@dataclass(frozen=True, kw_only=True)
class Interval:
    estimate: float
    low: float
    high: float
    units: int


@dataclass(frozen=True)
class Paired:
    """The units of one difference, each with how often it occurs."""

    counted: tuple[tuple[Unit, float], ...]
    step: float
    """The least by which a unit could have differed."""

    @classmethod
    def of(cls, units: Iterable[Unit], step: float = 1) -> "Paired":
        return cls(tuple(sorted(Counter(unit for unit in units if unit[1]).items())), step)

    @property
    def units(self) -> int:
        return round(sum(count for _, count in self.counted))

    @property
    def estimate(self) -> float:
        total = sum(size * count for (_, size), count in self.counted)
        return sum(gain * count for (gain, _), count in self.counted) / total if total else 0.0

    def __neg__(self) -> "Paired":
        flipped = (((-gain, size), count) for (gain, size), count in self.counted)
        return Paired(tuple(sorted(flipped)), self.step)

    def times(self, factor: float) -> "Paired":
        """As if there were this many times the data, all like what there is."""
        return Paired(tuple((unit, count * factor) for unit, count in self.counted), self.step)

    def lower(self, tail: float) -> float:
        """The difference is above this, but for a chance of `tail`."""
        return _lower(self, tail) if self.counted else -np.inf

    def interval(self, tail: float) -> Interval | None:
        if not self.counted:
            return None
        low, high = self.lower(tail), -(-self).lower(tail)
        return Interval(estimate=self.estimate, low=low, high=high, units=self.units)

    def needed(self, bar: float, tail: float) -> int | None:
        """About how many units would lift the lower bound over `bar`, if they were like these."""
        enough = (factor for factor in _MORE if self.times(factor).lower(tail) > bar)
        return next((round(factor * self.units) for factor in enough), None)


def corrected_tail(differences: int) -> float:
    """Bonferroni: so many two-sided intervals all hold, but for a chance of ALPHA."""
    return ALPHA / 2 / max(differences, 1)


@lru_cache(maxsize=4096)
def _lower(paired: Paired, tail: float) -> float:
    worst = max(paired.step, *(abs(gain) for (gain, _), _ in paired.counted))
    size = sum(size * count for (_, size), count in paired.counted) / paired.units
    gains, sizes = -worst * _weights(0, 1), size * _weights(0, 1)
    # Like units share one draw: the sum of n exponential weights is a gamma of shape n.
    for place, ((gain, size), count) in enumerate(paired.counted, 1):
        weights = _weights(place, count)
        gains += gain * weights
        sizes += size * weights
    rank = int(tail * DRAWS)
    return float(np.partition(gains / sizes, rank)[rank])


@lru_cache(maxsize=512)
def _weights(place: int, shape: float) -> NDArray[np.float32]:
    """Seeded, so that a trial reads the same each time that it is opened."""
    return np.random.default_rng(place).standard_gamma(shape, DRAWS, dtype=np.float32)
