"""Laying a frame out as matrices: one row for each segment, one column for each of its points."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies.trailing import Bools, Chunks, Floats, Ints, always, shifted
from scoutbench.errors import InvalidError

MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
CELLS = 16_000
"""Points in a block of several segments: few enough for the work to stay in the CPU's cache."""


@dataclass(frozen=True, kw_only=True)
class Block:
    """Segments of similar length, each in time order. Shorter ones repeat their last point."""

    rows: Ints
    """Each point's row in the frame, and -1 for the repeats."""
    clock: Ints
    """Wall-clock microseconds. One row only, where all segments share their times."""
    values: Floats
    weights: Floats | None
    clocks_change: Bools
    """Whether a point is the midnight that starts a day of 23 or 25 hours."""
    segments_begun: Ints
    """How many of the frame's segments began before each point."""

    @cached_property
    def chunks(self) -> Chunks:
        return Chunks(self.values.shape[1])

    @cached_property
    def is_fast(self) -> Bools:
        """For each chunk, whether it began with points less than half an hour apart."""
        starts = self.chunks.starts
        return self.clock[:, starts] - self.clock[:, np.maximum(starts - 1, 0)] < HOUR // 2

    @cached_property
    def is_daily(self) -> Bools:
        """Whether each point came a day or more after the one before it."""
        return self.clock - shifted(self.clock) >= DAY

    @cached_property
    def is_count(self) -> Bools:
        """Whether all values so far were counts, or counts divided by their weights."""
        cases = self.values if self.weights is None else self.values * self.weights
        return always((abs(cases - np.rint(cases)) < 1e-6) & (cases >= 0))

    @cached_property
    def is_rate(self) -> Bools:
        """Whether all values so far were a counted share of their weights."""
        return self.is_count & always(self.values <= 1) & (self.weights is not None)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the most that a value can be, going by the values so far."""
        return np.where(always(self.values >= 0), 0, -np.inf), np.where(self.is_rate, 1, np.inf)


def instants(column: pl.Series) -> pl.Series:
    """A column of dates or datetimes as datetimes, in its own zone."""
    if column.dtype == pl.Date or column.dtype == pl.Null:
        return column.cast(pl.Datetime("us"))
    if column.dtype != pl.Datetime:
        raise InvalidError(
            f"Column {column.name!r} holds {column.dtype}, not dates or times. Cast it first."
        )
    return column


def microseconds(times: pl.Series) -> Ints:
    """Since 1970 in UTC. What a NULL gives means nothing."""
    return times.to_numpy().astype("datetime64[us]", copy=False).view(np.int64)


def wall_clock(times: pl.Series) -> Ints:
    """Microseconds as a clock in the column's zone shows them, so that every day has 24 hours."""
    return microseconds(times.dt.replace_time_zone(None) if _is_local(times) else times)


def _is_local(times: pl.Series) -> bool:
    return getattr(times.dtype, "time_zone", None) not in (None, "UTC")


def _clocks_change(times: pl.Series, clock: Ints) -> Bools:
    found = np.zeros(len(times), bool)
    if _is_local(times):
        midnights = np.flatnonzero(clock % DAY == 0)
        found[midnights] = wall_clock(times.gather(midnights).dt.offset_by("24h")) % DAY != 0
    return found


def blocks(
    frame: pl.DataFrame, *, time: str, value: str, by: list[str], weight: str | None
) -> Iterator[Block]:
    """The rows that can be judged: those with a time, a finite value and a positive weight."""
    times = instants(frame[time])
    values = frame[value].cast(pl.Float64).to_numpy()
    weights = frame[weight].cast(pl.Float64).to_numpy() if weight else None
    usable = np.isfinite(values) & ~np.isnat(times.to_numpy())
    if weights is not None:
        usable &= np.isfinite(weights) & (weights > 0)
    rows = np.flatnonzero(usable)
    if not len(rows):
        return
    segments = segment_numbers(frame, by)
    order = microseconds(times)
    rows = rows[np.lexsort((order[rows], segments[rows]))]
    clock = wall_clock(times)
    clocks_change = _clocks_change(times, clock)
    starts = np.flatnonzero(np.diff(segments[rows], prepend=-1))
    lengths = np.diff(starts, append=len(rows))
    beginnings = np.sort(order[rows[starts]])

    for members in _similar(lengths):
        steps, last = np.arange(lengths[members[0]]), lengths[members, None] - 1
        cells = rows[starts[members, None] + np.minimum(steps, last)]
        timed = cells[:1] if (order[cells] == order[cells[0]]).all() else cells
        yield Block(
            rows=np.where(steps <= last, cells, -1),
            clock=clock[timed],
            values=values[cells],
            weights=None if weights is None else weights[cells],
            clocks_change=clocks_change[timed],
            segments_begun=beginnings.searchsorted(order[timed]),
        )


def segment_numbers(frame: pl.DataFrame, by: list[str]) -> Ints:
    """A number for each row's segment. NULL is a value like any other."""
    if not by:
        return np.zeros(frame.height, np.int64)
    # Rows mostly come segment by segment, so only the first of each run is looked up.
    row, keys = pl.int_range(pl.len()), frame.select(by)
    begins = pl.any_horizontal(pl.all().ne_missing(pl.all().shift())) | (row == 0)
    starts = keys.select(pl.arg_where(begins)).to_series().cast(pl.Int64)
    runs = keys[starts].select(segment=pl.struct(pl.all()), row=starts)
    numbers = runs.select(pl.col("row").first().over("segment")).to_series().to_numpy()
    return numbers.repeat(np.diff(starts.to_numpy(), append=frame.height))


def _similar(lengths: Ints) -> Iterator[Ints]:
    """Groups of segments, longest first, in which none is under half the length of the first."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = lengths[order[0]]
        fitting = order[: max(1, CELLS // longest)]
        members = fitting[2 * lengths[fitting] >= longest]
        yield members
        order = order[len(members) :]
