"""What a query can select from, in a form that can be part of a cache's key."""

from dataclasses import dataclass

from scoutbench.tables.catalog import Table


@dataclass(frozen=True, kw_only=True)
class Shape:
    """As much of a table as a rewrite depends on."""

    name: str
    columns: tuple[str, ...]
    time: str | None
    has_properties: bool
    truths: tuple[str, ...]
    """The BOOLEAN columns."""


@dataclass(frozen=True, kw_only=True)
class Names:
    """What a query can select from."""

    tables: tuple[Shape, ...]
    views: tuple[tuple[str, str], ...]
    state: tuple[str, ...]


def shape_of(table: Table) -> Shape:
    json_text = table.columns.get("properties") in ("JSON", "VARCHAR")
    return Shape(
        name=table.name,
        columns=tuple(table.columns),
        time=table.time,
        has_properties=json_text,
        truths=tuple(name for name, kind in table.columns.items() if kind == "BOOLEAN"),
    )
