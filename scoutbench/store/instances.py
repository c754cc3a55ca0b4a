"""The DuckDB instances that stores work on."""

import weakref
from functools import cache

import duckdb
from duckdb import DuckDBPyConnection

from scoutbench.domain.records import new_id
from scoutbench.store.db import Db
from scoutbench.store.migrate import migrate

# On a private ledger's few rows, planning is most of a statement's cost. These keep it from
# growing with them.
_WORTHWHILE = ("filter_pushdown", "unused_columns", "limit_pushdown", "top_n")


def connect() -> DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    connection.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false").fetchall()
    # Searching for the best order of joins takes far longer than these small joins do.
    connection.execute("set disabled_optimizers = 'join_order'").fetchall()
    return connection


def empty_ledger(owner: object) -> DuckDBPyConnection:
    """A connection to a new database in memory, which lasts as long as `owner`."""
    connection, name = _blank().cursor(), f"ledger_{new_id()}"
    connection.execute(
        f"set enable_progress_bar = false; attach ':memory:' as {name};"
        f"copy from database memory to {name} (schema); use {name}"
    ).fetchall()
    weakref.finalize(owner, Db(connection).execute, f"use memory; detach {name}").atexit = False
    return connection


@cache
def _blank() -> DuckDBPyConnection:
    """Copying its tables costs a tenth of starting an instance, and a trial needs hundreds."""
    db = Db(connection := connect())
    migrate(db, empty=True)
    others = "select string_agg(name, ',') from duckdb_optimizers() where name not in ?"
    db.execute("set disabled_optimizers = ?", db.value(others, list(_WORTHWHILE)))
    return connection
