"""What a recipe relies on, and whether that still holds. Its SQL is always guarded."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from scoutbench.analysis.results import plural
from scoutbench.domain.clock import parse_duration
from scoutbench.domain.objects import Metric
from scoutbench.errors import InvalidError, ScoutbenchError
from scoutbench.tables.series.question import Question
from scoutbench.tables.sql import check_expression, literal, quote_name, tree
from scoutbench.tables.sql.spelling import property_name
from scoutbench.tables.sql.template import Property

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

CHECKED_BUCKETS = 30
STEADY_DAYS = 7

Schema = dict[str, dict[str, str]]


def sql_of(metric: Metric, reader: "Reader") -> str:
    """Its own query, or one that gives its measure as `timestamp`, dimensions and `value`."""
    if metric.query is not None:
        return metric.query
    table = reader.snapshot.table(metric.table)
    asked = Question.of(
        table, metric.measure or "", dimensions=metric.dimensions, where=metric.where
    )
    time, span = quote_name(table.time or ""), parse_duration(metric.grain)
    days = span / timedelta(days=1)
    width = f"{days:.0f} day" if days.is_integer() else f"{span.total_seconds():.0f} second"
    where = f" and {asked.where}" if asked.where else ""
    items = [
        f"time_bucket(interval {width}, {time}) as timestamp",
        *(
            sql if sql == quote_name(name) else f"{sql} as {quote_name(name)}"
            for name, sql in asked.dimensions
        ),
        f"{asked.measure} as value",
    ]
    return (
        f"select {', '.join(items)}\nfrom {quote_name(table.name)}\n"
        f"where {time} >= $since{where}\ngroup by all"
    )


def pinned(metric: Metric, reader: "Reader") -> Metric:
    """The metric with the fields that it reads as they are today."""
    if not (schema := _schema(metric, reader)):
        raise InvalidError("A recipe must read a loaded table. Keep other queries as views.")
    steady = {name: _arriving(reader, name, fields, STEADY_DAYS) for name, fields in schema.items()}
    return replace(metric, schema=schema, steady=steady)


def drift(metric: Metric, reader: "Reader") -> list[str]:
    """How the schema under a pinned metric has changed, a sentence each."""
    if not metric.schema:
        return []
    tables = reader.snapshot.tables
    if gone := [name for name in metric.schema if name not in tables]:
        return [f"The table {name} is gone." for name in gone]
    try:
        today, changes = _schema(metric, reader), []
        for table in {**metric.schema, **today}:
            was, now = metric.schema.get(table, {}), today.get(table, {})
            changes += [
                _change(f"{table}.{field}", was.get(field), now.get(field))
                for field in {**was, **now}
                if was.get(field) != now.get(field)
            ]
            # A table keeps a field for as long as any old row has it, so a rename only shows here.
            steady = [field for field in metric.steady.get(table, []) if field in now]
            silent = sorted({*steady} - {*_arriving(reader, table, steady, 1)})
            changes += [f"{table}.{field} is empty in the latest day of rows." for field in silent]
    except ScoutbenchError as error:
        return [f"It no longer runs. {error}"]
    return changes


def flag(name: str, metric: Metric, reader: "Reader") -> str | None:
    """A warning for whoever uses the metric, if it has drifted."""
    if changes := drift(metric, reader):
        return f"The recipe {name} is flagged. {' '.join(changes)} Correct or approve it again."
    return None


def failures(metric: Metric, reader: "Reader") -> list[str]:
    """The checks that its rows fail. A check is a condition on each row, or on all together."""
    latest = [time for table in metric.schema if (time := reader.latest(table))]
    since = max(latest, default=reader.now) - CHECKED_BUCKETS * parse_duration(metric.grain)
    rows, values = sql_of(metric, reader), {"since": since, **metric.parameters}
    reader.sql(rows, values, guarded=True, limit=1)
    failed = []
    for check in metric.checks:
        verdicts = f"select {check_expression(check)} as ok from (\n{rows}\n)"
        query = f"select count(*) filter (ok is not true), count(*) from ({verdicts})"
        bad, total = reader.sql(query, values, guarded=True).row(0)
        if bad:
            extent = f" in {bad:,} of {plural(total, 'row')}" if total > 1 else ""
            failed.append(f"The check `{check}` fails{extent}.")
    return failed


def _schema(metric: Metric, reader: "Reader") -> Schema:
    template = reader.compile(sql_of(metric, reader), guarded=True)
    nodes = tree.walk(tree.parse(template.sql))
    named = {
        name.lower() for node in nodes if tree.is_column(node) for name in node["column_names"]
    }
    named |= {name.lower() for node in nodes for name in node.get("using_columns", ())}
    starred = any(node.get("class") == "STAR" for node in nodes)
    schema: Schema = {}
    for scan in template.scans:
        columns = reader.snapshot.tables[scan.table].columns.items()
        used = {name: kind for name, kind in columns if starred or name.lower() in named}
        schema.setdefault(scan.table, {}).update(used)
    for hole in template.holes:
        if isinstance(hole, Property):
            table, key = reader.snapshot.tables[hole.scan.table], hole.path[0]
            if key in table.properties:
                schema[table.name][property_name(key)] = table.properties[key]
            elif table.properties and not metric.schema:
                raise InvalidError(f"No row of {table.name} has {property_name(key)}.")
    return schema


def _arriving(reader: "Reader", table: str, fields: Iterable[str], days: int) -> list[str]:
    """Those with a value in each of the table's latest spans of 24 hours that has rows."""
    found, fields = reader.snapshot.table(table), list(fields)
    latest: datetime | None = reader.latest(table) if fields else None
    if latest is None:
        return []
    time, start = quote_name(found.time or ""), literal(latest - timedelta(days=days))
    counts = (
        f"count({quote_name(name) if name in found.columns else name}) as n{place}"
        for place, name in enumerate(fields)
    )
    daily = reader.query(
        f"select {', '.join(counts)} from {quote_name(table)} where {time} > {start} "
        f"group by floor(({latest.timestamp()} - epoch({time})) / 86400)"
    )
    return [name for name, seen in zip(fields, daily, strict=True) if seen.min()]


def _change(field: str, was: str | None, now: str | None) -> str:
    if was and now:
        return f"{field} was {was}, and is now {now}."
    return f"{field} is gone." if was else f"It now reads {field} too."
