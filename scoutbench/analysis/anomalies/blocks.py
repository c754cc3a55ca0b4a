"""Laying a frame out as matrices: one row for each segment, one column for each of its points."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies.trailing import Bools, Chunks, Floats, Ints, always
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
    segments_begun: Ints
    """How many of the frame's segments began before each point."""

    @cached_property
    def chunks(self) -> Chunks:
        return Chunks(self.values.shape[1])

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


def wall_clock(times: pl.Series) -> pl.Series:
    """Microseconds as a clock in the column's zone shows them, so that every day has 24 hours."""
    return times.dt.replace_time_zone(None).dt.epoch("us")


def blocks(
    frame: pl.DataFrame, *, time: str, value: str, by: list[str], weight: str | None
) -> Iterator[Block]:
    """The rows that can be judged: those with a time, a finite value and a positive weight."""
    times = instants(frame[time])
    values = frame[value].cast(pl.Float64).to_numpy()
    weights = frame[weight].cast(pl.Float64).to_numpy() if weight else None
    usable = np.isfinite(values) & times.is_not_null().to_numpy()
    if weights is not None:
        usable &= np.isfinite(weights) & (weights > 0)
    rows = np.flatnonzero(usable)
    if not len(rows):
        return
    segments = _segment_numbers(frame, by)
    order = times.to_physical().fill_null(0).to_numpy()
    rows = rows[np.lexsort((order[rows], segments[rows]))]
    clock = wall_clock(times).fill_null(0).to_numpy()
    starts = np.flatnonzero(np.diff(segments[rows], prepend=-1))
    lengths = np.diff(starts, append=len(rows))
    beginnings = np.sort(order[rows[starts]])

    for members in _similar(lengths):
        steps, last = np.arange(lengths[members[0]]), lengths[members, None] - 1
        cells = rows[starts[members, None] + np.minimum(steps, last)]
        clocks = clock[cells]
        yield Block(
            rows=np.where(steps <= last, cells, -1),
            clock=clocks[:1] if (clocks == clocks[0]).all() else clocks,
            values=values[cells],
            weights=None if weights is None else weights[cells],
            segments_begun=np.searchsorted(beginnings, order[cells]),
        )


def _segment_numbers(frame: pl.DataFrame, by: list[str]) -> Ints:
    if not by:
        return np.zeros(frame.height, np.int64)
    first_row = pl.int_range(pl.len())
    numbered = frame.select(pl.struct(by).alias("segment"), row=first_row)
    return numbered.select(pl.col("row").first().over("segment")).to_series().to_numpy()


def _similar(lengths: Ints) -> Iterator[Ints]:
    """Groups of segments, longest first, in which none is under half the length of the first."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = lengths[order[0]]
        fitting = order[: max(1, CELLS // longest)]
        members = fitting[2 * lengths[fitting] >= longest]
        yield members
        order = order[len(members) :]
