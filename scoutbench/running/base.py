"""What every part of a `Run` shares: its request, its pending effects and its reader."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn
from zoneinfo import ZoneInfo

from scoutbench.domain.effects import Effects
from scoutbench.domain.records import Json
from scoutbench.domain.runs import STATUSES, Outcome
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import RefusedError
from scoutbench.ledger.request import Request
from scoutbench.ledger.view import Question
from scoutbench.running.engine.stop import Stop

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

MAX_RUN_SUMMARY = 10_000
_FILE_READ = re.compile(
    r"(?i)(?:\bfrom|\bjoin|\bread_\w+\()[\s\[]*'([^']+\.(?:[ct]sv|parquet|n?d?jsonl?)(?:\.\w+)?)'"
)


class RunBase:
    supervised = True
    """Whether it has a deadline."""

    def __init__(self, request: Request, ask: Callable[[Question], Any]) -> None:
        self.request = request
        self.effects = Effects()
        self.status = "ok"
        self.summary = ""
        self.remarks: list[str] = []
        """Added to the summary whatever the notebook says: refusals and outside writes."""
        self.unrewindable: set[str] = set()
        self.usage: Json = {}
        self.resources = ExitStack()
        """Closed when the run ends, however it ends."""
        self._ask = ask

    @property
    def id(self) -> str:
        return self.request.ticket.id

    @property
    def scout(self) -> str:
        return self.request.ticket.scout

    @property
    def now(self) -> datetime:
        """The run's time, in UTC. Its SQL sees no row from then on."""
        return self.request.ticket.now

    @property
    def since(self) -> datetime:
        """The time of the last complete run; one interval back, for a first run."""
        return self.request.ticket.since

    @property
    def zone(self) -> ZoneInfo:
        return self.request.world.settings.zone

    @property
    def triggered_by(self) -> str:
        return self.request.ticket.triggered_by

    @property
    def trigger_workflow_id(self) -> str | None:
        return self.request.ticket.trigger_workflow_id

    @property
    def note(self) -> str | None:
        """What this one run was asked to look at. It is untrusted text."""
        return self.request.ticket.note

    @property
    def precheck_rows(self) -> list[Json]:
        return self.request.precheck_rows

    @property
    def rehearsal(self) -> bool:
        """Whether this is a dry run, a backtest or a trial, which must change nothing outside."""
        return self.request.ticket.dry_run or self.request.world.private

    def close(self, summary: str = "", *, status: str = "ok") -> None:
        """End the run here. `noop` says there was nothing to look at; `partial`, more to do."""
        self.status = one_of(status, "A run's status", STATUSES)
        self.summary = text(summary, "A run's summary", MAX_RUN_SUMMARY, required=False)
        self._stop()

    def outcome(self) -> Outcome:
        """What the run has to show so far."""
        reader = self.__dict__.get("reader")
        read = sorted(reader.tables_read) if reader else []
        tables = self.request.world.catalog.tables
        timeless = {n for n in read if n in tables and (tables[n].updated or not tables[n].time)}
        queries = list(reader.log) if reader else []
        files = {path for query in queries for path in _FILE_READ.findall(str(query["sql"]))}
        return Outcome(
            ticket=self.request.ticket,
            status=self.status,
            summary=self.summary,
            effects=self.effects,
            queries=queries,
            tables=read,
            unrewindable=sorted(self.unrewindable | timeless | files),
            remarks=self.remarks,
            usage=self.usage,
        )

    @cached_property
    def reader(self) -> "Reader":
        return self.request.reader(lambda name: self._lookup("table", name))

    def _lookup(self, method: str, *arguments: object) -> Any:
        """Call a method of the `LedgerView` that the supervisor holds."""
        return self._ask((method, arguments))

    def _refuse(self, message: str) -> NoReturn:
        self.remarks.append(f"Refused: {message}")
        raise RefusedError(message)

    def _show(self, effect: object) -> None:
        """A preview shows each effect as it is asked for."""

    def _stop(self) -> None:
        raise Stop
