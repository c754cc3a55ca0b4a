"""Compaction and retention. Both write new files and retire the old, so no query is disturbed."""

from collections.abc import Sequence
from dataclasses import dataclass

from scoutbench.domain.clock import Clock
from scoutbench.domain.records import Listing
from scoutbench.errors import NotFoundError, suggest
from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.stored import by_fields, rewrite
from scoutbench.tables.loading.writer import Writer, writing
from scoutbench.tables.retention import GRACE, retention_cutoffs
from scoutbench.tables.sql.quoting import literal, quote_name
from scoutbench.workspace import Workspace

SMALL_ROWS = 500_000
SMALL_FILES = 12
"""A load compacts its table once this many small files could be one."""


@dataclass(frozen=True)
class Compacted:
    table: str
    files_before: int
    files_after: int
    expired_rows: int


def compact(
    writer: Writer, table: StoredTable, files: Sequence[StoredFile], at_least: int = SMALL_FILES
) -> None:
    """Merge the small files whose rows came from inputs with the same columns."""
    small = (file for file in files if file.rows < SMALL_ROWS)
    merged = [file for group in by_fields(small) if len(group) >= at_least for file in group]
    if merged:
        with writer.commit(rewrite(writer, table, merged), merged):
            pass


def _expire(writer: Writer, table: StoredTable, files: Sequence[StoredFile]) -> int:
    """Remove the rows that are past the table's retention, and say how many."""
    cutoff = retention_cutoffs(writer.workspace).get(table.name.lower())
    if not (table.time and cutoff):
        return 0
    old = [file for file in files if file.first and file.first < cutoff]
    partly = [file for file in old if file.last and file.last >= cutoff]
    kept = rewrite(writer, table, partly, f"{quote_name(table.time)} >= {literal(cutoff)}")
    with writer.commit(kept, old):
        return sum(file.rows for file in old) - sum(file.rows for file in kept)


def delete_retired(workspace: Workspace) -> None:
    with workspace.store.read() as db:
        gone = db.fetch(StoredFile, "where retired_at < ?", Clock.wall() - GRACE)
    if gone:
        for file in gone:
            (workspace.data / file.path).unlink(missing_ok=True)
        with workspace.store.transaction() as db:
            for file in gone:
                db.delete(file)


def maintain(workspace: Workspace, small_files: int = SMALL_FILES) -> Listing[Compacted]:
    """Apply retention to every loaded table, compact it, and delete what has had its grace."""
    results = Listing[Compacted]()
    with writing(workspace) as writer:
        with workspace.store.read() as db:
            tables = db.fetch(StoredTable, "where source is null order by name")
        for table in tables:
            _, before = writer.table(table.name)
            expired = _expire(writer, table, before)
            compact(writer, *writer.table(table.name), small_files)
            _, after = writer.table(table.name)
            results.append(Compacted(table.name, len(before), len(after), expired))
        delete_retired(workspace)
    return results


def drop_table(workspace: Workspace, name: str) -> int:
    with writing(workspace) as writer:
        table, files = writer.table(name)
        with writer.commit([], files) as db:
            if not table.columns:
                names = [stored.name for stored in db.fetch(StoredTable)]
                raise NotFoundError(f"There is no table named {name!r}.{suggest(name, names)}")
            db.delete(table)
            # So that its sources fill it again from their start.
            db.execute("delete from source_states where lower(table_name) = lower(?)", name)
    return sum(file.rows for file in files)
