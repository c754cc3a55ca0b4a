"""Compaction and retention. Both write new files and retire the old, so no query is disturbed."""

from collections.abc import Sequence
from datetime import timedelta

from scoutbench.domain.clock import Clock
from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.stored import by_fields, rewrite
from scoutbench.tables.loading.writer import Writer
from scoutbench.tables.retention import retention_cutoffs
from scoutbench.tables.sql.quoting import literal, quote_name
from scoutbench.workspace import Workspace

SMALL_ROWS = 500_000
SMALL_FILES = 12
"""A load compacts its table once this many small files could be one."""
GRACE = timedelta(days=1)
"""How long a retired file stays, for a query or a backtest that began before it was retired."""


def compact(
    writer: Writer, table: StoredTable, files: Sequence[StoredFile], at_least: int = SMALL_FILES
) -> int:
    """Merge small files, and say how many were merged."""
    small = (file for file in files if file.rows < SMALL_ROWS)
    merged = [file for group in by_fields(small) if len(group) >= at_least for file in group]
    if merged:
        with writer.commit(rewrite(writer, table, merged), merged):
            pass
    return len(merged)


def expire(writer: Writer, table: StoredTable, files: Sequence[StoredFile]) -> int:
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
