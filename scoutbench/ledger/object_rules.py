"""Checking an object before it is saved. Its SQL is tried under the guard, whoever wrote it."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from scoutbench.domain.clock import parse_duration, parse_time
from scoutbench.domain.config import checked_name
from scoutbench.domain.effects import Write
from scoutbench.domain.objects import (
    BODIES,
    MAX_TABLE_ROWS,
    Alert,
    Annotation,
    Metric,
    SmallTable,
    View,
)
from scoutbench.domain.records import plain, to_json
from scoutbench.domain.state import STATE_TABLES
from scoutbench.domain.validation import one_of, text, validated
from scoutbench.errors import InvalidError
from scoutbench.ledger.metrics import measure_metric, require_metric

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

MAX_BODY_BYTES = 2_000_000


def checked_write(
    kind: str,
    name: str,
    body: Mapping[str, Any] | None,
    reader: "Reader",
    names: Callable[[str], Collection[str]],
) -> Write:
    """A write in its stored form. `names` lists the saved objects of a kind."""
    one_of(kind, "An object's kind", BODIES)
    _check_name(kind, text(name, f"The {kind}'s name", 200), reader, names)
    if body is None:
        return Write(kind=kind, name=name, body=None)
    values = dict(body)
    for field in ("at", "until") if kind == "annotation" else ():
        if values.get(field) is not None:
            values[field] = parse_time(values[field], reader.zone)
    if len(to_json(values)) > MAX_BODY_BYTES:
        raise InvalidError(f"The {kind} {name} is larger than {MAX_BODY_BYTES:,} bytes.")
    content = validated(BODIES[kind], plain(values), f"The {kind} {name}")
    match content:
        case View():
            reader.sql(content.sql, guarded=True, limit=1)
        case Metric():
            _try_metric(content, reader)
        case Alert():
            content.require_one()
            require_metric(content.metric, names("metric"))
        case SmallTable():
            content = replace(content, columns=_column_types(content.rows))
        case Annotation(until=datetime() as until) if until < content.at:
            raise InvalidError("An annotation cannot end before it starts.")
    return Write(kind=kind, name=name, body=plain(content))


def _check_name(
    kind: str, name: str, reader: "Reader", names: Callable[[str], Collection[str]]
) -> None:
    if kind in ("notebook", "skill"):
        checked_name(name)
    if kind in ("view", "table"):
        if not re.fullmatch(r"[a-z_][a-z0-9_]*", name):
            raise InvalidError(f"Name the {kind} with lower-case letters, digits and underscores.")
        rivals = names("table" if kind == "view" else "view")
        if name in ("events", *STATE_TABLES, *map(str.lower, reader.catalog.tables), *rivals):
            raise InvalidError(f"The name {name!r} is taken by another table or view.")


def _try_metric(metric: Metric, reader: "Reader") -> None:
    if (metric.measure is None) == (metric.query is None):
        raise InvalidError("A metric needs either a measure or a query.")
    measure_metric(metric, reader, reader.now - parse_duration(metric.grain))


def _column_types(rows: list[dict[str, Any]]) -> dict[str, str]:
    if not 0 < len(rows) <= MAX_TABLE_ROWS or not any(rows):
        raise InvalidError(f"A saved table takes 1 to {MAX_TABLE_ROWS:,} rows. Load larger data.")
    seen: dict[str, set[type]] = {}
    for row in rows:
        for name, value in row.items():
            seen.setdefault(name, set()).update(() if value is None else (type(value),))
    types = (({bool}, "BOOLEAN"), ({int}, "BIGINT"), ({int, float}, "DOUBLE"))
    return {
        name: next((sql for kinds, sql in types if found and found <= kinds), "VARCHAR")
        for name, found in seen.items()
    }
