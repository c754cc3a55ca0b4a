"""What the state records about tables, and the catalog that is read from it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from scoutbench.domain.records import Json, Record
from scoutbench.store import Db
from scoutbench.tables.catalog import Catalog, DataFile, Table

RECENT_LOADS = 12


@dataclass(frozen=True, kw_only=True)
class StoredTable(Record):
    TABLE = "data_tables"
    IDENTITY = ("name",)

    name: str
    time: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    properties: dict[str, str] = field(default_factory=dict)
    mapping: Json = field(default_factory=dict)
    """The options of earlier loads, which later ones need not repeat."""
    has_arrival: bool = False
    updated: bool = False
    home: Json | None = None
    source: str | None = None
    """The source that it is read from in place. Nothing can be loaded into such a table."""


@dataclass(frozen=True, kw_only=True)
class StoredFile(Record):
    TABLE = "data_files"
    IDENTITY = ("table_name", "path")

    path: str
    """Relative to the data folder; absolute for a file that is read in place."""
    table_name: str
    rows: int
    bytes: int
    first: datetime | None
    last: datetime | None
    load: int
    columns: dict[str, str]
    promoted: dict[str, str] = field(default_factory=dict)
    fields: list[str] = field(default_factory=list)
    """The columns of the input that its rows came from. Only these tell its rows from others."""
    constants: dict[str, str | None] = field(default_factory=dict)
    stamp: str | None = None
    """For a file read in place: its size and time of change when it was listed."""
    retired_at: datetime | None = None
    """When it left the table. It stays on disk a while, for queries that are still running."""


@dataclass(frozen=True, kw_only=True)
class Load(Record):
    TABLE = "loads"

    number: int
    id: str
    table_name: str
    created_at: datetime
    added: int
    skipped: int


@dataclass(frozen=True, kw_only=True)
class SourceState(Record):
    TABLE = "source_states"
    IDENTITY = ("name",)

    name: str
    table_name: str
    settings: str = ""
    """A digest of the settings that `position` was reached under."""
    stale_seconds: float | None = None
    seen: str = ""
    """A digest of its settings and its folder at `tried_at`. A change makes it due."""
    tried_at: datetime | None = None
    next_at: datetime | None = None
    synced_at: datetime | None = None
    error: str | None = None
    position: Json = field(default_factory=dict)
    """Where the next sync starts."""


def read_catalog(db: Db, data_dir: Path) -> Catalog:
    files = defaultdict(list)
    for file in db.fetch(StoredFile, "where retired_at is null order by first, load, path"):
        files[file.table_name].append(file)
    # Of a table's sources, the one that is first to lag decides.
    lagging = (
        "where stale_seconds + epoch(synced_at) > 0 order by epoch(synced_at) + stale_seconds desc"
    )
    sources = {state.table_name.lower(): state for state in db.fetch(SourceState, lagging)}
    recent = f"select table_name, max(created_at, {RECENT_LOADS}) as times from loads "
    loads = {r["table_name"]: r["times"] for r in db.rows(recent + "where added > 0 group by 1")}
    tables = {}
    for table in db.fetch(StoredTable, "order by name"):
        source = sources.get(table.name.lower())
        tables[table.name] = Table(
            name=table.name,
            time=table.time,
            columns=table.columns,
            files=tuple(data_file(file, table, data_dir) for file in files[table.name]),
            properties=table.properties,
            has_arrival=table.has_arrival,
            updated=table.updated,
            home=table.home,
            synced_at=source.synced_at if source else None,
            stale_after=timedelta(seconds=source.stale_seconds or 0) if source else None,
            loaded_at=tuple(sorted(loads.get(table.name, ()))),
        )
    views = db.rows("select name, body from objects where kind = 'view' order by name")
    return Catalog(
        tables=tables,
        views={view["name"]: view["body"]["sql"] for view in views},
        load=latest_load(db),
    )


def latest_load(db: Db) -> int:
    return int(db.value("select coalesce(max(number), 0) from loads"))


def live_files(db: Db, table: str) -> list[StoredFile]:
    clause = "where table_name = ? and retired_at is null order by first, load, path"
    return db.fetch(StoredFile, clause, table)


def data_file(file: StoredFile, table: StoredTable, data_dir: Path) -> DataFile:
    return DataFile(
        path=str(data_dir / file.path),
        rows=file.rows,
        first=file.first,
        last=file.last,
        load=file.load,
        columns=file.columns,
        # Once a key's type has widened, older files answer from their JSON.
        promoted={
            key: column
            for key, column in file.promoted.items()
            if file.columns[column] == table.properties.get(key)
        },
        constants=file.constants,
    )
