"""Changes planted in real data as it is read, to learn what a scout would notice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from scoutbench.domain.records import stable_id, to_json
from scoutbench.errors import InvalidError, suggest
from scoutbench.tables.catalog import Table
from scoutbench.tables.sql import literal, quote_name
from scoutbench.tables.sql.parts import JSON_TYPES, common_type

Kind = Literal["drop", "spike", "outage", "new_value"]

MAX_SPIKE = 1000

ROW_COLUMN = "__sb_row"
"""A number that tells a row from the others of its file, and decides which rows a plant takes."""


@dataclass(frozen=True, kw_only=True)
class Plant:
    """One change to the rows of `table` from `start` up to `end` that match `segment` and `where`.

    - `drop` removes the share `size` of them, and `outage` all.
    - `spike` adds `size` times as many again, as other events of other users.
    - With `column`, a drop or spike keeps the rows and scales that number by 1 - or 1 + `size`.
    - `new_value` gives the share `size` of them the `values`.

    A name in `segment`, `values` or `column` is a column, or else a property's key.
    """

    kind: Kind
    start: datetime
    end: datetime
    table: str = "events"
    size: float = 1.0
    segment: Mapping[str, Any] = field(default_factory=dict)
    where: str | None = None
    column: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.kind not in (kinds := get_args(Kind)):
            raise InvalidError(f"A plant cannot be a {self.kind!r}.{suggest(self.kind, kinds)}")
        if not (self.start.tzinfo and self.end.tzinfo and self.start < self.end):
            raise InvalidError("A plant needs a start and a later end, both with a time zone.")
        most = MAX_SPIKE if self.kind == "spike" else 1
        if not 0 <= self.size <= most:
            raise InvalidError(f"The size of a {self.kind} is from 0 to {most}; 0.3 means 30%.")
        if (self.kind == "new_value") != bool(self.values):
            raise InvalidError("`values`, such as {'$browser': 'Nova'}, go with a new_value plant.")
        if self.column and self.kind not in ("drop", "spike"):
            raise InvalidError("Only a drop or a spike can scale a `column`.")

    @property
    def key(self) -> str:
        return stable_id(self)

    def window(self, clock: str) -> str:
        return f"({clock} >= {literal(self.start)} and {clock} < {literal(self.end)})"

    def apply(self, rows: str, table: Table, express: Callable[[str], str]) -> str:
        """The SELECT `rows` with this change. `express` makes users' SQL fit to run on them."""
        conditions = [self.window(quote_name(table.time or ""))]
        for name, value in self.segment.items():
            options = value if isinstance(value, list | tuple) else [value]
            tests = (f"{_read(name, table)} is not distinct from {literal(v)}" for v in options)
            conditions.append(express(" or ".join(tests) or "false"))
        if self.where:
            conditions.append(express(self.where))
        matches = f"coalesce({' and '.join(conditions)}, false)"
        # The draw ignores `size`, so a larger plant takes every row that a smaller one took.
        seed = literal(stable_id(self.kind, self.start, self.segment, self.where))
        draw = f"hash({ROW_COLUMN}, {seed}) % 1000000 / 1000000"
        if self.column:
            factor = 1 + self.size if self.kind == "spike" else 1 - self.size
            scaled = f"{express(_read(self.column, table))} * {factor!r}::double"
            return _assign(rows, table, matches, {self.column: scaled})
        if self.kind == "new_value":
            values = {name: _constant(value) for name, value in self.values.items()}
            return _assign(rows, table, f"{matches} and {draw} < {self.size}", values)
        if self.kind == "spike":
            return _repeat(rows, table, f"if({matches}, ceil({self.size} - {draw})::bigint, 0)")
        share = 1 if self.kind == "outage" else self.size
        return f"select * from ({rows}) where not ({matches} and {draw} < {share})"

    def property_types(self, table: Table) -> dict[str, str]:
        """The types of the properties that only this plant brings."""
        return {
            key: common_type([JSON_TYPES.get(type(value))]) or "JSON"
            for key, value in self.values.items()
            if key not in table.columns and key not in table.properties
        }


def _constant(value: Any) -> str:
    return f"json({literal(to_json(value))})" if isinstance(value, dict) else literal(value)


def _read(name: str, table: Table) -> str:
    if name in table.columns:
        return quote_name(name)
    if name not in table.properties:
        known = suggest(name, [*table.columns, *table.properties])
        raise InvalidError(f"The plant names {name!r}, which {table.name} does not have.{known}")
    return f"properties.{quote_name(name)}"


def _assign(rows: str, table: Table, condition: str, values: dict[str, str]) -> str:
    changes = {name: value for name, value in values.items() if name in table.columns}
    if keys := [name for name in values if name not in changes]:
        if "properties" not in table.columns:
            _read(keys[0], table)
        pairs = ", ".join(
            f"{literal(key)}, cast({values[key]} as {table.properties[key]})" for key in keys
        )
        changes["properties"] = f"json_merge_patch(properties, json_object({pairs}))"
    replaced = ", ".join(
        f"if({condition}, cast({value} as {table.columns[name]}), {quote_name(name)})"
        f" as {quote_name(name)}"
        for name, value in changes.items()
    )
    return f"select * replace ({replaced}) from ({rows})"


def _repeat(rows: str, table: Table, copies: str) -> str:
    replaced = [f"hash({ROW_COLUMN}, __sb_copy) as {ROW_COLUMN}"] + [
        f"if(__sb_copy = 0, {name}, {name} || '-planted-' || __sb_copy) as {name}"
        for name in ("uuid", "distinct_id")
        if table.columns.get(name) == "VARCHAR"
    ]
    repeated = f"select *, unnest(range(1 + {copies})) as __sb_copy from ({rows})"
    return f"select * exclude (__sb_copy) replace ({', '.join(replaced)}) from ({repeated})"
