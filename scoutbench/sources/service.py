"""Which sources are due. An idle tick comes through here, so the syncing is imported late."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from scoutbench.domain.records import Json, Listing, stable_id
from scoutbench.errors import BusyError, NotFoundError, suggest
from scoutbench.settings import FILE_NAME
from scoutbench.tables.folders import stamps
from scoutbench.tables.listing import SourceState
from scoutbench.tables.retention import has_expired
from scoutbench.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Synced:
    source: str
    table: str
    added: int = 0
    skipped: int = 0
    error: str | None = None

    def __str__(self) -> str:
        counts = f"{self.added:,} added to {self.table}, {self.skipped:,} skipped."
        return f"{self.source}: {counts}" + (f" It failed: {self.error}" if self.error else "")


@dataclass(frozen=True, kw_only=True)
class SourceStatus:
    HEADLINE: ClassVar = ("name", "kind", "table", "status", "synced_at", "error")

    name: str
    kind: str
    table: str | None
    status: str
    """`new`, `ok`, `failing`, or `stale` once it has not synced for its `stale_after`."""
    synced_at: datetime | None
    error: str | None


@dataclass(frozen=True)
class Sources:
    workspace: Workspace

    def list(self) -> Listing[SourceStatus]:
        states = self._states()
        return Listing(self._status(name, states.get(name)) for name in self._entries)

    def sync(self, *names: str) -> Listing[Synced]:
        """Sync these sources now, or all of them. One that fails says so in its result."""
        for name in set(names) - set(self._entries):
            raise NotFoundError(
                f"{FILE_NAME} has no [sources.{name}].{suggest(name, self._entries)}"
            )
        return self._sync(names or list(self._entries), patient=True)

    def sync_due(self) -> Listing[Synced]:
        """Sync the sources that are due, and apply retention. A running load puts both off."""
        states = self._states()
        due = [name for name in self._entries if self._is_due(name, states.get(name))]
        if not (due or set(states) - set(self._entries) or has_expired(self.workspace)):
            return Listing()
        try:
            return self._sync(due, patient=False)
        except BusyError:
            return Listing()

    @property
    def _entries(self) -> dict[str, Json]:
        entries = self.workspace.settings.sections.get("sources", {})
        return {name: entry if isinstance(entry, dict) else {} for name, entry in entries.items()}

    def _states(self) -> dict[str, SourceState]:
        with self.workspace.store.read() as db:
            return {state.name: state for state in db.fetch(SourceState)}

    def _sync(self, names: Sequence[str], *, patient: bool) -> Listing[Synced]:
        from scoutbench.sources.syncing import sync_all

        return sync_all(self.workspace, self._entries, names, patient=patient)

    def _is_due(self, name: str, state: SourceState | None) -> bool:
        if not (state and state.tried_at and state.next_at):
            return True
        waiting = state.tried_at <= self.workspace.now() < state.next_at
        return not waiting or state.seen != fingerprint(self.workspace, self._entries[name])

    def _status(self, name: str, state: SourceState | None) -> SourceStatus:
        status = "new" if state is None else "failing" if state.error else "ok"
        if state and state.synced_at and state.stale_seconds:
            lag = self.workspace.now() - state.synced_at
            status = "stale" if lag.total_seconds() > state.stale_seconds else status
        return SourceStatus(
            name=name,
            kind=self._entries[name].get("kind", ""),
            table=state.table_name if state else None,
            status=status,
            synced_at=state.synced_at if state else None,
            error=state.error if state else None,
        )


def source_path(workspace: Workspace, path: str) -> Path:
    return (workspace.root / Path(path).expanduser()).resolve()


def fingerprint(workspace: Workspace, entry: Json) -> str:
    """Changes when a source's settings do, or the files in its folder."""
    folder = isinstance(entry.get("path"), str) and entry.get("kind") in ("drop", "parquet")
    return stable_id(entry, stamps(source_path(workspace, entry["path"])) if folder else None)
