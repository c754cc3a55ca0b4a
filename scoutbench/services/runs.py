"""Past runs."""

from dataclasses import dataclass

from scoutbench.domain.config import PREFIX, short_name
from scoutbench.domain.effects import Output
from scoutbench.domain.records import Json, Listed, Listing
from scoutbench.domain.runs import STATUSES, QueryLog, RunResult
from scoutbench.domain.validation import one_of
from scoutbench.ledger.scouts import get_config
from scoutbench.workspace import Workspace

Queries = list[Json]


@dataclass(frozen=True)
class Runs(Listed[RunResult]):
    workspace: Workspace

    def list(
        self, *, scout: str | None = None, status: str | None = None, limit: int | None = 100
    ) -> Listing[RunResult]:
        """Newest first."""
        if status is not None:
            one_of(status, "status", STATUSES)
        short = short_name(scout) if scout else None
        clause = (
            "where coalesce(scout in ($1, $2 || $1), true) and coalesce(status = $3, true) "
            'order by "now" desc, rowid desc limit $4'
        )
        with self.workspace.store.read() as db:
            found = db.fetch(RunResult, clause, short, PREFIX, status, limit)
            if scout and not found:
                get_config(db, scout)
        return Listing(result.located(self.workspace.root) for result in found)

    def get(self, run_id: str) -> RunResult:
        with self.workspace.store.read() as db:
            return db.find(RunResult, run_id, "run").located(self.workspace.root)

    def records(self, scout: str, limit: int = 10_000) -> Listing[Output]:
        """A scout's structured records, newest first."""
        with self.workspace.store.read() as db:
            clause = "where scout = ? order by created_at desc, rowid desc limit ?"
            return db.fetch(Output, clause, get_config(db, scout).name, limit)

    def queries(self, run_id: str) -> Queries:
        """The SQL that a run sent, with timings and first rows."""
        with self.workspace.store.read() as db:
            log = db.first(QueryLog, "where run_id = ?", db.find(RunResult, run_id, "run").id)
        return log.queries if log else []
