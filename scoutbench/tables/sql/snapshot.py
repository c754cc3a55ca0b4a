"""The tables as one reader sees them: up to its clock, with its late rows and its overlay."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from scoutbench.errors import InvalidError, NotFoundError, QueryError, suggest
from scoutbench.tables.catalog import ARRIVED_COLUMN, EVENT_COLUMNS, Catalog, DataFile, Table
from scoutbench.tables.instants import micros, moment
from scoutbench.tables.overlay import Plant
from scoutbench.tables.sql.engine import Engine
from scoutbench.tables.sql.memo import Memo
from scoutbench.tables.sql.parts import Part, file_parts
from scoutbench.tables.sql.quoting import literal, quote_name

_NO_EVENTS = Table(
    name="events",
    time="timestamp",
    columns=dict.fromkeys(EVENT_COLUMNS, "VARCHAR")
    | {"timestamp": "TIMESTAMP WITH TIME ZONE", "properties": "JSON"},
)

REMOTE_LATENESS = timedelta(days=30)
"""How far back a server is searched for late rows, so that the cost does not follow its history."""

_ARRIVALS = f"[epoch_us(min({ARRIVED_COLUMN})), epoch_us(max({ARRIVED_COLUMN}))]"
_CAST_REMOTELY = ("VARCHAR", "TIMESTAMP WITH TIME ZONE", "DATE")

# Files never change, so what was learnt about one holds for every reader.
_FILE_FACTS: Memo[Any] = Memo(100_000)


def file_key(file: DataFile) -> tuple[str, int, int]:
    """A file read in place keeps its path when it is rewritten, but not its load."""
    return file.path, file.load, file.rows


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    catalog: Catalog
    now: datetime
    zone: str
    since: datetime | None = None
    own_since: bool = False
    """The caller chose `since`, so it is a plain time and no row is late."""
    seen_load: int | None = None
    overlay: tuple[Plant, ...] = ()
    _late: dict[str, datetime | None] = field(default_factory=dict, init=False)

    @cached_property
    def tables(self) -> dict[str, Table]:
        tables = {"events": _NO_EVENTS, **self.catalog.tables}
        for plant in self.overlay:
            table = tables.get(plant.table)
            if table is None or table.time is None or is_remote(table):
                raise InvalidError(
                    f"Nothing can be planted in {plant.table!r}: that needs a local table with a "
                    f"time column.{suggest(plant.table, tables) if table is None else ''}"
                )
            properties = table.properties | plant.property_types(table)
            tables[plant.table] = replace(table, properties=properties)
        return tables

    @cached_property
    def folders(self) -> tuple[str, ...]:
        """Where the data files are."""
        folders = ({f.path.rpartition(os.sep)[0] for f in t.files} for t in self.tables.values())
        return tuple(sorted({os.path.commonpath(list(some)) + os.sep for some in folders if some}))

    def table(self, name: str) -> Table:
        for table in self.tables.values():
            if table.name.lower() == name.lower():
                return table
        raise NotFoundError(f"There is no table named {name!r}.{suggest(name, self.tables)}")

    def plants(self, table: Table) -> list[Plant]:
        return [plant for plant in self.overlay if plant.table == table.name]

    def files(
        self, table: Table, lower: datetime | None = None, upper: datetime | None = None
    ) -> list[DataFile]:
        """Those that may hold a visible row from `lower` to `upper`, inclusive."""
        return [
            file
            for file in table.files
            if not (file.first and (file.first >= self.now or (upper and file.first > upper)))
            and not (file.last and lower and file.last < lower)
        ]

    def parts(self, table: Table, files: list[DataFile], keys: Iterable[str] = ()) -> list[Part]:
        """Where to read `files` from. There is always a part, so that a query binds."""
        if not table.home:
            nothing = Part(table=table, source="(select 1 where false)", columns={})
            return file_parts(table, files, keys) or [nothing]
        relation = ".".join(map(quote_name, table.home["relation"].split(".")))
        if not is_remote(table):
            source = f"{self._alias(table)}.{relation}"
            return [Part(table=table, source=source, columns=dict.fromkeys(table.columns, ""))]
        # Casts bring enums, UUIDs and zones to our types. On numbers they would only hide an index.
        columns = {n: "" if t in _CAST_REMOTELY else t for n, t in table.columns.items()}
        arrival = table.home.get("arrived") or ARRIVED_COLUMN
        return [Part(table=table, source=relation, columns=columns, arrival=arrival, remote=True)]

    def engine(self, tables: Sequence[Table] = (), **limits: Any) -> Engine:
        """What can run a query on all of `tables`."""
        homes = [table.home for table in tables if table.home and is_remote(table)]
        if not homes:
            databases = {self._alias(table): table.home["path"] for table in tables if table.home}
            return Engine(zone=self.zone, databases=databases, **limits)
        if len(homes) < len(tables) or len({(h["url"], h.get("user")) for h in homes}) > 1:
            names = ", ".join(sorted({table.name for table in tables}))
            raise QueryError(
                f"{names} are not all on one ClickHouse server, so no query can read them "
                "together. Query each, and join the frames."
            )
        from scoutbench.tables.sql.clickhouse import ClickHouse

        return ClickHouse(zone=self.zone, home=homes[0], **limits)

    def visible(self, part: Part) -> list[str]:
        """The conditions that a row meets when it may be seen."""
        if part.table.time is None:
            return []
        times = dict.fromkeys((part.clock, part.arrived))
        return [f"{time} < {literal(self.now)}" for time in times]

    def lags(self, table: Table, start: datetime, end: datetime) -> np.ndarray:
        """Of the rows between two times that had arrived by `end`: minutes late, and how many."""
        files = [f for f in self.files(table, start, end) if ARRIVED_COLUMN in f.columns]
        if not (files or _arrives_remotely(table)):
            return np.zeros((2, 0))
        lags = " union all ".join(
            part.select(
                [f"ceil((epoch_us({part.arrived}) - epoch_us({part.clock})) / 6e7) as lag"],
                [
                    f"{part.clock} between {literal(start)} and {literal(end)}",
                    f"{part.arrived} < {literal(end)}",
                ],
            )
            for part in self.parts(table, files)
        )
        sql = f"select greatest(lag, 0), count(*) from ({lags}) group by 1 order by 1"
        counts: np.ndarray = _FILE_FACTS.get(
            (*map(file_key, files), (table.home or {}).get("url"), sql),
            lambda: np.array([c.to_numpy() for c in self.engine([table]).run(sql).columns]),
        )
        return counts

    def is_late(self, part: Part) -> str:
        """The condition for a row from before `since` that the run at `since` could not see."""
        if self.late(part.table) is None:
            return "false"
        return f"coalesce({self._unseen(part)}, false)"

    def late(self, table: Table) -> datetime | None:
        """The time of the earliest late row."""
        if self.since is None or self.own_since or table.time is None:
            return None
        if table.name not in self._late:
            earliest, files = None, self._late_files(table, self.since)
            if files or _arrives_remotely(table):
                times = " union all ".join(
                    part.select(
                        [f"{part.clock} as time"], [*self.visible(part), self._unseen(part)]
                    )
                    for part in self.parts(table, files)
                )
                earliest = self.value(f"select epoch_us(min(time)) from ({times})", table)
            self._late[table.name] = None if earliest is None else moment(earliest)
        return self._late[table.name]

    def _late_files(self, table: Table, since: datetime) -> list[DataFile]:
        files = [f for f in table.files if f.first is None or f.first < since]
        timed = [file for file in files if ARRIVED_COLUMN in file.columns]
        spans = zip(timed, self.per_file(table, timed, lambda _: _ARRIVALS), strict=True)
        start, end = micros(since), micros(self.now)
        arriving = {f.path for f, (first, last) in spans if first and first < end and last >= start}
        return [file for file in files if file.path in arriving or self._is_unseen(file)]

    def _is_unseen(self, file: DataFile) -> bool:
        return self.seen_load is not None and file.load > self.seen_load

    def per_file(
        self, table: Table, files: list[DataFile], aggregate: Callable[[Part], str]
    ) -> list[Any]:
        """An aggregate over all the rows of each file, computed once in a process."""

        def fact(file: DataFile) -> Any:
            [part] = file_parts(table, [file])
            sql = part.select([aggregate(part)])
            return _FILE_FACTS.get((file_key(file), self.zone, sql), lambda: self.value(sql))

        return [fact(file) for file in files]

    def value(self, sql: str, *tables: Table) -> Any:
        """The one value of one of our own queries. Arrow would import pandas to give a time."""
        return self.engine(tables).run(sql).column(0)[0].as_py()

    def _unseen(self, part: Part) -> str:
        since = self.since or self.now
        reasons = ["false"]
        if part.arrival in part.columns:
            reasons.append(f"stored.{quote_name(part.arrival)} >= {literal(since)}")
        if any(map(self._is_unseen, part.table.files)):
            reasons.append(f"{part.loaded} > {self.seen_load}")
        conditions = [f"{part.clock} < {literal(since)}", f"({' or '.join(reasons)})"]
        if is_remote(part.table):
            conditions.append(f"{part.clock} >= {literal(since - REMOTE_LATENESS)}")
        return f"({' and '.join(conditions)})"

    def _alias(self, table: Table) -> str:
        paths = [other.home.get("path") for other in self.tables.values() if other.home]
        return f"__sb_home{paths.index((table.home or {})['path'])}"


def is_remote(table: Table) -> bool:
    return table.home is not None and table.home["kind"] == "clickhouse"


def _arrives_remotely(table: Table) -> bool:
    return is_remote(table) and bool((table.home or {}).get("arrived"))
