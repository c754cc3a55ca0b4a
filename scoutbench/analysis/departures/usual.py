"""What each hour would usually hold, and how far from that chance alone takes it.

Every matrix has a row for each segment and a column for each hour.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Array = NDArray[Any]
Kind = Literal["count", "share", "mean"]

TINY = 1e-12
ODD_DAY = 4.0
"""A past day this many deviations from the median day was an incident, and teaches nothing."""
HABIT = 3
"""So many separate runs of odd days are the segment's nature, and widen what is usual."""


@dataclass(frozen=True, kw_only=True)
class Hours:
    """Consecutive hours on the local calendar."""

    day: Array
    """Rises by one at each midnight, from 0."""
    hour: Array
    weekend: Array
    fresh: int
    """How many of the last hours have yet to be judged."""

    def __len__(self) -> int:
        return len(self.day)

    @property
    def past(self) -> int:
        """How many hours say what is usual. The rest may already hold the trouble."""
        return len(self) - min(max(72, self.fresh + 24), len(self) // 2)


@dataclass(frozen=True, kw_only=True)
class Usual:
    value: Floats
    exposure: Floats
    hours: Hours
    kind: Kind
    wobble: float
    """The least relative spread to allow, however steady the past has been."""
    rising: bool = False
    """Only rises matter, so a segment that has lately fallen quiet is held to its quiet."""

    @cached_property
    def expected(self) -> Floats:
        expected = self._shaped(self.calm)
        lately = self.calm & (np.arange(len(self.hours)) >= self.hours.past - 7 * 24)
        prior = 30 * self._scatter
        expected *= (_sum(self.value, lately) + prior) / (_sum(expected, lately) + prior)
        return np.minimum(expected, 0.999 * self.exposure) if self.kind == "share" else expected

    @cached_property
    def clumping(self) -> Floats:
        """An hour's variance over what independent rows would give."""
        gap = np.where(self.calm, self.value - self.expected, 0)
        noise = _sum(gap**2, self.calm)
        if self.kind == "share":  # what is counted an hour late evens out, and is no clumping
            noise = np.minimum(noise, 1.3 * (rolling(gap, 8) ** 2).sum(1, keepdims=True) / 8)
        filled = _sum(self.exposure > 0, self.calm)
        ratio = noise / (_sum(self._variance, self.calm) + TINY) * (1 + 10 / (filled + 1))
        return np.maximum(ratio, TINY if self.kind == "mean" else 1)

    def drift(self, length: int) -> Floats:
        """The squared relative spread of sums of `length` hours that no volume averages away."""
        gap, size, variance = (
            rolling(np.where(self.calm, matrix, 0), length)
            for matrix in (self.value - self.expected, self.expected, self._variance)
        )
        excess = (gap**2 - self.clumping * variance).sum(1, keepdims=True) / length
        weight, prior = (size**2).sum(1, keepdims=True) / length, 50 * self.clumping**2
        # A few days measure a spread badly, so no segment is taken to be steadier than its peers.
        measured = weight > 10 * prior
        peers = np.median((excess / (weight + TINY))[measured]) if measured.sum() >= 3 else 0
        own = np.maximum(excess / (weight + prior + TINY), peers)
        stretches = np.maximum(_sum(self.exposure > 0, self.calm) / max(length, 24), 1)
        unsure = self.clumping / (_sum(self.value, self.calm) + self._unseen + TINY)
        return np.maximum(own * (1 + 5 / stretches), self.wobble**2) + unsure  # type: ignore[no-any-return]

    @cached_property
    def calm(self) -> Array:
        """The past hours to learn from: since the segment began, and outside its incidents."""
        hours, value = self.hours, self.value
        usable = np.tile(np.arange(len(hours)) < hours.past, (len(value), 1))
        if self.kind == "count":
            began = hours.day[(value > 0).argmax(1)][:, None]
            usable &= (hours.day >= began) | (began > hours.day[hours.past - 1] - 4)
        days = np.eye(hours.day[-1] + 1)[hours.day]
        seen, due = (np.where(usable, m, 0) @ days for m in (value, self._shaped(usable)))
        level = np.ma.masked_where(due <= 0, seen / (due + TINY))
        weekend = hours.weekend @ days > 0
        typical = np.zeros_like(seen)
        for same in (weekend, ~weekend):
            if same.any():
                typical[:, same] = _median(level[:, same])
        gap = 2 * np.abs(np.sqrt(seen) - np.sqrt(typical * due)) / np.sqrt(self._scatter)
        odd = gap > ODD_DAY * np.maximum(1.48 * _median(np.ma.masked_where(due <= 0, gap)), 1)
        calm = usable & ~(odd & (_runs(odd) < HABIT))[:, hours.day]
        if self.rising and self.kind == "count":
            last = usable & (np.arange(len(hours)) >= hours.past - 72)
            missed = _sum(self._shaped(calm), last)
            steady = _median(level) > 0.5
            ended = (_sum(value, last) < missed / 10) & (missed > 10 * self._scatter)
            calm = np.where(ended & (steady | (_runs(seen > due / 4) < HABIT)), last, calm)
        return calm  # type: ignore[no-any-return]

    def _shaped(self, known: Array) -> Floats:
        """The exposure at the segment's rate, bent by the weekend and the time of day."""
        rate = (_sum(self.value, known) + self._unseen) / (_sum(self.exposure, known) + TINY)
        expected = np.where(_sum(self.exposure, known) > 0, rate, 0) * self.exposure
        for groups in (self.hours.weekend.astype(int), self.hours.hour):
            member = np.eye(groups.max() + 1)[groups]
            seen, due = (np.where(known, m, 0) @ member for m in (self.value, expected))
            # Each group's factor is trusted as far as the groups differ by more than chance.
            excess = ((seen - due) ** 2 - self._scatter * due).sum(1, keepdims=True)
            spread = np.maximum(excess / ((due**2).sum(1, keepdims=True) + TINY), 1e-6)
            prior = self._scatter / spread
            expected = expected * ((seen + prior) / (due + prior))[:, groups]
        return expected

    @cached_property
    def _scatter(self) -> Floats:
        """A first guess at `clumping`, from one hour to the next, which a level cannot sway."""
        value, exposure = (m[:, : self.hours.past] for m in (self.value, self.exposure))
        total = value.sum(1, keepdims=True)
        rate = total / (exposure.sum(1, keepdims=True) + TINY)
        scatter = (np.diff(value - exposure * rate) ** 2).sum(1, keepdims=True) / (2 * total + TINY)
        least = {"count": 1, "share": np.maximum(1 - rate, 0.01), "mean": TINY}[self.kind]
        return np.maximum(scatter, least)  # type: ignore[no-any-return]

    @property
    def _variance(self) -> Floats:
        share = self.expected / (self.exposure + TINY) if self.kind == "share" else 0
        return self.expected * (1 - share)

    @property
    def _unseen(self) -> float:
        """What was never seen is rare, and not impossible."""
        return 0 if self.kind == "mean" else 0.5


def rolling(matrix: Floats, length: int) -> Floats:
    """For each hour, the sum of the `length` hours that end with it."""
    sums = matrix.cumsum(-1)
    sums[..., length:] -= sums[..., :-length].copy()
    return sums


def _sum(matrix: Array, where: Array) -> Floats:
    return np.where(where, matrix, 0).sum(1, keepdims=True, dtype=np.float64)  # type: ignore[no-any-return]


def _runs(days: Array) -> Array:
    return (np.diff(days.astype(int), prepend=0) > 0).sum(1, keepdims=True)  # type: ignore[no-any-return]


def _median(matrix: Array) -> Floats:
    return np.ma.filled(np.ma.median(matrix, axis=1, keepdims=True), 0)  # type: ignore[no-untyped-call]
