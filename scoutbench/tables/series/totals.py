"""What the rows of each bucket add up to, and the cache that a backtest's slots share.

A cached bucket holds all its rows, whenever they arrived, so it does not depend on the clock. It
is used only once it has ended and its last row has arrived; until then it is computed afresh.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoutbench.errors import InvalidError, QueryError, RefusedError
from scoutbench.tables.instants import micros, moment
from scoutbench.tables.series.buckets import WEEK, Buckets, Ints
from scoutbench.tables.series.question import Question
from scoutbench.tables.sql.memo import Memo
from scoutbench.tables.sql.slices import Slice

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

Floats = NDArray[np.float64]

MAX_POINTS = 5_000_000
MAX_COMBINATIONS = 500_000
CACHED_POINTS = 6_000_000
KEPT_POINTS = 100_000
"""A stretch of fewer keeps its past, since a trial's next variant starts there again."""
ROWS_A_QUERY = 10_000_000

_NUMBERS = ("value", "per", "rows", "arrived", "load")


@dataclass(frozen=True)
class Totals:
    """One row for each bucket and segment that has rows, in order of time."""

    frame: pl.DataFrame
    """`bucket`, `key0`, `key1`, ..., `value`, `per`, `rows`, `arrived`, `load` and `segment`."""
    segments: pl.DataFrame
    """The keys in order, each in the row that `segment` gives. Some may have no row here."""

    @classmethod
    def of(cls, *frames: pl.DataFrame) -> "Totals":
        filled = [f.drop("segment", strict=False) for f in frames if f.height] or [frames[0]]
        frame = pl.concat(filled, how="vertical_relaxed").drop("segment", strict=False)
        keys = frame.columns[1 : -len(_NUMBERS)]
        segments = frame.select(keys)
        if keys:
            segments = segments.unique().sort(keys, nulls_last=True)
            frame = frame.join(segments.with_row_index("segment"), on=keys, nulls_equal=True)
        else:
            frame = frame.with_columns(segment=pl.lit(0, pl.UInt32))
        return cls(frame.sort("bucket", "segment").rechunk(), segments)

    @cached_property
    def buckets(self) -> Ints:
        return self.ints("bucket")

    def ints(self, name: str) -> Ints:
        return self.frame[name].to_numpy().astype(np.int64, copy=False)

    def floats(self, name: str) -> Floats:
        return self.frame[name].cast(pl.Float64).to_numpy()

    def between(self, start: int, end: int) -> "Totals":
        first, last = np.searchsorted(self.buckets, [start, end]).tolist()
        return replace(self, frame=self.frame.slice(first, last - first))


@dataclass(frozen=True)
class _Cached:
    start: int
    end: int
    totals: Totals


_CACHE: Memo[_Cached] = Memo(CACHED_POINTS, lambda cached: cached.totals.frame.height + 1000)


def compute(reader: "Reader", question: Question, edges: Ints) -> Totals:
    """The buckets between `edges`, from the rows that `reader` sees."""
    lengths = np.diff(edges)
    firsts = np.flatnonzero(np.diff(lengths, prepend=0))
    runs = [(int(edges[at]), int(lengths[at])) for at in firsts] or [(0, 1)]
    within = Slice(start=moment(edges[0]), end=moment(edges[-1]), runs=runs)
    template = reader.compile(question.sql, guarded=True)
    try:
        frame = reader.execute(template, guarded=True, within=within, limit=MAX_POINTS + 1)
    except QueryError as error:
        if "must appear in the GROUP BY" not in str(error):
            raise
        raise QueryError(
            "A measure must be an aggregate, such as count(*), sum(amount) or avg(duration)."
        ) from None
    if frame.height > MAX_POINTS:
        raise too_many(question, f"more than {MAX_POINTS:,} points")
    frame.columns = ["bucket", *(f"key{at}" for at in range(len(question.names))), *_NUMBERS]
    for name, kind in zip([*question.names, "", ""], frame.dtypes[1:], strict=False):
        if name and kind.is_nested():
            raise InvalidError(f"The dimension {name!r} holds {kind}. Cast it to VARCHAR.")
        if not name and not (kind.is_numeric() or kind in (pl.Null, pl.Boolean)):
            raise InvalidError(f"A measure must be a number, and this one is {kind}.")
    keys = frame.select(frame.columns[1 : -len(_NUMBERS)])
    if keys.height > MAX_COMBINATIONS and keys.width and keys.n_unique() > MAX_COMBINATIONS:
        raise too_many(question, f"more than {MAX_COMBINATIONS:,} combinations")
    return Totals.of(frame)


