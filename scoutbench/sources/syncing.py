"""Running syncs, and recording how each one went."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from scoutbench.domain.clock import parse_duration
from scoutbench.domain.records import Json, Listing, stable_id
from scoutbench.domain.validation import one_of, validated
from scoutbench.errors import ScoutbenchError
from scoutbench.settings import FILE_NAME
from scoutbench.sources.base import Pull, Source, ThrottledError
from scoutbench.sources.database import Database
from scoutbench.sources.drop import DropFolder
from scoutbench.sources.in_place import ClickHouse, DuckDBFile, ParquetFolder
from scoutbench.sources.posthog import PostHog
from scoutbench.sources.service import Synced, fingerprint
from scoutbench.tables.listing import SourceState, StoredTable
from scoutbench.tables.loading.upkeep import drop_table, maintain
from scoutbench.tables.loading.writer import WAIT_SECONDS, tables_locked
from scoutbench.tables.retention import has_expired
from scoutbench.workspace import Workspace

KINDS: dict[str, type[Source]] = {
    "adbc": Database,
    "clickhouse": ClickHouse,
    "drop": DropFolder,
    "duckdb": DuckDBFile,
    "parquet": ParquetFolder,
    "postgres": Database,
    "posthog": PostHog,
}
_PACING = ("every", "stale_after", "overlap")
"""Settings that may change without the source being read again from its start."""


def read_source(name: str, entry: Json) -> Source:
    where = f"{FILE_NAME} [sources.{name}]"
    return validated(KINDS[one_of(entry.get("kind"), f"{where}: kind", KINDS)], entry, where)


def sync_all(
    workspace: Workspace, entries: Mapping[str, Json], names: Sequence[str], *, patient: bool
) -> Listing[Synced]:
    with tables_locked(workspace, WAIT_SECONDS if patient else 0):
        states = _forget_removed(workspace, entries)
        results = Listing(
            _sync(
                workspace,
                entries[name],
                states.get(name) or SourceState(name=name, table_name=name),
            )
            for name in names
        )
        if has_expired(workspace):
            maintain(workspace)
    return results


def _forget_removed(workspace: Workspace, entries: Mapping[str, Json]) -> dict[str, SourceState]:
    """Rows that a removed source copied stay. A table that it read in place goes with it."""
    with workspace.store.transaction() as db:
        states = {state.name: state for state in db.fetch(SourceState)}
        for name in set(states) - set(entries):
            db.delete(states.pop(name))
        in_place = db.fetch(StoredTable, "where source is not null")
    for table in in_place:
        entry = entries.get(table.source or "")
        if entry is None or str(entry.get("table", table.source)).lower() != table.name.lower():
            drop_table(workspace, table.name)
    return states


def _sync(workspace: Workspace, entry: Json, state: SourceState) -> Synced:
    now, added, skipped, wait = workspace.now(), 0, 0, parse_duration(Source.every)
    state = replace(state, seen=fingerprint(workspace, entry), tried_at=now)
    folder = workspace.data / "tables" / ".pull"
    try:
        source = read_source(state.name, entry)
        wait, lag = parse_duration(source.every), source.allowed_lag
        settings = stable_id({key: value for key, value in entry.items() if key not in _PACING})
        state = replace(
            state,
            table_name=source.table or source.DEFAULT_TABLE or state.name,
            stale_seconds=lag / timedelta(seconds=1) if lag else None,
            settings=settings,
            position=state.position if settings == state.settings else {},
        )
        folder.mkdir(exist_ok=True)
        pull = Pull(
            workspace=workspace,
            name=state.name,
            table=state.table_name,
            position=state.position,
            folder=folder,
        )
        for step in source.sync(pull):
            added, skipped = added + step.added, skipped + step.skipped
            state = _saved(workspace, replace(state, position=step.position))
        state = replace(state, synced_at=now, error=None)
    except Exception as error:  # whatever a driver raises, the other sources must go on
        wait = error.wait if isinstance(error, ThrottledError) else wait
        state = replace(
            state, error=str(error) if isinstance(error, ScoutbenchError) else repr(error)
        )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    _saved(workspace, replace(state, next_at=now + wait))
    return Synced(
        source=state.name, table=state.table_name, added=added, skipped=skipped, error=state.error
    )


def _saved(workspace: Workspace, state: SourceState) -> SourceState:
    with workspace.store.transaction() as db:
        db.put(state)
    return state
