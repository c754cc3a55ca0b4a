"""Watching the result of any SELECT as a measure is watched."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError
from scoutbench.running.watching import Subject, Watch
from scoutbench.tables.catalog import Table
from scoutbench.tables.series.buckets import Buckets
from scoutbench.tables.series.grid import MAX_SEGMENTS, Series
from scoutbench.tables.series.question import MAX_DIMENSIONS
from scoutbench.tables.series.totals import MAX_POINTS
from scoutbench.tables.sql.spelling import tokens

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

COMBINES = ("auto", "sum", "average")
_ROLES = ("timestamp", "value", "weight")
_ENOUGH_TIMES = 20
"""So many times cannot all fall on a coarser grid by chance."""


@dataclass(frozen=True, kw_only=True)
class QuerySubject(Subject):
    query: str

    def window_query(self, table: Table) -> str:
        return (
            f"select * from (\n{self.query}\n)\n"
            'where "timestamp" >= $onset and "timestamp" < $until order by all limit 100'
        )


def watch_query(
    reader: "Reader",
    series: Callable[..., Series],
    query: str,
    *,
    bucket: str = "1h",
    combine: str = "auto",
    history: str | None = None,
    **fields: Any,
) -> Watch:
    """The query's rows, laid on the closed buckets of the first timed table that it reads.

    That table's own series says which buckets are closed and new, and whether it is stale.
    """
    one_of(combine, "combine", COMBINES)
    template = reader.compile(query, guarded=True)
    timed = [scan.table for scan in template.scans if scan.time]
    if not timed:
        raise InvalidError("The query must read a table that has a time column.")
    if template.reads_since:
        raise InvalidError("A series needs its history: use now() - interval 42 day, not $since.")
    rows = _checked(reader.sql(query, guarded=True), reader, bucket)
    names = [name for name in rows.columns if name not in _ROLES]
    whole = rows.schema["value"].is_integer() and "weight" not in rows.columns
    summed = combine == "sum" or (combine == "auto" and whole)

    closed = series(timed[0], "count(*)", bucket=bucket, history=history)
    grid = closed.select("timestamp", "new")
    if template.reads_now and len(rows):  # the query's own window cuts through its first bucket
        grid = grid.filter(pl.col("timestamp") > rows["timestamp"][0])
    end = closed.closed_until or reader.now
    placed = (
        rows.filter(pl.col("timestamp").dt.convert_time_zone("UTC") < end)
        .join_asof(grid.select("timestamp", __sb_bucket="timestamp"), on="timestamp")
        .with_columns(timestamp="__sb_bucket")
        .drop_nulls(["timestamp", "value"])
    )
    subject = QuerySubject(
        query="".join(token for token in tokens(query) if token != ";").strip(),
        table=timed[0],
        measure="The query's value",
        bucket=bucket,
        dimensions=names,
    )
    return Watch.of(
        subject,
        lambda dimensions, **_: _cut(placed, grid, list(dimensions), summed=summed),
        zone=reader.zone,
        **fields,
    )


def _checked(rows: pl.DataFrame, reader: "Reader", bucket: str) -> pl.DataFrame:
    """In time order, with times in the workspace's zone."""
    kinds = rows.schema
    if not (
        kinds.get("timestamp") in (pl.Datetime, pl.Date)
        and "value" in kinds
        and all(kinds[name].is_numeric() for name in _ROLES[1:] if name in kinds)
    ):
        raise InvalidError(
            "The query must give a time named `timestamp` and a number named `value`. It gives "
            f"{', '.join(f'{name} ({kind.base_type()})' for name, kind in kinds.items())}."
        )
    others = kinds.keys() - _ROLES
    if "new" in others or len(others) > MAX_DIMENSIONS:
        raise InvalidError(
            f"Other columns are dimensions: at most {MAX_DIMENSIONS}, and none named `new`."
        )
    zone = getattr(kinds["timestamp"], "time_zone", None)
    times = rows["timestamp"].cast(pl.Datetime("us", zone))
    if zone is None:
        times = times.dt.replace_time_zone(
            reader.zone.key, ambiguous="earliest", non_existent="null"
        )
    times = times.dt.convert_time_zone(reader.zone.key)
    wall = times.drop_nulls().dt.replace_time_zone(None).dt.epoch("us").unique().sort().to_numpy()
    length = Buckets.parse(bucket, reader.zone).length
    if len(wall) >= _ENOUGH_TIMES and np.gcd.reduce(np.diff(wall)) > length:
        raise InvalidError(
            f"The query's times are further apart than its bucket of {bucket}. Make them agree."
        )
    # DuckDB's sums of integers arrive as decimals.
    counted = isinstance(kinds["value"], pl.Decimal) and kinds["value"].scale == 0
    value = pl.col("value").cast(pl.Int64) if counted else pl.col("value")
    return rows.with_columns(times, value).drop_nulls("timestamp").sort("timestamp")


def _cut(rows: pl.DataFrame, grid: pl.DataFrame, names: list[str], *, summed: bool) -> Series:
    """Every bucket of every segment. One with no row is zero in a sum, and unknown otherwise."""
    if names:
        segments = rows.select(names).unique().sort(names)
        if len(segments) > MAX_SEGMENTS or len(segments) * len(grid) > MAX_POINTS:
            raise InvalidError(
                f"{', '.join(names)} make {len(segments):,} segments, which is too many. Every "
                "column but timestamp, value and weight is a dimension: select fewer."
            )
        grid = segments.join(grid, how="cross", maintain_order="left_right")
    value = pl.col("value").cast(pl.Float64)
    weight = pl.col("weight").cast(pl.Float64) if "weight" in rows.columns else value * 0 + 1
    total = value.sum() if summed else (value * weight).sum() / weight.sum()
    keys = ["timestamp", *names]
    totals = rows.group_by(keys).agg(value=total.fill_nan(None), weight=weight.sum())
    filled = grid.join(totals, on=keys, how="left", nulls_equal=True, maintain_order="left")
    zeroed = ["value", "weight"] if summed else ["weight"]
    result = Series(filled.with_columns(pl.col(zeroed).fill_null(0)))
    result.dimensions, result.weighted = tuple(names), not summed
    return result
