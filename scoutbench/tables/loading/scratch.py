"""A private DuckDB instance and a folder for the intermediate files of one load."""

import glob
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from scoutbench.tables.sql.quoting import literal

MEMORY = "2.5GB"
"""Past this, sorts and joins spill into the folder."""
PARQUET_OPTIONS = (
    "format parquet, compression snappy, dictionary_size_limit 4096, write_bloom_filter false"
)


class Scratch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
                "memory_limit": MEMORY,
                "temp_directory": str(folder / "spill"),
            }
        )
        self.run(
            "set enable_external_file_cache = false; set Calendar = 'gregorian'; "
            "set TimeZone = 'UTC'; set enable_progress_bar = true; "
            "set enable_progress_bar_print = false; set progress_bar_time = 0"
        )
        self._numbers = itertools.count()

    def close(self) -> None:
        self.connection.close()

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            return self.connection.execute(sql).fetchall()
        except RuntimeError as error:  # how DuckDB reports Ctrl-C
            if "interrupted" not in str(error):
                raise
            self.connection.interrupt()
            raise KeyboardInterrupt from None

    def value(self, sql: str) -> Any:
        return self.run(sql)[0][0]

    def columns(self, query: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.run(f"describe {query}")}

    def name(self) -> str:
        return f"scratch_{next(self._numbers)}"

    def path(self, suffix: str = "") -> Path:
        return self.folder / f"{self.name()}{suffix}"

    def stage(self, query: str) -> Path:
        """Keep a result, in its order, so that what it costs is paid once."""
        path = self.path(".parquet")
        self.run(f"copy ({query}) to {literal(str(path))} ({PARQUET_OPTIONS})")
        return path

    @contextmanager
    def watched(self, report: Callable[[float], None]) -> Iterator[None]:
        """Report the share done of the statement that runs inside the block."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.2):
                report(max(self.connection.query_progress(), 0) / 100)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()


def path_literal(path: Path) -> str:
    """DuckDB takes any path that it reads as a glob."""
    return literal(glob.escape(str(path)))


def parquet(*paths: Path, partitioned: bool = False) -> str:
    """A relation over files with one schema. `name=value` folders may give further columns."""
    files = ", ".join(map(path_literal, paths))
    return f"read_parquet([{files}]{'' if partitioned else ', hive_partitioning = false'})"


def union(queries: Iterable[str]) -> str:
    return " union all by name ".join(f"({query})" for query in queries)
