"""Follow-up checks, as people attach and cancel them."""

from dataclasses import dataclass
from typing import Any

from scoutbench.domain.checks import OPEN_CHECK, Check
from scoutbench.domain.records import Listing
from scoutbench.domain.reports import Report
from scoutbench.errors import RefusedError
from scoutbench.ledger.checks import add_check
from scoutbench.ledger.claims import checked_claim
from scoutbench.ledger.scouts import get_config
from scoutbench.ledger.timeline import add_event
from scoutbench.services.data import Data
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Checks:
    workspace: Workspace

    def add(self, report_id: str, claim: str, **how: Any) -> Check:
        """Attach a claim that should hold once the report is resolved."""
        data = Data(self.workspace)
        checked = checked_claim({"claim": claim, **how}, data.reader(), data.names)
        with self.workspace.store.transaction() as db:
            report = db.find(Report, report_id, "report")
            if checked.kind == "agent":
                get_config(db, report.scout)
            return add_check(db, report, checked, self.workspace.author())

    def list(self, report_id: str | None = None) -> Listing[Check]:
        with self.workspace.store.read() as db:
            whole = db.find(Report, report_id, "report").id if report_id else None
            clause = "where coalesce(report_id = ?, true) order by created_at desc, id"
            return db.fetch(Check, clause, whole)

    def cancel(self, check_id: str) -> Check:
        with self.workspace.store.transaction() as db:
            check = db.find(Check, check_id, "check")
            if check.status not in OPEN_CHECK:
                raise RefusedError(f"Check {check.id} has already ended as {check.status}.")
            text = f"{check.claim}: cancelled."
            add_event(db, check.report_id, "check", text, self.workspace.author())
            return db.update(check, status="cancelled", due_at=None)
