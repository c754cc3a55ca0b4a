"""Which columns of a batch give the time, the event, the user, the id and the arrival."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scoutbench.errors import InvalidError, suggest
from scoutbench.tables.loading.exports import EXPORTS, NESTED, USUAL, USUAL_CLOCKS, Export
from scoutbench.tables.loading.options import ROLES, Options
from scoutbench.tables.loading.raw import Batch, find_column, folded
from scoutbench.tables.loading.scratch import Scratch
from scoutbench.tables.loading.times import as_time
from scoutbench.tables.sql.parts import extract
from scoutbench.tables.sql.quoting import quote_name

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Field:
    """A column, or a key inside one."""

    column: str
    type: str
    path: tuple[str, ...] = ()

    @property
    def sql(self) -> str:
        column = quote_name(self.column)
        if not self.path:
            return column
        json = column if self.type in ("VARCHAR", "JSON") else f"to_json({column})"
        return f"try({extract(json, self.path, 'VARCHAR')})"

    @property
    def kind(self) -> str:
        return "VARCHAR" if self.path else self.type

    def __str__(self) -> str:
        return ".".join((self.column, *self.path))


Roles = dict[str, list[Field]]


@dataclass(frozen=True)
class Finder:
    scratch: Scratch
    batch: Batch

    def field(self, name: str) -> Field | None:
        columns = self.batch.like.columns
        if column := find_column(name, columns):
            return Field(column, columns[column])
        head, *path = name.split(".")
        if path and (column := find_column(head, columns)):
            return Field(column, columns[column], tuple(path))
        return None

    def fields(self, names: Iterable[str]) -> list[Field]:
        return [field for name in names if (field := self.field(name))]

    def sampled(self, aggregate: str) -> Any:
        sample = f"(from {self.batch.source} limit {_SAMPLE_ROWS})"
        return self.scratch.value(f"select {aggregate} from {sample}")

    @cached_property
    def export(self) -> Export | None:
        names = set(map(folded, self.batch.like.columns))
        for export in EXPORTS:
            marks = export.columns("marks")
            if not all(folded(mark.partition(".")[0]) in names for mark in marks):
                continue
            nested = [field for field in self.fields(marks) if field.path]
            # A property named `time` beside a real timestamp is only a property.
            if nested and "timestamp" in names:
                continue
            if all(self.sampled(f"count({field.sql})") for field in nested):
                return export
        return None

    def roles(self, options: Options, before: Mapping[str, Any], *, events: bool) -> Roles:
        """What the user names, else what the table's earlier loads did, else what is usual."""
        roles: Roles = {}
        for role in ROLES:
            given = getattr(options, role)
            named = self.field(given or before.get(role) or "")
            if given and not named:
                hint = suggest(given, self.batch.like.columns)
                raise InvalidError(
                    f"{self.batch.like.name} has no column {given!r} for --{role}.{hint}"
                )
            if given == "" or (given is None and before.get(role) == ""):
                roles[role] = []
            else:
                roles[role] = [named] if named else self._usual(role, events)
        return roles

    def _usual(self, role: str, events: bool) -> list[Field]:
        if self.export and (found := self.fields(self.export.columns(role))):
            return found if events else [field for field in found if not field.path][:1]
        if events:
            found, nested = self.fields(USUAL.columns(role))[:1], self.fields(NESTED.columns(role))
            if nested and found and not self._has_gaps(found[0]):
                return found  # and the JSON need not be opened
            return found + nested
        if role == "time" and not (self.export and self.export.table):
            return [field for field in self.fields(USUAL_CLOCKS) if self._holds_times(field)][:1]
        return self.fields(USUAL.columns(role)) if role == "id" else []

    def _has_gaps(self, field: Field) -> bool:
        gaps = f"select 1 from {self.batch.source} where {field.sql} is null limit 1"
        return bool(self.scratch.run(gaps))

    def _holds_times(self, field: Field) -> bool:
        readings = ", ".join(as_time(field.sql, field.kind, order) for order in ("dmy", "mdy"))
        return bool(self.sampled(f"2 * count(coalesce({readings})) >= count(*)"))
