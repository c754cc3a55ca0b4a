"""Reading the workspace's tables as of its clock."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scoutbench.domain.clock import TimeLike
from scoutbench.ledger.objects import full_catalog, saved_objects
from scoutbench.ledger.view import LedgerView
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader
    from scoutbench.tables.series.grid import Series


@dataclass(frozen=True)
class Data:
    workspace: Workspace

    def reader(self, now: TimeLike | None = None) -> "Reader":
        """The tables and state as of `now`. It keeps the list of files that it was made with."""
        from scoutbench.tables.reader import Reader

        moment = self.workspace.now() if now is None else self.workspace.time(now)
        with self.workspace.store.read() as db:
            catalog = full_catalog(db, self.workspace.data)
        state = LedgerView(self.workspace.store, moment).table
        return Reader(catalog, now=moment, zone=self.workspace.zone, state=state)

    def series(self, *arguments: Any, now: TimeLike | None = None, **options: Any) -> "Series":
        """Outside a run a stale table blocks nothing: its series ends with its rows."""
        return self.reader(now).series(*arguments, **{"fresh": False, **options})

    def observed(self, query: str) -> AbstractContextManager[None]:
        """Wraps a query that a person runs, for distillation. A run writes no state itself."""
        if "distill" not in self.workspace.settings.sections:
            return nullcontext()
        from scoutbench.distill import observed_query
        from scoutbench.running.session import RunSession

        return nullcontext() if RunSession.active else observed_query(self.workspace, query)

    def names(self, kind: str) -> set[str]:
        """The names of the saved objects of one kind."""
        with self.workspace.store.read() as db:
            return {saved.name for saved in saved_objects(db, kind)}
