"""What comes back from an engine, made fit for people: frames of usable types, and clear errors."""

import re
from collections.abc import Iterable

import polars as pl
import pyarrow as pa

from scoutbench.errors import QueryError, suggest
from scoutbench.tables.catalog import Table
from scoutbench.tables.sql.spelling import property_name

_DAY = 86_400_000_000


def to_frame(result: pa.Table) -> pl.DataFrame:
    """A repeated name gets a suffix, a sum of integers is an integer and an interval a duration."""
    names: dict[str, None] = {}
    for written in result.column_names:
        name, count = written, 0
        while name in names:
            name = f"{written}_{(count := count + 1)}"
        names[name] = None
    try:
        return pl.DataFrame(pa.table([_usable(c) for c in result.columns], names=list(names)))
    except pl.exceptions.PolarsError as error:
        raise QueryError(
            f"A column's type cannot be held in a frame. Cast it to VARCHAR. ({error})"
        ) from None


def _usable(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if column.type == pa.decimal128(38, 0):
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:  # it really is that large
            return column
    if pa.types.is_interval(column.type):  # DuckDB too counts a month as 30 days
        spans = [
            None
            if span is None
            else (span.months * 30 + span.days) * _DAY + span.nanoseconds // 1000
            for span in column.to_pylist()
        ]
        return pa.array(spans, pa.duration("us"))
    return column


def explain(error: Exception, tables: Iterable[Table]) -> QueryError:
    """DuckDB's message without the rewritten SQL, and with advice on properties and HogQL."""
    message = re.split(r"\n+LINE \d+:", str(error))[0].strip()
    message = re.sub(r',? ?"?(\w+\.)?__sb\d+_\w+"?', "", message)
    if missing := re.search(r'(?:Referenced column|a column named) "(.+?)"', message):
        name, tables = missing[1], list(tables)
        keys = [key for table in tables for key in table.properties]
        if key := next((key for key in keys if key.lstrip("$") == name.lstrip("$")), None):
            return QueryError(
                f"There is no column {name!r}. It is a property: {property_name(key)}"
            )
        columns = [column for table in tables for column in table.columns]
        if name not in columns and "Did you mean" in (near := suggest(name, columns)):
            return QueryError(f"There is no column {name!r}.{near}")
    if re.search(r"Function with name .* does not exist", message):
        message += "\nDuckDB's functions work here, and those of HogQL that docs/sql.md lists."
    if re.search(r'table "person(\.properties)?" not found', message):
        message = (
            "person.properties needs a table named persons, with distinct_id and properties. "
            "Load PostHog's export of persons. An export of events may hold them too, as "
            "properties.person_properties."
        )
    if "Out of Memory" in message:
        message = "The query ran out of memory. Narrow its time window, or group by less."
    return QueryError(message)
