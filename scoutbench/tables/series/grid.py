"""A series: every closed bucket of every segment, with what the rows add up to."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from scoutbench.domain.clock import DurationLike, TimeLike, parse_duration, parse_time
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError
from scoutbench.tables.instants import micros, moment
from scoutbench.tables.series.buckets import Buckets, Ints
from scoutbench.tables.series.question import Question
from scoutbench.tables.series.totals import MAX_POINTS, Totals, fetch, too_many
from scoutbench.tables.sql import quote_name
from scoutbench.tables.sql.memo import Memo
from scoutbench.tables.sql.slices import Slice

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

MAX_SEGMENTS = 10_000
MAX_BUCKETS = 200_000
OWN_COLUMNS = ("timestamp", "value", "weight", "new")

_OF_NO_ROWS: Memo[tuple[float, float]] = Memo(512)


class Series(pl.DataFrame):
    """`timestamp`, the dimensions, `value`, `weight` and `new`, by segment and then time.

    It draws itself in a notebook. A frame derived from it has none of these attributes.
    """

    closed_until: datetime | None = None
    """The end of the last bucket; None when there is none."""
    dimensions: tuple[str, ...] = ()
    weighted: bool = False
    """The measure is a ratio, an average or the like, so that `weight` says how sure it is."""
    title: str | None = None

    @property
    def chart(self) -> Json:
        from scoutbench.analysis.charts import series_chart

        points, by = pl.DataFrame(self), None
        if self.dimensions:
            parts = (pl.col(name).cast(pl.String).fill_null("(none)") for name in self.dimensions)
            by = " · ".join(self.dimensions)
            points = points.select(
                "timestamp", "value", pl.concat_str(parts, separator=" · ").alias(by)
            )
        zone = getattr(self.schema["timestamp"], "time_zone", "UTC")
        return series_chart(points, title=self.title or "", zone=zone, by=by)

    def _repr_mimebundle_(self, **_: Any) -> Json:
        from scoutbench.analysis.charts import mimebundle

        return mimebundle(self.chart, str(self)) if self._draws else {}

    def _repr_html_(self, **options: Any) -> str | None:  # type: ignore[override]
        """A front end prefers HTML to a chart, so only a derived frame offers it."""
        return None if self._draws else super()._repr_html_(**options)

    @property
    def _draws(self) -> bool:
        return self.title is not None and not self.is_empty()


def series(
    reader: "Reader",
    question: Question,
    *,
    bucket: DurationLike,
    history: DurationLike | int | None,
    fresh: bool | DurationLike,
    settle: DurationLike | None,
    top: int | None,
    closed_before: TimeLike | None,
) -> Series:
    if taken := [name for name in question.names if name in OWN_COLUMNS]:
        raise InvalidError(
            f"A series has its own column {taken[0]!r}. Rename the dimension, as in "
            f"dimensions={{'kind': {taken[0]!r}}}."
        )
    if top is not None and (not isinstance(top, int) or top < 1):
        raise InvalidError(f"`top` is a number of segments from 1 up, not {top!r}.")
    buckets = Buckets.parse(bucket, reader.zone)
    span = _span(history, buckets)
    pulse = reader.pulse(question.table)
    if fresh:
        pulse.freshness(None if fresh is True else parse_duration(fresh)).require()
    delay = pulse.settle(buckets.length) if settle is None else parse_duration(settle)
    if delay < timedelta():
        raise InvalidError("`settle` cannot be negative: a bucket closes only after its end.")

    end = pulse.closed_until(buckets, micros(reader.now - delay))
    edges = np.zeros(1, np.int64) if end is None else buckets.edges(end - span, end)
    if isinstance(history, int):
        edges = edges[-history - 1 :]
    totals = fetch(reader, question, buckets, edges)
    if len(edges) > 1 and edges[0] not in totals.buckets[:1]:  # no zeros before the table began
        began = pulse.began(int(edges[0]), int([*totals.buckets[:1], edges[-1]][0]))
        edges = edges[np.searchsorted(edges, began, side="right") - 1 :]

    judged = parse_time(closed_before, reader.zone) if closed_before else None
    new = _new(reader, totals, edges, judged, delay)
    result = Series(_grid(reader, question, totals, edges, new, top))
    result.closed_until = moment(edges[-1]) if len(edges) > 1 else None
    result.dimensions = tuple(question.names)
    result.weighted = bool(question.per) or np.isnan(of_no_rows(reader, question)[0]).item()
    return result


def of_no_rows(reader: "Reader", question: Question) -> tuple[float, float]:
    """The measure and `per` of an empty bucket, with NaN for NULL."""
    sql = f"select {question.measure}, {question.per or 0} from {quote_name(question.table)}"

    def ask() -> tuple[float, float]:
        nothing = Slice(start=moment(0), end=moment(0), runs=[(0, 1)])
        frame = reader.execute(reader.compile(sql, guarded=True), guarded=True, within=nothing)
        value, per = (
            frame.cast(pl.Float64).fill_null(np.nan).row(0) if frame.height else (np.nan, 0)
        )
        return value, per

    key = reader.cache_key(reader.compile(sql, guarded=True))
    return ask() if key is None else _OF_NO_ROWS.get(key, ask)


def _span(history: DurationLike | int | None, buckets: Buckets) -> int:
    if history is None:
        return buckets.usual_history
    if isinstance(history, int):  # a day of 25 hours must not cost a bucket
        span, count = (history + 1) * buckets.length, history
    else:
        span = micros(parse_duration(history))
        count = -(-span // buckets.length)
    if not 1 <= count <= MAX_BUCKETS or span > micros(timedelta(days=200 * 366)):
        raise InvalidError(
            f"A history holds 1 to {MAX_BUCKETS:,} buckets within 200 years, not {count:,}."
        )
    return span


def _new(
    reader: "Reader", totals: Totals, edges: Ints, judged: datetime | None, delay: timedelta
) -> np.ndarray:
    """For each bucket, whether it has closed or gained rows since the last complete run."""
    snapshot = reader.snapshot
    judged = judged or (snapshot.since and snapshot.since - delay)
    new = edges[1:] > micros(judged) if judged else np.ones(len(edges) - 1, bool)
    gained = np.zeros(len(totals.buckets), bool)
    if snapshot.since:
        gained |= totals.ints("arrived") >= micros(snapshot.since)
    if snapshot.seen_load is not None:
        gained |= totals.ints("load") > snapshot.seen_load
    new[np.searchsorted(edges, totals.buckets[gained])] = True
    return new


def _grid(
    reader: "Reader",
    question: Question,
    totals: Totals,
    edges: Ints,
    new: np.ndarray,
    top: int | None,
) -> pl.DataFrame:
    starts, codes = edges[:-1], totals.ints("segment")
    sizes = np.bincount(codes, weights=totals.floats("rows"), minlength=1)
    kept = np.flatnonzero(sizes) if question.names else np.zeros(1, np.int64)
    if top:
        kept = np.sort(kept[np.argsort(-sizes[kept], kind="stable")[:top]])
    if len(kept) > MAX_SEGMENTS or len(kept) * len(starts) > MAX_POINTS:
        raise too_many(
            question,
            f"{len(kept):,} segments of {len(starts):,} buckets, where {MAX_SEGMENTS:,} segments "
            f"and {MAX_POINTS:,} points are the limits (`top=100` keeps the largest)",
        )
    places = np.full(len(sizes), len(kept))  # a spare last row takes the segments left out
    places[kept] = np.arange(len(kept))
    cells = places[codes], np.searchsorted(starts, totals.buckets)

    def spread(name: str, empty: float) -> np.ndarray:
        grid = np.full((len(kept) + 1, len(starts)), empty, np.float64)
        grid[cells] = totals.floats(name)
        return grid[:-1].ravel()

    value, weight = map(spread, ("value", "per"), of_no_rows(reader, question))
    with np.errstate(all="ignore"):
        value = value / weight if question.per else value
    value[np.isinf(value)] = np.nan
    whole = not question.per and totals.frame.schema["value"].is_integer()
    times = pl.Series("timestamp", np.tile(starts, len(kept)))
    keys = totals.segments[np.repeat(kept, len(starts))].get_columns() if question.names else []
    return pl.DataFrame(
        [
            times.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(reader.zone.key),
            *(key.alias(name) for key, name in zip(keys, question.names, strict=True)),
            pl.Series("value", value, nan_to_null=True).cast(pl.Int64 if whole else pl.Float64),
            pl.Series("weight", weight, nan_to_null=True),
            pl.Series("new", np.tile(new, len(kept))),
        ]
    )
