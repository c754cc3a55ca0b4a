"""Which events and properties a query names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from scoutbench.domain.state import RECORD_EVENT
from scoutbench.tables.reader import Reader
from scoutbench.tables.sql import tree
from scoutbench.tables.sql.conditions import conjuncts
from scoutbench.tables.sql.template import Property


@dataclass(frozen=True, kw_only=True)
class Mentions:
    tables: list[str]
    events: list[tuple[str, ...]]
    """For each comparison with `event`, the names that it accepts."""
    only: tuple[str, ...]
    """The events to which the whole query is limited, if it is."""
    properties: set[tuple[str, str]]
    """Tables and keys, less those that `coalesce` chooses among."""


def mentions(reader: Reader, sql: str, params: Mapping[str, Any]) -> Mentions:
    template, root = reader.compile(sql), tree.parse(sql)
    nodes = tree.walk(root)
    on_events = "events" in template.tables and RECORD_EVENT not in template.texts
    choices = (_keys(node) for node in nodes if node.get("type") == "OPERATOR_COALESCE")
    optional = {key for keys in choices if len(keys) > 1 for key in keys}
    read = (hole for hole in template.holes if isinstance(hole, Property) and hole.path)
    limits = (_events(test, params) for test in conjuncts(root.get("where_clause")))
    return Mentions(
        tables=sorted({scan.table for scan in template.scans}),
        events=[names for node in nodes if on_events and (names := _events(node, params))],
        only=next(filter(None, limits), ()) if on_events and len(template.scans) == 1 else (),
        properties={
            (hole.scan.table, hole.path[0])
            for hole in read
            if hole.path[0] not in optional and RECORD_EVENT not in template.texts
        },
    )


def _events(node: tree.Node, params: Mapping[str, Any]) -> tuple[str, ...]:
    if node.get("type") == "COMPARE_EQUAL":
        column, *values = sorted((node["left"], node["right"]), key=tree.is_column, reverse=True)
    elif node.get("type") == "COMPARE_IN":
        column, *values = node["children"]
    else:
        return ()
    if not tree.is_column(column) or column["column_names"][-1].lower() != "event":
        return ()
    if "properties" in column["column_names"]:
        return ()
    names = (tree.constant(v, "STRING") or params.get(v.get("identifier", "")) for v in values)
    return tuple(name for name in names if isinstance(name, str) and name != RECORD_EVENT)


def _keys(node: tree.Node) -> set[str]:
    paths = (part["column_names"] for part in tree.walk(node) if tree.is_column(part))
    return {path[path.index("properties") + 1] for path in paths if "properties" in path[:-1]}
