"""Grouping flagged buckets into episodes, so that one problem is one report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies.blocks import (
    DAY,
    HOUR,
    instants,
    microseconds,
    segment_numbers,
    wall_clock,
)
from scoutbench.analysis.anomalies.scored import Roles
from scoutbench.analysis.anomalies.trailing import Ints
from scoutbench.analysis.frames import Frame, as_polars, column_names, require_columns
from scoutbench.domain.records import Listing
from scoutbench.errors import InvalidError

USUAL_GAP = 6 * HOUR


@dataclass(frozen=True, kw_only=True)
class Episode:
    """Flags in one direction that are close in time, in any segments. Times are in UTC."""

    onset: datetime
    until: datetime
    """The end of the last flagged bucket."""
    direction: Literal["up", "down"]
    segments: list[dict[str, Any]]
    """The flagged segments, the one with the peak first. Empty for a single series."""
    peak_at: datetime
    """The flagged bucket furthest from its expected value."""
    observed: float
    expected: float
    magnitude: float
    """The highest score: above 1, and about 2 when as large as the worst before it."""
    recovered: bool
    """Whether every segment has since come back, and stayed back for longer than the gap."""


def episodes(
    scored: Frame,
    *,
    time: str | None = None,
    value: str | None = None,
    by: str | Iterable[str] | None = None,
    gap: int | None = None,
) -> Listing[Episode]:
    """The episodes in a result of `anomalies`, oldest first.

    `time`, `value` and `by` default to what `anomalies` was given; name them again for a frame
    that was filtered or joined since. Up to `gap` buckets without a flag may lie inside an
    episode: by default six hours' worth, and at least one.
    """
    frame = as_polars(scored)
    roles = getattr(scored, "roles", None) or Roles()
    time, value = time or roles.time, value or roles.value
    names = column_names(roles.by if by is None else by)
    require_columns(frame, time, value, *names, "expected", "score", "anomaly")
    if gap is not None and (not isinstance(gap, int) or gap < 0):
        raise InvalidError(f"The gap must be a whole number of buckets from 0 up, not {gap!r}.")
    if not frame["anomaly"].any():
        return Listing()

    times = instants(frame[time])
    step = _step(times.drop_nulls().unique().sort())
    gap = max(1, USUAL_GAP // step) if gap is None else gap
    rows = _Rows(frame, times, value, names)
    # The half step absorbs days of 23 or 25 hours, and months of any length.
    groups = list(rows.groups(longest_pause=(gap + 1.5) * step))
    ends = _ends(times.gather([group[-1] for group in groups]), step)
    found = (rows.episode(g, end, gap + 1) for g, end in zip(groups, ends, strict=True))
    return Listing(sorted(found, key=lambda episode: episode.onset))


class _Rows:
    """The scored rows as arrays: a backtest groups them at every slot, so it has to be cheap."""

    def __init__(self, frame: pl.DataFrame, times: pl.Series, value: str, by: list[str]) -> None:
        self.keys = frame.select(by)
        self.at = microseconds(times)
        self.segment = segment_numbers(frame, by)
        self.observed, self.expected, self.score = (
            frame[name].cast(pl.Float64).to_numpy() for name in (value, "expected", "score")
        )
        self.off = self.observed - self.expected
        self.flagged = frame["anomaly"].fill_null(False).to_numpy()
        judged = np.flatnonzero(np.isfinite(self.off) & times.is_not_null().to_numpy())
        affected = judged[np.isin(self.segment[judged], self.segment[self.flagged])]
        self.in_order = affected[np.argsort(self.at[affected], kind="stable")]

    def groups(self, longest_pause: float) -> Iterator[Ints]:
        """The flagged rows of each episode, in time order."""
        flags = self.in_order[self.flagged[self.in_order]]
        for side in (flags[self.off[flags] <= 0], flags[self.off[flags] > 0]):
            if len(side):
                yield from np.split(
                    side, np.flatnonzero(np.diff(self.at[side]) > longest_pause) + 1
                )

    def episode(self, flags: Ints, until: datetime, calm_buckets: int) -> Episode:
        worst_first = flags[np.argsort(-abs(self.off[flags]), kind="stable")]
        peak = worst_first[0]
        firsts = np.unique(self.segment[worst_first], return_index=True)[1]
        peaks = worst_first[np.sort(firsts)].tolist()
        later = self.in_order[self.at[self.in_order] > self.at[flags[-1]]]
        return Episode(
            onset=_utc(self.at[flags[0]]),
            until=until,
            direction="up" if self.off[peak] > 0 else "down",
            segments=[self.keys.row(row, named=True) for row in peaks if self.keys.width],
            peak_at=_utc(self.at[peak]),
            observed=float(self.observed[peak]),
            expected=float(self.expected[peak]),
            magnitude=float(self.score[flags].max()),
            recovered=all(
                self._is_back(self._of(one, flags), self._of(one, later), calm_buckets)
                for one in self.segment[peaks]
            ),
        )

    def _of(self, segment: int, rows: Ints) -> Ints:
        return np.extract(self.segment[rows] == segment, rows)

    def _is_back(self, flags: Ints, later: Ints, buckets: int) -> bool:
        """Whether one segment has since been at least half way back for `buckets` buckets on end.

        The end of the flags proves nothing, because a change that lasts stops being flagged. Nor
        does being near the expected value, which follows such a change in the end.
        """
        sign = np.sign(self.off[flags[0]])
        half = abs(self.off[flags]).mean() / 2
        if sign < 0 and (usual := abs(self.expected[flags]).mean()):
            # A quiet hour has less to lose than the busy ones that were flagged.
            half = half * np.minimum(abs(self.expected[later]) / usual, 1)
        away = np.flatnonzero(sign * self.off[later] > half)
        stayed = np.diff(away, prepend=-1, append=len(later)).max() > buckets
        midway = sign * (self.expected[flags] + self.off[flags] / 2)
        return bool(stayed and (sign * self.observed[later] < midway.max()).any())


def _step(times: pl.Series) -> int:
    """The bucket's length in microseconds."""
    gaps = np.diff(wall_clock(times))
    gaps = np.sort(gaps[gaps > 0])
    return int(gaps[(len(gaps) - 1) // 4]) if len(gaps) else HOUR


def _ends(starts: pl.Series, step: int) -> list[datetime]:
    """Where the buckets end. Days and months follow the calendar of the column's zone."""
    if step >= 28 * DAY and (starts.dt.day() == 1).all():
        length = f"{round(step / DAY / 30.4)}mo"
    else:
        length = f"{step}us" if step % DAY else f"{step // DAY}d"
    return [*map(_utc, microseconds(starts.dt.offset_by(length)))]


def _utc(microseconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=int(microseconds))
