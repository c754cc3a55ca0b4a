"""Reading and writing records inside one transaction."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from scoutbench.domain.records import Json, Listing, Record, to_json
from scoutbench.errors import InvalidError, NotFoundError

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection

Row = TypeVar("Row", bound=Record)

_ROWS_PER_INSERT = 200


class Db:
    """An attached database. It is valid only inside the `with` block that gave it."""

    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection = connection

    def execute(self, sql: str, *values: object) -> None:
        self.tuples(sql, *values)

    def tuples(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, values).fetchall()

    def rows(self, sql: str, *values: object) -> list[Json]:
        """The result as dicts, with JSON columns decoded."""
        result = self._connection.execute(sql, values)
        names = [column[0] for column in result.description]
        encoded = [column[0] for column in result.description if str(column[1]) == "JSON"]
        rows = [dict(zip(names, row, strict=True)) for row in result.fetchall()]
        for row in rows:
            for name in encoded:
                if row[name] is not None:
                    row[name] = json.loads(row[name])
        return rows

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return next(iter(rows[0].values())) if rows else None

    def arrow(self, sql: str, *values: object) -> "pa.Table":
        return self._connection.sql(sql, params=values or None).to_arrow_table()

    def fetch(self, kind: type[Row], clause: str = "", *values: object) -> Listing[Row]:
        """The records that `clause` (`where ... order by ... limit ...`) selects."""
        rows = self.rows(f"select * from {kind.TABLE} {clause}", *values)
        return Listing(kind(**row) for row in rows)

    def first(self, kind: type[Row], clause: str, *values: object) -> Row | None:
        found = self.fetch(kind, f"{clause} limit 1", *values)
        return found[0] if found else None

    def find(self, kind: type[Row], prefix: str, noun: str) -> Row:
        """The one record whose id is, or starts with, `prefix`."""
        if exact := self.first(kind, "where id = ?", prefix):
            return exact
        found = self.fetch(kind, "where starts_with(id, ?) limit 2", prefix) if prefix else []
        if not found:
            raise NotFoundError(f"No {noun} has the id {prefix!r}.")
        if len(found) > 1:
            raise InvalidError(f"More than one {noun} starts with {prefix!r}. Give more of the id.")
        return found[0]

    def insert(self, *records: Record) -> None:
        """Add records, all of one kind."""
        for start in range(0, len(records), _ROWS_PER_INSERT):
            batch = [vars(record) for record in records[start : start + _ROWS_PER_INSERT]]
            columns = ", ".join(f'"{name}"' for name in batch[0])
            slots = ", ".join([f"({', '.join('?' * len(batch[0]))})"] * len(batch))
            self.execute(
                f"insert into {records[0].TABLE} ({columns}) values {slots}",
                *(value for row in batch for value in _encoded(row.values())),
            )

    def update(self, record: Row, **changes: Any) -> Row:
        """Change some fields of a stored record, and return it as it now is."""
        if changes:
            assignments = ", ".join(f'"{name}" = ?' for name in changes)
            where, identity = _identify(record)
            sql = f"update {record.TABLE} set {assignments} {where}"
            self.execute(sql, *_encoded(changes.values()), *identity)
        return replace(record, **changes)  # type: ignore[type-var]

    def put(self, record: Record) -> None:
        """Add a record, replacing the one with the same identity."""
        self.delete(record)
        self.insert(record)

    def delete(self, record: Record) -> None:
        where, identity = _identify(record)
        self.execute(f"delete from {record.TABLE} {where}", *identity)


def _identify(record: Record) -> tuple[str, list[Any]]:
    where = " and ".join(f'"{name}" = ?' for name in record.IDENTITY)
    return f"where {where}", [getattr(record, name) for name in record.IDENTITY]


def _encoded(values: Iterable[Any]) -> list[Any]:
    # A lone surrogate cannot be stored, and would fail the whole commit.
    return [
        to_json(v).encode(errors="replace").decode() if isinstance(v, list | tuple | dict) else v
        for v in values
    ]
