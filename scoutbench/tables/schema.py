"""What an event's properties, or a table's columns, hold: types and common values."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import polars as pl

from scoutbench.analysis.results import label, percent
from scoutbench.domain.records import Listing, to_json
from scoutbench.errors import NotFoundError, suggest
from scoutbench.tables.catalog import Table
from scoutbench.tables.sql import literal, quote_name
from scoutbench.tables.sql.names import shape_of
from scoutbench.tables.sql.parts import JSON_TYPES, common_type
from scoutbench.tables.sql.spelling import property_name

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

SAMPLE = 10_000
COMMON = 5


@dataclass(frozen=True, kw_only=True)
class Field:
    """One column or property, as a sample of rows shows it."""

    HEADLINE = ("name", "type", "present", "distinct", "examples")

    name: str
    """As SQL spells it."""
    type: str
    share: float
    """Of the rows, those in which it is not NULL."""
    distinct: int
    common: list[dict[str, Any]]
    """The most frequent values, each as `value` and `share`."""

    @property
    def present(self) -> str:
        return percent(self.share)

    @property
    def examples(self) -> str:
        return ", ".join(f"{label(c['value'], 30)} ({percent(c['share'])})" for c in self.common)


def schema(reader: "Reader", name: str, table: str) -> Listing[Field]:
    """The fields of the newest rows of the event `name`, or of the table of that name."""
    tables = reader.snapshot.tables
    if table in ("events", name) and name in tables:
        found, where = tables[name], "true"
    elif "event" in (found := reader.snapshot.table(table)).columns:
        where = f"event = {literal(name)}"
    else:
        raise NotFoundError(f"The table {found.name} has no column `event`.")
    latest = reader.latest(found.name)
    rows = sample(reader, found, where, latest and latest - timedelta(days=7))
    if latest and rows.height < SAMPLE:
        rows = sample(reader, found, where)
    if rows.is_empty() and where != "true":
        names = reader.query(f"select distinct event from {quote_name(found.name)} limit 10000")
        known = [*map(str, names["event"].drop_nulls()), *tables]
        raise NotFoundError(f"There is no event or table named {name!r}.{suggest(name, known)}")
    if where != "true" and shape_of(found).has_properties:
        rows = rows.select("properties")
    return fields(found, rows)


def sample(
    reader: "Reader",
    table: Table,
    where: str,
    start: datetime | None = None,
    end: datetime | None = None,
    size: int = SAMPLE,
) -> pl.DataFrame:
    """The newest rows that meet a checked condition."""
    query = f"select * from {quote_name(table.name)} where {where}"
    if table.time:
        clock = quote_name(table.time)
        query += f" and {clock} >= {literal(start)}" if start else ""
        query += f" and {clock} < {literal(end)}" if end else ""
        # The second key settles ties, so that the same rows give the same sample.
        query += f" order by {clock} desc, {quote_name(next(iter(table.columns)))}"
    return reader.query(f"{query} limit {size}")


def fields(table: Table, rows: pl.DataFrame) -> Listing[Field]:
    """The columns in their order, then the properties, the most often present first."""
    nested = "properties" if shape_of(table).has_properties else None
    found = Listing(
        _field(
            _column_name(name), table.columns[name], rows[name].drop_nulls().to_list(), len(rows)
        )
        for name in rows.columns
        if name != nested
    )
    values = defaultdict(list)
    for text in rows[nested].drop_nulls() if nested else ():
        for key, value in _object(text).items():
            if key and value is not None:
                values[key].append(value)
    for key in sorted(values, key=lambda key: (-len(values[key]), key)):
        seen = common_type(JSON_TYPES[type(value)] for value in values[key])
        kind = table.properties.get(key) or seen or "JSON"
        found.append(_field(property_name(key), kind, values[key], len(rows)))
    return found


def _field(name: str, kind: str, values: list[Any], rows: int) -> Field:
    counts = Counter(to_json(v) if isinstance(v, list | dict) else v for v in values)
    return Field(
        name=name,
        type=kind,
        share=len(values) / max(rows, 1),
        distinct=len(counts),
        common=[{"value": v, "share": n / rows} for v, n in counts.most_common(COMMON)],
    )


def _column_name(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else quote_name(name)


def _object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):  # a table that is read in place may hold any text
        return {}
    return value if isinstance(value, dict) else {}
