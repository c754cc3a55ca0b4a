"""Lock, attach, one transaction, detach."""

import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from scoutbench.errors import BusyError, RefusedError, ScoutbenchError
from scoutbench.store.db import Db
from scoutbench.store.files import lack_of_room
from scoutbench.store.instances import connect, empty_ledger
from scoutbench.store.migrate import is_current, migrate

if TYPE_CHECKING:
    import pyarrow as pa

Rows = dict[str, "pa.Table"]

LOCK_WAIT_SECONDS = 60.0
FOREIGN_WAIT_SECONDS = 2.0

# A commit rewrites the last row group of each table it touched, so small groups and blocks keep
# its cost independent of how many runs are stored.
_LAYOUT = "row_group_size 2048, block_size 16384"


class Store:
    """The state in the file at `path`, or a private ledger in memory that starts as `rows`.

    A `transaction` or `read` opened inside a transaction on the same thread joins it.
    """

    def __init__(self, path: Path | None = None, rows: Rows | None = None) -> None:
        self.path = path
        self._rows = rows or {}
        self._threads = threading.RLock()
        self._open: Db | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the same file, or a copy of a private ledger."""
        opened = self.path is None and "_connection" in vars(self)
        return Store, (self.path, self.dump() if opened else self._rows)

    def transaction(self) -> AbstractContextManager[Db]:
        """Everything in the block commits together, or not at all. Run no user code in it."""
        return self._session(write=True)

    def read(self) -> AbstractContextManager[Db]:
        """A consistent view, which works beside other people's read-only connections."""
        return self._session(write=False)

    def rehearsal(self) -> AbstractContextManager[Db]:
        """A transaction that is always rolled back, to learn what a change would do."""
        return self._session(write=True, keep=False)

    def snapshot(self, target: Path) -> Path:
        """Copy the database to a new file that any DuckDB client may hold open."""
        if target.exists():
            raise RefusedError(f"{target} exists. Choose a new name for the snapshot.")
        assert self.path is not None
        target.parent.mkdir(parents=True, exist_ok=True)
        with self._threads, self._locked():
            shutil.copyfile(self.path, target)
            with suppress(FileNotFoundError):  # only a killed writer leaves a log behind
                shutil.copyfile(f"{self.path}.wal", f"{target}.wal")
        return target

    def dump(self, *names: str) -> Rows:
        """The rows of these tables, or of all, from which a private `Store` can start."""
        # Most tables are empty. The estimate says so, unless this thread may have rows pending.
        filled = "estimated_size > 0" if self._open is None else "true"
        with self.read() as db:
            listed = db.rows(
                "select table_name from duckdb_tables() "
                f"where database_name = current_database() and {filled}"
            )
            known = [row["table_name"] for row in listed if row["table_name"] != "migrations"]
            tables = {name: db.arrow(f'from "{name}"') for name in names or known}
        return {name: rows for name, rows in tables.items() if rows.num_rows}

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        if self.path is not None:
            return connect()
        connection = empty_ledger(self)
        for name, rows in self._rows.items():
            connection.from_arrow(rows).insert_into(name)
        return connection

    @contextmanager
    def _session(self, *, write: bool, keep: bool = True) -> Iterator[Db]:
        with self._threads, ExitStack() as stack:
            if self._open is not None:
                assert keep, "a rehearsal cannot join a transaction that will commit"
                yield self._open
                return
            db = Db(self._connection)
            if self.path is not None:
                stack.enter_context(self._locked())
                stack.callback(_detach, db)
                self._attach(db, write=write or not self.path.exists())
                if not is_current(db):
                    db.execute("use memory; detach state")
                    self._attach(db, write=True)
                    migrate(db)
            db.execute("begin")
            self._open = db
            try:
                yield db
                self._end(db, "commit" if keep else "rollback")
            except BaseException:
                with suppress(duckdb.Error):  # a failed commit has rolled back already
                    db.execute("rollback")
                raise
            finally:
                self._open = None

    def _end(self, db: Db, statement: str) -> None:
        try:
            db.execute(statement)
        except (duckdb.TransactionException, duckdb.IOException) as error:
            if self.path and (advice := lack_of_room(error, self.path.parent)):
                raise BusyError(advice) from error
            raise ScoutbenchError(f"Nothing was saved to {self.path}: {error}") from error

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = FileLock(f"{self.path}.lock")
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS, poll_interval=0.003)
        except Timeout:
            raise BusyError(
                f"Another scoutbench process has held {self.path} for {LOCK_WAIT_SECONDS:.0f} "
                "seconds. Stop it, or try again."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _attach(self, db: Db, *, write: bool) -> None:
        path = str(self.path).replace("'", "''")
        statement = f"attach '{path}' as state ({_LAYOUT if write else 'read_only'}); use state"
        give_up = time.monotonic() + FOREIGN_WAIT_SECONDS
        while True:
            try:
                return db.execute(statement)
            except duckdb.Error as error:
                if not re.search(r"Conflicting lock|file handle conflict|already open", str(error)):
                    raise ScoutbenchError(f"Cannot open {self.path}: {error}") from error
                if time.monotonic() > give_up:
                    holder = re.search(r"held in (.*?\(PID \d+\))", str(error))
                    raise BusyError(
                        f"{self.path} is open in {holder[1] if holder else 'another connection'}. "
                        "Close that connection. To browse with your own DuckDB client, use the "
                        "copy that `scoutbench snapshot` makes."
                    ) from None
                time.sleep(0.05)


def _detach(db: Db) -> None:
    # It detaches even if its checkpoint fails. The log then keeps every commit for the next writer.
    with suppress(duckdb.IOException):
        db.execute("use memory; detach database if exists state")
