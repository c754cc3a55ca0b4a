"""What a run reads on demand: the ledger as of its `now`."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from scoutbench.domain.checks import Check
from scoutbench.domain.objects import Saved
from scoutbench.domain.records import Listing
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import RunResult
from scoutbench.domain.state import STATE_TABLES
from scoutbench.ledger.objects import saved_objects
from scoutbench.ledger.search import ReportFilter
from scoutbench.store import Store

if TYPE_CHECKING:
    import pyarrow as pa

Question = tuple[str, tuple[Any, ...]]


@dataclass(frozen=True)
class LedgerView:
    """Answers in the caller's process, so that a notebook never opens the database."""

    store: Store
    now: datetime

    def answer(self, question: Question) -> Any:
        method, arguments = question
        return getattr(self, method)(*arguments)

    def table(self, name: str) -> "pa.Table":
        born = STATE_TABLES[name]
        known = f'"{born}" <= $1' if born else "$1 is not null"
        if name in ("memory", "notes"):
            known += " and coalesce(expires_at > $1, true)"
        with self.store.read() as db:
            return db.arrow(f"select * from {name} where {known}", self.now)

    def runs(self, scout: str | None, limit: int) -> Listing[RunResult]:
        with self.store.read() as db:
            clause = 'where "now" <= $1 and coalesce(scout = $2, true) order by "now" desc limit $3'
            return db.fetch(RunResult, clause, self.now, scout, limit)

    def reports(self, wanted: ReportFilter) -> Listing[Report]:
        with self.store.read() as db:
            return wanted.fetch(db, self.now, filed_by=self.now)

    def report(self, report_id: str) -> Report:
        with self.store.read() as db:
            return db.find(Report, report_id, "report")

    def checks(self, report_id: str) -> Listing[Check]:
        with self.store.read() as db:
            return db.fetch(Check, "where report_id = ? order by created_at, id", report_id)

    def objects(self, kind: str) -> Listing[Saved]:
        with self.store.read() as db:
            return saved_objects(db, kind)
