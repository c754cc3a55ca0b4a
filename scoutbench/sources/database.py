"""PostgreSQL, or any database with an ADBC driver, copied by a cursor column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from scoutbench.domain.clock import Clock, parse_duration, parse_zone
from scoutbench.errors import InvalidError, ScoutbenchError, import_extra, suggest
from scoutbench.settings import secret
from scoutbench.sources.base import Loading, Pull, Step
from scoutbench.tables.sql.quoting import quote_name

CONNECT_SECONDS = 15
_USUAL_OVERLAP = "1h"
_USUAL_OVERLAP_IDS = 1000


@dataclass(frozen=True, kw_only=True)
class Database(Loading):
    uri_env: str
    driver: str | None = None
    """For kind `adbc`: a Python package such as adbc_driver_sqlite, or a driver's name or path."""
    relation: str | None = None
    query: str | None = None
    cursor: str | None = None
    """A column that rises as rows are added or changed. Without one, every sync reads all rows."""
    overlap: int | str | None = None
    """How far behind the cursor a sync starts, for rows that were committed late."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.relation and self.query:
            raise ValueError("give relation or query, not both")
        if self.kind == "adbc" and not self.driver:
            raise ValueError("name the driver, such as adbc_driver_sqlite")

    def sync(self, pull: Pull) -> Iterator[Step]:
        path = pull.folder / "rows.parquet"
        greatest = self._fetch(self._select(pull), path)
        try:
            loaded = self.load(pull, path, update=self.id is not None)
        except InvalidError as error:
            raise InvalidError(str(error).replace(str(path), self.relation or "query")) from None
        position = pull.position if greatest is None else {"cursor": self._position(pull, greatest)}
        yield Step(position, loaded.added, loaded.skipped)

    def _select(self, pull: Pull) -> str:
        rows = self.relation or quote_name(pull.table)
        if self.query:
            rows = f"({self.query.strip().rstrip(';')}\n) as source"
        if not self.cursor or (reached := pull.position.get("cursor")) is None:
            return f"select * from {rows}"
        overlap = self.overlap
        if isinstance(reached, int) and not isinstance(overlap, str):
            start = str(reached - (_USUAL_OVERLAP_IDS if overlap is None else overlap))
        elif isinstance(reached, str) and not isinstance(overlap, int):
            moment = datetime.fromisoformat(reached) - parse_duration(overlap or _USUAL_OVERLAP)
            start = f"'{moment.isoformat(' ', 'seconds')}'"
        else:
            raise InvalidError("overlap is a duration for a cursor of times, else a number.")
        # Not every database takes double quotes for a name, so a plain one goes bare.
        cursor = self.cursor if re.fullmatch("[a-z_]+", self.cursor) else quote_name(self.cursor)
        return f"select * from {rows} where {cursor} >= {start} or {cursor} is null"

    def _fetch(self, select: str, path: Path) -> Any:
        """Stream the rows into a file, and give their greatest cursor."""
        uri = secret(self.uri_env)
        manager = import_extra("adbc_driver_manager.dbapi", "postgres")
        peaks = []
        try:
            with self._connect(manager, uri) as connection, connection.cursor() as statement:
                statement.execute(select)
                batches = statement.fetch_record_batch()
                names = batches.schema.names
                if self.cursor and self.cursor not in names:
                    hint = suggest(self.cursor, names)
                    raise InvalidError(f"The cursor {self.cursor!r} is not a column.{hint}")
                with pq.ParquetWriter(path, _plain(batches.schema.empty_table()).schema) as file:
                    for batch in map(_plain, batches):
                        file.write(batch)
                        peaks += [pc.max(batch[self.cursor]).as_py()] if self.cursor else []
        except (manager.Error, pa.ArrowException, OSError) as error:
            raise ScoutbenchError(f"The database failed: {_without(uri, str(error))}") from None
        return max((peak for peak in peaks if peak is not None), default=None)

    def _connect(self, manager: Any, uri: str) -> Any:
        if self.kind == "postgres":
            if "connect_timeout" not in uri:  # or a host that is down would hold up the tick
                joint = " " if "://" not in uri else "&" if "?" in uri else "?"
                uri += f"{joint}connect_timeout={CONNECT_SECONDS}"
            return import_extra("adbc_driver_postgresql.dbapi", "postgres").connect(uri)
        if self.driver and re.fullmatch(r"adbc_driver_\w+", self.driver) and find_spec(self.driver):
            return import_module(f"{self.driver}.dbapi").connect(uri)
        return manager.connect(driver=self.driver, uri=uri)

    def _position(self, pull: Pull, greatest: Any) -> int | str:
        if isinstance(greatest, int):
            return greatest
        try:
            moment = datetime.fromisoformat(str(greatest))
        except ValueError:
            raise InvalidError(
                f"The cursor {self.cursor} must hold times or whole numbers."
            ) from None
        # One row dated in the future must not make later syncs skip the rows before it.
        zone = parse_zone(self.timezone) if self.timezone else pull.workspace.zone
        now = Clock.wall() if moment.tzinfo else Clock.wall().astimezone(zone).replace(tzinfo=None)
        return min(moment, now).isoformat()


def _plain(rows: Any) -> Any:
    """PostgreSQL's driver gives `numeric` as text and `uuid` as bytes."""
    columns = []
    for field, column in zip(rows.schema, rows.columns, strict=True):
        typename = (field.metadata or {}).get(b"ADBC:postgresql:typname")
        if isinstance(field.type, pa.OpaqueType):
            storage = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
            column = storage.storage
        if typename == b"numeric":
            column = column.cast(pa.float64())
        elif typename == b"uuid":
            column = column.cast(pa.binary(16)).cast(pa.uuid())
        elif field.type == pa.month_day_nano_interval():
            column = pa.array([_seconds(span) for span in column.to_pylist()], pa.float64())
        columns.append(column)
    return pa.table(columns, names=rows.schema.names)


def _seconds(span: Any) -> float | None:
    if span is None:
        return None
    return float((30 * span.months + span.days) * 86400 + span.nanoseconds / 1e9)


def _without(uri: str, message: str) -> str:
    """A driver's message may quote the address, or just its password."""
    passwords = re.findall(r"://[^:/]*:(.+)@|password=([^&\s]+)", uri)
    for text in (uri, *(password for pair in passwords for password in pair if password)):
        message = message.replace(text, "***").replace(unquote(text), "***")
    return " ".join(message.split())
