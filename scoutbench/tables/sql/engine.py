"""The process's DuckDB instances, and running one statement on them within limits.

An instance holds no table, macro or variable, and each statement gets a connection of its own, so
readers share nothing but DuckDB's cache of Parquet footers.
"""

import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from scoutbench.errors import QueryError
from scoutbench.tables.sql.quoting import literal

GUARDED_SECONDS = 60.0
GUARDED_MEMORY = "2GB"
GUARDED_ROWS = 1_000_000
GUARDED_BYTES = 256 * 2**20

_BATCH_ROWS = 65_536


@lru_cache(maxsize=8)
def _instance(process: int, folders: tuple[str, ...] | None) -> duckdb.DuckDBPyConnection:
    return _connect(folders, {})


def _connect(
    folders: tuple[str, ...] | None, databases: Mapping[str, str]
) -> duckdb.DuckDBPyConnection:
    """An open instance, or with `folders` a locked one that can reach nothing else."""
    spill = str(Path(tempfile.gettempdir(), f"scoutbench-{os.urandom(6).hex()}"))
    settings = {
        "parquet_metadata_cache": "true",
        "enable_external_file_cache": "false",  # it would keep every file that was read in memory
        "Calendar": "'gregorian'",
        "temp_directory": literal(spill),
    }
    if folders is not None:
        settings |= {
            "temp_directory": "''",
            "memory_limit": literal(GUARDED_MEMORY),
            "allowed_directories": literal(folders),
            "allowed_configs": "['TimeZone']",
            "enable_external_access": "false",
            "lock_configuration": "true",
        }
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "python_enable_replacements": False}
    )
    statements = [
        *(f"attach {literal(path)} as {name} (read_only)" for name, path in databases.items()),
        *(f"set global {name} = {value}" for name, value in settings.items()),
    ]
    connection.execute("; ".join(statements)).fetchall()
    return connection


def parser() -> duckdb.DuckDBPyConnection:
    """A connection for work on SQL text that reads no data."""
    return _instance(os.getpid(), None).cursor()


@dataclass(frozen=True, kw_only=True)
class Engine:
    zone: str
    folders: tuple[str, ...] | None = None
    """The only folders that a guarded query may reach; None for a trusted one."""
    capped: bool = False
    """Whether a very large result is refused."""
    timeout: float | None = None
    databases: Mapping[str, str] = field(default_factory=dict)
    """DuckDB files to attach, by name. They get a private instance, so that none stays held."""

    def run(
        self,
        sql: str,
        params: Mapping[str, Any] | None = None,
        *,
        frames: Mapping[str, pa.Table] | None = None,
        limit: int | None = None,
    ) -> pa.Table:
        """The result, cut at `limit` rows. `frames` are tables that the statement may name."""
        with self._open() as connection:
            connection.execute(f"set TimeZone = {literal(self.zone)}").fetchall()
            for name, frame in (frames or {}).items():
                connection.register(name, frame)
            with _deadline(connection, self.timeout):
                result = connection.sql(sql, params=params or None)
                if limit is None and not self.capped:
                    return result.to_arrow_table()
                return self._read(result.to_arrow_reader(_BATCH_ROWS), limit)

    def _open(self) -> duckdb.DuckDBPyConnection:
        if self.databases:
            return _connect(self.folders, self.databases)
        return _instance(os.getpid(), self.folders).cursor()

    def _read(self, batches: pa.RecordBatchReader, limit: int | None) -> pa.Table:
        kept, rows, size = [], 0, 0
        for batch in batches:
            kept.append(batch if limit is None else batch.slice(0, limit - rows))
            rows, size = rows + kept[-1].num_rows, size + kept[-1].nbytes
            if self.capped and (rows > GUARDED_ROWS or size > GUARDED_BYTES):
                raise QueryError(
                    f"The result passes the limit of {GUARDED_ROWS:,} rows or "
                    f"{GUARDED_BYTES // 2**20} MiB. Aggregate it, or add a LIMIT."
                )
            if rows == limit:
                break
        return pa.Table.from_batches(kept, batches.schema)


@contextmanager
def _deadline(connection: duckdb.DuckDBPyConnection, seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    done, expired = threading.Event(), threading.Event()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):  # DuckDB forgets an interrupt that falls between its phases
            expired.set()
            connection.interrupt()
            wait = 0.02

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except (duckdb.Error, OSError):  # an error in mid-stream arrives through Arrow as an OSError
        if expired.is_set():
            raise QueryError(
                f"The query was stopped after {seconds:g} seconds. Narrow its time window."
            ) from None
        raise
    finally:
        done.set()
        watcher.join()
