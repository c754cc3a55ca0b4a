"""The one process at a time that changes tables: new files first, then one transaction.

Loads take turns so that their numbers rise in the order of their commits, which is what tells a
run the rows that it has not seen.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from scoutbench.domain.clock import Clock
from scoutbench.domain.records import new_id
from scoutbench.domain.state import STATE_TABLES
from scoutbench.errors import BusyError, InvalidError, RefusedError, ScoutbenchError
from scoutbench.store import Db, write_atomically
from scoutbench.store.files import lack_of_room
from scoutbench.tables.catalog import LOAD_COLUMN
from scoutbench.tables.listing import Load, StoredFile, StoredTable, latest_load, live_files
from scoutbench.tables.loading.scratch import PARQUET_OPTIONS, Scratch, parquet
from scoutbench.tables.sql.quoting import literal, quote_name
from scoutbench.workspace import Workspace

WAIT_SECONDS = 3600.0
_GROUPS_PER_FILE = 16
_TABLE_NAME = re.compile(r"[^\W\d_]\w{0,62}")


@dataclass
class Writer:
    workspace: Workspace
    scratch: Scratch
    _drafts: dict[str, Path] = field(default_factory=dict)

    def next_load(self) -> int:
        with self.workspace.store.read() as db:
            return latest_load(db) + 1

    def table(self, name: str) -> tuple[StoredTable, list[StoredFile]]:
        """The table and its files; an empty one if the name is free."""
        if not _TABLE_NAME.fullmatch(name):
            raise InvalidError(
                f"{name!r} cannot name a table. Use up to 63 letters, digits and underscores, "
                "starting with a letter."
            )
        with self.workspace.store.read() as db:
            if stored := db.first(StoredTable, "where lower(name) = lower(?)", name):
                return stored, live_files(db, stored.name)
            saved = "select kind from objects where kind in ('view', 'table') and lower(name) = ?"
            kind = db.value(saved, name.lower())
        if kind or name.lower() in STATE_TABLES:
            owner = f"a saved {kind}" if kind else "one of scoutbench's own tables"
            raise RefusedError(f"{name!r} is the name of {owner}. Choose another with --table.")
        return StoredTable(name="events" if name.lower() == "events" else name), []

    def location(self, file: StoredFile) -> Path:
        """Where a file can be read now, committed or not."""
        return self._drafts.get(file.path, self.workspace.data / file.path)

    def write(
        self,
        table: StoredTable,
        query: str,
        *,
        fields: Sequence[str],
        promoted: Mapping[str, str],
    ) -> list[StoredFile]:
        """Write rows that are in time order. They join the table only with `commit`."""
        folder = self.scratch.path()
        self.scratch.run(
            f"copy ({query}) to {literal(str(folder))} ({PARQUET_OPTIONS}, "
            f"row_groups_per_file {_GROUPS_PER_FILE}, preserve_order true)"
        )
        clock = quote_name(table.time) if table.time else "null"
        files = []
        for draft in sorted(folder.iterdir()):
            [(rows, first, last, load)] = self.scratch.run(
                f"select count(*), min({clock}), max({clock}), max({LOAD_COLUMN}) "
                f"from {parquet(draft)}"
            )
            if not rows:
                continue
            path = f"tables/{table.name}/{new_id()}.parquet"
            self._drafts[path] = draft
            files.append(
                StoredFile(
                    path=path,
                    table_name=table.name,
                    rows=rows,
                    bytes=draft.stat().st_size,
                    first=first,
                    last=last,
                    load=load,
                    columns=self.scratch.columns(f"from {parquet(draft)}"),
                    promoted=dict(promoted),
                    fields=sorted(fields),
                )
            )
        return files

    @contextmanager
    def commit(
        self, added: Sequence[StoredFile], retired: Sequence[StoredFile] = ()
    ) -> Iterator[Db]:
        """Swap files in one transaction, which the caller may add to."""
        drafts = {f.path: self._drafts.pop(f.path) for f in added if f.path in self._drafts}
        write_atomically(self.scratch.path(".placed"), "\n".join(drafts))
        for path, draft in drafts.items():
            target = self.workspace.data / path
            target.parent.mkdir(exist_ok=True)
            _flush(draft)
            draft.replace(target)
            _flush(target.parent)
        with self.workspace.store.transaction() as db:
            for file in retired:
                if Path(file.path).is_absolute():  # not ours to delete
                    db.delete(file)
                else:
                    db.update(file, retired_at=Clock.wall())
            db.insert(*added)
            yield db

    def log_load(self, db: Db, table: str, number: int, added: int, skipped: int = 0) -> None:
        now = self.workspace.now()
        db.insert(
            Load(
                number=number,
                id=new_id(),
                table_name=table,
                created_at=now,
                added=added,
                skipped=skipped,
            )
        )


@contextmanager
def writing(workspace: Workspace) -> Iterator[Writer]:
    folder = workspace.data / "tables" / ".work"
    with tables_locked(workspace), ExitStack() as stack:
        _tidy(workspace, folder)
        stack.callback(_tidy_quietly, workspace, folder)
        try:
            folder.mkdir()
            scratch = Scratch(folder)
            stack.callback(scratch.close)
            yield Writer(workspace, scratch)
        except (duckdb.Error, OSError) as error:
            raise _explained(error, workspace) from error


@contextmanager
def tables_locked(workspace: Workspace, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """While this is held, no other thread or process adds a data file or deletes one."""
    path = workspace.data / "tables" / ".lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise BusyError("Another load, sync or backup is running. Try again after it.") from None
    try:
        yield
    finally:
        lock.release()


def _explained(error: Exception, workspace: Workspace) -> ScoutbenchError:
    reason = lack_of_room(error, workspace.data) or str(error).partition("\n")[0]
    return ScoutbenchError(f"{reason.rstrip('.')}. The table is as it was.")


def _flush(path: Path) -> None:
    if os.name == "posix" or path.is_file():  # Windows cannot open a folder
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _tidy(workspace: Workspace, folder: Path) -> None:
    """Remove intermediate files, and those that were put in place but never committed."""
    placed = {path for note in folder.glob("*.placed") for path in note.read_text().splitlines()}
    for entry in folder.glob("*"):  # first, since a full disk may keep the state from opening
        if entry.suffix != ".placed":
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    if placed:
        with workspace.store.read() as db:
            placed -= {row["path"] for row in db.rows("select path from data_files")}
    for path in placed:
        (workspace.data / path).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


def _tidy_quietly(workspace: Workspace, folder: Path) -> None:
    with suppress(ScoutbenchError, OSError):  # the next writer tries again
        _tidy(workspace, folder)