def too_many(question: Question, size: str) -> RefusedError:
    return RefusedError(
        f"{question.table} by {', '.join(question.names) or 'bucket'} has {size}. Use fewer or "
        "coarser dimensions, a `where`, a longer bucket or a shorter history."
    )


def fetch(
    reader: "Reader", question: Question, buckets: Buckets, edges: Ints, use: str = "series"
) -> Totals:
    """What `compute` gives for buckets that have ended, from the cache where it can be.

    The cache keeps one stretch for each question and `use`.
    """
    template = reader.compile(question.sql, guarded=True)
    key = reader.cache_key(template)
    if key is None or len(edges) < 2:
        return compute(reader, question, edges)
    start, end = int(edges[0]), int(edges[-1])
    try:
        totals = _stretch(reader, question, buckets, start, end, (key, buckets, use))
    except (QueryError, RefusedError, InvalidError):  # the fault may lie in rows still to come
        return compute(reader, question, edges)
    reader.tables_read.update(template.tables)
    unsettled = totals.buckets[totals.ints("arrived") >= micros(reader.now)]
    if not len(unsettled):
        return totals
    first, last = np.searchsorted(edges, unsettled[[0, -1]]).tolist()
    return Totals.of(
        totals.between(start, int(edges[first])).frame,
        compute(reader, question, edges[first : last + 2]).frame,
        totals.between(int(edges[last + 1]), end).frame,
    )


def _stretch(
    reader: "Reader", question: Question, buckets: Buckets, start: int, end: int, key: Hashable
) -> Totals:
    cached = _CACHE.peek(key)
    if cached is None or not cached.start <= start <= cached.end:
        cached = _Cached(start, end, _ahead(reader, question, buckets.edges(start, end)))
    elif end > cached.end:
        # A clock that has moved once will move again, and one large query beats many small ones.
        edges = buckets.edges(cached.end, end + max((end - start) // 4, WEEK))
        small = cached.totals.frame.height < KEPT_POINTS
        kept = cached.start if small else max(cached.start, buckets.floor(start - WEEK))
        added = _ahead(reader, question, edges)
        totals = Totals.of(cached.totals.between(kept, cached.end).frame, added.frame)
        cached = _Cached(kept, int(edges[-1]), totals)
    _CACHE.put(key, cached)
    return cached.totals.between(start, end)


def _ahead(reader: "Reader", question: Question, edges: Ints) -> Totals:
    """Whole buckets, some at a time, so that a distinct count of a large table fits in memory."""
    unclocked, table = reader.unclocked, reader.snapshot.table(question.table)
    files = unclocked.snapshot.files(table, moment(edges[0]), moment(edges[-1]))
    step = (len(edges) - 1) // (sum(file.rows for file in files) // ROWS_A_QUERY + 1) or 1
    pieces: list[Totals] = []
    for first in range(0, max(len(edges) - 1, 1), step):
        pieces.append(compute(unclocked, question, edges[first : first + step + 1]))
        if sum(piece.frame.height for piece in pieces) > MAX_POINTS:
            raise too_many(question, f"more than {MAX_POINTS:,} points")
    return Totals.of(*(piece.frame for piece in pieces)) if pieces[1:] else pieces[0]
