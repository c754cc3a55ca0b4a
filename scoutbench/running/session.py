"""What the engine calls inside the notebook's process, before the first cell and after the last."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

from scoutbench import journal
from scoutbench.domain.effects import Effects
from scoutbench.domain.reports import Finding
from scoutbench.domain.runs import Outcome
from scoutbench.errors import RefusedError, StaleError
from scoutbench.ledger.request import Request
from scoutbench.locating import NOW_VARIABLE
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.engine.wire import describe

if TYPE_CHECKING:
    from scoutbench.running.run import Run


@dataclass
class RunSession:
    request: Request
    secrets: list[str] = field(default_factory=list, repr=False)
    active: ClassVar["Run | None"] = None
    """The run that this process is executing."""

    def start(self, ask: Callable[[Any], Any]) -> None:
        from scoutbench.running.run import Run

        RunSession.active = run = Run(self.request, ask)
        # So that `sb.open()` and the command line, called from a cell, see nothing later either.
        os.environ[NOW_VARIABLE] = run.now.isoformat()
        run.resources.callback(os.environ.pop, NOW_VARIABLE, None)

    def finish(self) -> Outcome:
        outcome = self._end().outcome()
        self.note_end(outcome.status, outcome.summary)
        return outcome

    def fail(self, error: BaseException) -> Outcome:
        outcome = self._failure(error)
        code = error.code if isinstance(error, SystemExit) else None
        code = code if isinstance(code, int) and 0 <= code < 256 else None
        self.note_end(outcome.status, outcome.summary or describe(error), code)
        return outcome

    def note_start(self, deadline_seconds: float) -> None:
        """Called by the supervisor, so that a run that never gets going is on record too."""
        self._note(journal.start, pid=os.getpid(), deadline_seconds=deadline_seconds)

    def note_end(self, status: str, detail: str, exit_code: int | None = None) -> None:
        detail = Redactor(self.secrets).text(detail)
        self._note(journal.end, status=status, detail=detail, exit_code=exit_code)

    def _note(self, make: Callable[..., journal.Event], **fields: Any) -> None:
        ticket, world = self.request.ticket, self.request.world
        if not world.private:
            event = make(ticket.scout, ticket.id, source="run", at=ticket.now, **fields)
            journal.append(world.root, event)

    def _failure(self, error: BaseException) -> Outcome:
        """A gate's refusal or a stale table blocks a run; anything else fails it."""
        run = self._end()
        outcome = replace(run.outcome(), effects=Effects(), summary="", status="failed")
        if isinstance(error, StaleError):
            stale = _stale_finding(run, error)
            return replace(outcome, status="blocked", summary=str(error), stale=stale)
        if isinstance(error, RefusedError):
            remarks = [remark for remark in outcome.remarks if str(error) not in remark]
            return replace(outcome, status="blocked", summary=str(error), remarks=remarks)
        return outcome

    @staticmethod
    def _end() -> "Run":
        run, RunSession.active = RunSession.active, None
        assert run is not None
        run.resources.close()
        return run


def _stale_finding(run: "Run", error: StaleError) -> Finding:
    latest = run.reader.latest(error.table)
    return Finding(
        key=f"stale:{error.table}",
        cause=f"stale:{error.table}",
        entity=error.table,
        title=f"The table {error.table} has stopped receiving rows",
        summary=f"{error} Scouts that need it fresh are blocked until rows arrive, and will then "
        "examine everything that they missed.",
        evidence=[{"text": str(error)}],
        priority="P1",
        priority_reason="Nothing that happens in this table can be noticed.",
        next_step="Check the export or sync that feeds the table, then load the missing rows.",
        onset=latest,
        # The silence is one problem however long it lasts, so it is dated by the last row.
        until=latest or run.now,
    )
