"""A run's ticket going in, its outcome coming out, and its result once committed."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath
from typing import ClassVar

from scoutbench.domain.effects import Effects
from scoutbench.domain.records import Json, Record
from scoutbench.domain.reports import Finding
from scoutbench.domain.statuses import STATUSES as STATUSES

COMPLETE = ("ok", "noop")
"""Statuses that move `since`."""
EFFECTIVE = (*COMPLETE, "partial")
"""Statuses whose effects are applied."""


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """Which run this is. It is fixed before the run starts."""

    id: str
    scout: str
    now: datetime
    since: datetime
    triggered_by: str
    """schedule, manual, workflow, check or experiment."""
    version: str | None = None
    parameters: Json = field(default_factory=dict)
    note: str | None = None
    dry_run: bool = False
    routine: bool = True
    """Run as saved, with no note: only such a run may move `since` and the cursors."""
    load: int = 0
    """The latest load that it could see."""
    slot: datetime | None = None
    missed_slots: int = 0
    trigger_workflow_id: str | None = None
    check_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Outcome:
    ticket: Ticket
    status: str
    summary: str = ""
    error: str | None = None
    effects: Effects = field(default_factory=Effects)
    stale: Finding | None = None
    """For a run blocked by a stale table, the finding about that table."""
    queries: list[Json] = field(default_factory=list)
    unrewindable: list[str] = field(default_factory=list)
    """What it read that has no past: untimed or updated tables, files, fetches, repositories."""
    tables: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Refusals and outside writes, for the summary."""
    usage: Json = field(default_factory=dict)
    """A model's requests, tokens and cost."""
    notebook: str | None = None
    """The executed notebook, relative to the workspace."""
    seconds: float = 0.0


@dataclass(frozen=True, kw_only=True)
class RunResult(Ticket, Record):
    TABLE: ClassVar[str] = "runs"
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "id",
        "scout",
        "now",
        "status",
        "triggered_by",
        "summary",
    )

    status: str
    summary: str
    error: str | None = None
    findings: list[Json] = field(default_factory=list)
    """How each was sorted: `key`, `title`, `priority`, `state`, `reason` and `report_id`."""
    usage: Json = field(default_factory=dict)
    notebook: str | None = None
    seconds: float = 0.0

    def located(self, root: PurePath) -> "RunResult":
        """With the notebook's whole path. The state keeps it relative, so a workspace can move."""
        return replace(self, notebook=str(root / self.notebook)) if self.notebook else self


@dataclass(frozen=True, kw_only=True)
class QueryLog(Record):
    """Kept apart from `runs`, so that listing runs stays cheap."""

    TABLE: ClassVar[str] = "query_logs"
    IDENTITY: ClassVar[tuple[str, ...]] = ("run_id",)

    run_id: str
    queries: list[Json]


@dataclass(frozen=True, kw_only=True)
class Progress(Record):
    """The harness's bookkeeping for one scout."""

    TABLE: ClassVar[str] = "progress"
    IDENTITY: ClassVar[tuple[str, ...]] = ("scout",)

    scout: str
    since: datetime | None = None
    seen_load: int | None = None
    cursors: Json = field(default_factory=dict)
    last_slot: datetime | None = None
    next_slot: datetime | None = None
    """None means due at the next tick."""
    planned_at: datetime | None = None
    running: Json | None = None
    """The ticket of the run in flight."""
    skips: int = 0
    """Slots that the precheck has skipped since the last scheduled run."""
    skipped_at: datetime | None = None
    failures: int = 0
    """Scheduled runs that have failed in a row."""
