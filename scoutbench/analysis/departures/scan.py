"""Testing windows of every length against the usual, and dating the one that stands out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoutbench.analysis.departures.usual import TINY, Array, Floats, Hours, Kind, Usual, rolling

LENGTHS = (1, 2, 4, 8, 12, 24, 48, 72)
WEEK = 7 * 24
MIN_HOURS = 4 * 24
BAR = 4.2
"""In standard deviations, for one segment: a day brings dozens of windows, and a fleet dozens of
scans. More segments raise it."""


@dataclass(frozen=True, kw_only=True)
class Departure:
    row: int
    start: int
    end: int
    """Half-open, in hours from the first."""
    sign: int
    observed: float
    expected: float
    exposure: float
    score: float
    """In standard deviations, in the direction of `sign`."""

    @property
    def ratio(self) -> float:
        return self.observed / (self.expected + TINY)

    @property
    def times(self) -> float:
        """How many times higher for a rise, or lower for a fall."""
        return max(self.ratio, 1e-3) ** self.sign


@dataclass(frozen=True, kw_only=True)
class Scan:
    """A `count` is held against its exposure and against the clock, and must depart from both.

    A `share` or a `mean` is `value` over `exposure`. A departure is at least `factor` times its
    usual, in the direction of one of `signs`.
    """

    value: Floats
    exposure: Floats
    hours: Hours
    kind: Kind
    factor: float
    signs: tuple[int, ...]
    sensitivity: float = 1.0

    @property
    def bar(self) -> float:
        return math.sqrt((BAR**2 + 2 * math.log(max(len(self.value), 1))) / self.sensitivity)

    def departures(self) -> Iterator[Departure]:
        """At most one for each segment and direction: the clearest that reaches the fresh hours."""
        size, fresh = len(self.hours), self.hours.fresh
        if size < MIN_HOURS or not (len(self.value) and self.sensitivity):
            return
        for sign in self.signs:
            scores = np.stack([self._windows(length, sign)[:, -fresh:] for length in LENGTHS], 1)
            for row in np.flatnonzero(scores.max((1, 2)) >= self.bar).tolist():
                which, place = np.unravel_index(scores[row].argmax(), scores[row].shape)
                end = size - scores.shape[2] + int(place) + 1
                found = self._dated(self.measure(row, max(end - LENGTHS[which], 0), end, sign))
                # A mild move is not made large by its one worst hour.
                if found.times >= self.factor**0.85 and not self._weekly(found):
                    yield found

    def measure(self, row: int, start: int, end: int, sign: int) -> Departure:
        """One window's figures, whether or not it stands out."""
        span = np.s_[row, start:end]
        length = min(LENGTHS, key=lambda one: abs(math.log(one / (end - start))))
        observed, exposure = self.value[span].sum(), self.exposure[span].sum()
        dues = [usual.expected[span].sum() for usual in self._usuals]
        due, score = self._judged(observed, dues, exposure, row, length, sign)
        return Departure(
            row=row,
            start=start,
            end=end,
            sign=sign,
            observed=float(observed),
            expected=float(due),
            exposure=float(exposure),
            score=score.item(),
        )

    def expected(self, found: Departure) -> Floats:
        """Each hour's usual value, by whichever yardstick the departure is the smaller."""
        rows: Iterator[Floats] = (usual.expected[found.row] for usual in self._usuals)
        return max(rows, key=lambda row: found.sign * row[found.start : found.end].sum())

    def is_over(self, row: int, start: int, end: int, sign: int) -> bool:
        """Whether the hours since a departure are usual again, and unlike it beyond chance.

        A level that lasts becomes the usual in time, which is no recovery.
        """
        size = len(self.hours)
        if size - end < 12 or end <= start:
            return False
        during = self.measure(row, start, end, sign)
        after = self.measure(row, max(end, size - 48), size, sign)
        if not after.expected or (after.score > 2 and after.times**2 > self.factor):
            return False
        if (during.times / after.times) ** 2 < self.factor:
            return False
        lasting = max(during.ratio, 0.02) * after.expected
        clumping = self._usuals[0].clumping[row]
        seen, due, exposure = np.array([after.observed, lasting, after.exposure])
        unlike = self._score(seen, due, exposure, clumping, self._wobble**2)
        return bool(-sign * unlike.item() >= (3 if size - end < 48 else 1.5))

    def _windows(self, length: int, sign: int) -> Floats:
        """The score of the window that ends at each hour, or 0 where the move is small."""
        recent = np.s_[:, -(self.hours.fresh + length) :]
        observed, exposure = (rolling(m[recent], length) for m in (self.value, self.exposure))
        dues = [rolling(usual.expected[recent], length) for usual in self._usuals]
        due, score = self._judged(observed, dues, exposure, slice(None), length, sign)
        large = (due > TINY) & (sign * observed >= sign * due * self.factor**sign)
        return np.where(large, score, 0)

    def _judged(
        self,
        observed: Array,
        dues: list[Array],
        exposure: Array,
        rows: int | slice,
        length: int,
        sign: int,
    ) -> tuple[Floats, Floats]:
        """What the nearest yardstick expects, and the score against it.

        The clock is the noisier one, so by its own noise it has only to agree.
        """
        due = sign * np.max([sign * one for one in dues], axis=0)
        noises = [
            (usual.clumping[rows], drift[length][rows])
            for usual, drift in zip(self._usuals, self._drifts, strict=True)
        ]
        score = sign * self._score(observed, due, exposure, *noises[0])
        if len(dues) > 1:
            by_clock = sign * self._score(observed, dues[1], exposure, *noises[1])
            score = np.minimum(score, 2 * by_clock)
        return due, score

    def _score(
        self, observed: Array, due: Array, exposure: Array, clumping: Array, drift: Array | float
    ) -> Floats:
        """The signed root of the negative binomial deviance, which is near normal in the tails."""
        seen, mean = np.maximum(observed, 0) / clumping, np.maximum(due, TINY) / clumping
        shape = 1 / drift
        deviance = _xlog(seen, mean) - _xlog(seen + shape, mean + shape)
        if self.kind == "share":  # the rows that did not count are evidence too
            failed, spare = (np.maximum(exposure / clumping - n, TINY) for n in (seen, mean))
            steady = 1 + mean * drift * exposure / clumping / spare
            deviance += (_xlog(failed, spare) - failed + spare) / steady
        return np.sign(seen - mean) * np.sqrt(2 * np.maximum(deviance, 0))  # type: ignore[no-any-return]

    def _dated(self, found: Departure) -> Departure:
        """Move both ends to where the hours stop looking more like the departure than the usual."""
        score = found.score
        for _ in range(2):
            ratio = min(max(found.ratio, 0.02), 1e6)
            gain = self.value[found.row] * math.log(ratio) - (ratio - 1) * self.expected(found)
            sums = np.concatenate([[0], gain.cumsum()])
            peak = found.start + int(gain[found.start : found.end].argmax())
            # Two usual days end the search, or it would join this to an earlier episode.
            usual = np.flatnonzero(rolling(gain, 48)[: peak + 1] < 0)
            earliest = max(int(usual[-1]) - 47, 0) if len(usual) else 0
            start = peak - int(sums[earliest : peak + 1][::-1].argmin())
            end = peak + 1 + int(sums[peak + 1 :].argmax())
            found = self.measure(found.row, start, end, found.sign)
        return replace(found, score=max(score, found.score))

    def _weekly(self, found: Departure) -> bool:
        """Whether the same hours of every earlier week stood out too, from the days around."""

        def stood_out(back: int) -> bool:
            then = self.measure(found.row, found.start - back, found.end - back, found.sign)
            return then.score > 2 and then.times**3 > min(found.times, 30)

        weeks = range(WEEK, found.start + 1, WEEK)
        around = [back for back in (WEEK - 72, WEEK + 72) if back <= found.start]
        return bool(weeks) and all(map(stood_out, weeks)) and not any(map(stood_out, around))

    @cached_property
    def _usuals(self) -> list[Usual]:
        exposures = [self.exposure]
        if self.kind == "count":
            # A little of the clock in the exposure keeps an hour without traffic judgeable.
            floor = 0.05 * self.exposure.mean(1, keepdims=True) + TINY**0.5
            exposures = [self.exposure + floor, np.ones_like(self.value)]
        return [
            Usual(
                value=self.value,
                exposure=exposure,
                hours=self.hours,
                kind=self.kind,
                wobble=self._wobble,
                rising=self.signs == (1,),
            )
            for exposure in exposures
        ]

    @cached_property
    def _drifts(self) -> list[dict[int, Floats]]:
        return [{length: usual.drift(length) for length in LENGTHS} for usual in self._usuals]

    @property
    def _wobble(self) -> float:
        return max(min(math.log(self.factor) / 8, 0.15), 0.005)


def _xlog(top: Array, bottom: Array) -> Floats:
    return top * np.log(np.maximum(top, TINY) / bottom)
