"""Computing a saved metric. Its SQL is always guarded."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from scoutbench.domain.clock import parse_duration
from scoutbench.domain.objects import Metric
from scoutbench.errors import InvalidError, NotFoundError, suggest

if TYPE_CHECKING:
    import polars as pl

    from scoutbench.tables.reader import Reader


def require_metric(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise NotFoundError(f"There is no metric named {name!r}.{suggest(name, known)}")


def compute_metric(
    metric: Metric,
    reader: "Reader",
    series: "Callable[..., pl.DataFrame]",
    options: Mapping[str, Any],
) -> "pl.DataFrame":
    """A measure as a series at its grain, or a recipe's rows with `options` as its parameters."""
    if metric.query is None:
        shape = {"bucket": metric.grain, "where": metric.where, **options}
        return series(metric.table, metric.measure, **shape)
    # Outside a run, `$since` is one bucket back.
    since = {} if reader.since else {"since": reader.now - parse_duration(metric.grain)}
    return reader.sql(metric.query, {**since, **metric.parameters, **options}, guarded=True)


def measure_metric(metric: Metric, reader: "Reader", since: datetime) -> "pl.DataFrame":
    """The metric over the rows from `since` on."""
    from scoutbench.tables.sql import check_expression, quote_name

    if metric.query is not None:
        return reader.sql(metric.query, {**metric.parameters, "since": since}, guarded=True)
    table = reader.snapshot.table(metric.table)
    if table.time is None:
        raise InvalidError(f"The table {table.name} has no clock. Load it with --time.")
    measure, where = metric.measure or "", metric.where or "true"
    for expression in (measure, where):
        check_expression(expression)
    query = (
        f"select ({measure}\n) as value from {quote_name(table.name)} "
        f"where {quote_name(table.time)} >= $since and ({where}\n)"
    )
    return reader.sql(query, {"since": since}, guarded=True)
