"""Tables that are read where they are. A sync only lists their files and columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import duckdb

from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, NotFoundError, RefusedError, suggest
from scoutbench.sources.base import Pull, Source, Step
from scoutbench.sources.service import source_path
from scoutbench.tables.catalog import EVENT_COLUMNS
from scoutbench.tables.folders import stamps
from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.properties import merged_types, survey
from scoutbench.tables.loading.raw import find_column
from scoutbench.tables.loading.schema import widened
from scoutbench.tables.loading.scratch import Scratch, parquet
from scoutbench.tables.loading.values import TIMESTAMPTZ
from scoutbench.tables.loading.writer import Writer, writing
from scoutbench.tables.sql.quoting import literal, quote_name

_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")


@dataclass(frozen=True, kw_only=True)
class InPlace(Source):
    time: str | None = None

    def claim(self, writer: Writer, pull: Pull) -> tuple[StoredTable, list[StoredFile]]:
        stored, files = writer.table(pull.table)
        if stored.columns and stored.source != pull.name:
            raise RefusedError(
                f"The table {stored.name} exists already. Give this source another `table`."
            )
        return replace(stored, source=pull.name), files

    def clock(self, columns: dict[str, str], where: str) -> str | None:
        found = find_column(self.time or "timestamp", columns)
        if self.time and not found:
            raise InvalidError(f"{where} has no column {self.time!r}.{suggest(self.time, columns)}")
        if found and not columns[found].startswith(("TIMESTAMP", "DATE")):
            raise InvalidError(
                f"{where}: {found} is {columns[found]}, and a table read in place needs a "
                'timestamp or a date for its clock. A source of kind "drop" converts it.'
            )
        return found

    def described(self, table: StoredTable, columns: dict[str, str], where: str) -> StoredTable:
        if table.name == "events" and (lacking := [c for c in EVENT_COLUMNS if c not in columns]):
            raise InvalidError(
                f"{where} lacks {', '.join(lacking)}, which events has. Give this source another "
                "`table`, or copy its rows with another kind of source."
            )
        time = self.clock(columns, where)
        shown = columns | ({time: TIMESTAMPTZ} if time else {})
        if columns.get("properties") == "VARCHAR":
            shown["properties"] = "JSON"
        return replace(table, time=time, columns=shown)

    def register(self, pull: Pull, home: Json, columns: dict[str, str], where: str) -> Step:
        with writing(pull.workspace) as writer:
            table, files = self.claim(writer, pull)
            table = self.described(table, columns, where)
            with writer.commit([], files) as db:
                db.put(replace(table, home=home, has_arrival=bool(home.get("arrived"))))
        return Step({})


@dataclass(frozen=True, kw_only=True)
class DuckDBFile(InPlace):
    LIVE = True

    path: str
    relation: str | None = None

    def sync(self, pull: Pull) -> Iterator[Step]:
        path, relation = source_path(pull.workspace, self.path), self.relation or pull.table
        if not path.is_file():
            raise NotFoundError(f"{path}: not found.")
        name = ".".join(map(quote_name, relation.split(".")))
        with writing(pull.workspace) as writer:
            try:
                writer.scratch.run(f"attach {literal(str(path))} as home (read_only); use home")
                columns = writer.scratch.columns(f"from {name}")
            except duckdb.Error as error:
                reason = " ".join(str(error).splitlines()[:2])
                raise InvalidError(f"{relation} cannot be read from {path}: {reason}") from None
        home = {"kind": "duckdb", "path": str(path), "relation": relation}
        yield self.register(pull, home, columns, relation)


@dataclass(frozen=True, kw_only=True)
class ClickHouse(InPlace):
    LIVE = True

    url: str
    relation: str
    time: str = "timestamp"
    user: str | None = None
    password_env: str | None = None
    arrived: str | None = None

    def sync(self, pull: Pull) -> Iterator[Step]:
        from scoutbench.tables.sql.clickhouse import describe

        names = ("kind", "url", "relation", "time", "user", "password_env", "arrived")
        home = {name: value for name in names if (value := getattr(self, name))}
        yield self.register(pull, home, describe(home), self.relation)


@dataclass(frozen=True, kw_only=True)
class ParquetFolder(InPlace):
    path: str

    def sync(self, pull: Pull) -> Iterator[Step]:
        folder = source_path(pull.workspace, self.path)
        found = {
            str(folder / name): f"{stamp} {self.time}"
            for name, stamp in stamps(folder).items()
            if ".parquet" in Path(name).suffixes
        }
        if not found:
            raise NotFoundError(f"{folder} has no Parquet file.")
        with writing(pull.workspace) as writer:
            scratch, number = writer.scratch, writer.next_load()
            scratch.run(f"set TimeZone = {literal(pull.workspace.zone.key)}")
            table, files = self.claim(writer, pull)
            kept = [file for file in files if found.get(file.path) == file.stamp]
            listed = {file.path for file in kept}
            added, unread = [], []
            for path in (Path(path) for path in found if path not in listed):
                try:
                    file = self._listed(scratch, folder, path, table, number)
                    table = _with_properties(scratch, table, file)
                except duckdb.Error as error:  # it may still be being written
                    unread.append(f"{path} cannot be read: {str(error).splitlines()[0]}")
                else:
                    added.append(replace(file, stamp=found[file.path]))
            layouts = (f.columns | _constant_types(f.constants) for f in (*kept, *added))
            columns = {n: kind or "VARCHAR" for n, kind in widened(scratch, *layouts).items()}
            rows = sum(file.rows for file in added)
            if columns:
                table = self.described(table, columns, str(folder))
            with writer.commit(added, [file for file in files if file.path not in listed]) as db:
                if table.columns:
                    db.put(replace(table, home=None))
                if added:
                    writer.log_load(db, table.name, number, rows)
        yield Step({}, rows)
        if unread:
            raise InvalidError(unread[0])

    def _listed(
        self, scratch: Scratch, folder: Path, path: Path, table: StoredTable, number: int
    ) -> StoredFile:
        columns = scratch.columns(f"from {parquet(path)}")
        pairs = (part.partition("=") for part in path.parent.relative_to(folder).parts)
        constants = {
            name: None if value in _NULL_PARTITIONS else unquote(value)
            for name, equals, value in pairs
            if equals and name not in columns
        }
        time = self.clock(columns | _constant_types(constants), str(path))
        clock = quote_name(time) if time in columns and time else literal(constants.get(time or ""))
        [(rows, first, last)] = scratch.run(
            f"select count(*), min({clock})::timestamptz, max({clock})::timestamptz "
            f"from {parquet(path)}"
        )
        return StoredFile(
            path=str(path),
            table_name=table.name,
            rows=rows,
            bytes=path.stat().st_size,
            first=first,
            last=last,
            load=number,
            columns=columns,
            constants=constants,
        )


def _constant_types(constants: dict[str, str | None]) -> dict[str, str]:
    def kind(value: str) -> str:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return "DATE"
        return "BIGINT" if re.fullmatch(r"\d{1,4}|[1-9]\d{4,17}", value) else "VARCHAR"

    return {name: kind(value) for name, value in constants.items() if value is not None}


def _with_properties(scratch: Scratch, table: StoredTable, file: StoredFile) -> StoredTable:
    if file.columns.get("properties") not in ("VARCHAR", "JSON"):
        return table
    found = survey(scratch, parquet(Path(file.path)), "properties")
    return replace(table, properties=merged_types(table.properties, found.types))
