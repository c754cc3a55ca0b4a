"""A finding is what a run says; a report is what the ledger files for a person to read."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal

from scoutbench.domain.records import Json, Record

PRIORITIES = ("P0", "P1", "P2", "P3", "P4")
"""Most urgent first, so a lower string is a higher priority."""

STATUS_BY_ACTIONABILITY = {
    "immediately_actionable": "ready",
    "requires_human_input": "pending_input",
    "not_actionable": "suppressed",
}
ACTIVE = ("ready", "pending_input")
OPEN = (*ACTIVE, "snoozed", "suppressed")
STATUSES = (*OPEN, "recovered", "resolved", "dismissed")
RATINGS = ("useful", "not_useful")

HARNESS = "scoutbench"
"""Stands as the scout on reports that scoutbench files itself, such as a stale table."""


@dataclass(frozen=True, kw_only=True)
class Content:
    """What a finding and a report both say. All of it is untrusted text."""

    key: str
    title: str
    summary: str
    """Markdown."""
    evidence: list[Json]
    """Each has `text`; one from a query also has `query`, `parameters`, `now`, `since`, `rows`."""
    priority: str = "P2"
    priority_reason: str | None = None
    next_step: str | None = None
    reviewers: list[Json] = field(default_factory=list)
    """Each has `name` and `reason`."""
    metrics: dict[str, Any] = field(default_factory=dict)
    charts: list[Json] = field(default_factory=list)
    """Vega-Lite specs with their data inline."""
    actionability: str = "immediately_actionable"
    entity: str | None = None
    segments: list[Json] = field(default_factory=list)
    """Each maps dimensions to values, such as `{"origin": "JFK"}`."""
    magnitude: float | None = None
    onset: datetime | None = None
    until: datetime | None = None
    """With `onset`, the flagged window: the stretch of data that shows the problem."""
    cause: str | None = None


@dataclass(frozen=True, kw_only=True)
class Finding(Content):
    HEADLINE: ClassVar[tuple[str, ...]] = ("key", "priority", "title", "magnitude", "onset")

    kind: Literal["finding"] = "finding"
    news: str | None = None
    """What has materially changed, where priority, magnitude and segments do not show it."""
    cause_within: float | None = None
    """In hours. The cause is shared only with a report whose onset is this near its own."""
    horizon: datetime | None = None
    """The newest row that was read, where the scout did not say when the problem ends."""


@dataclass(frozen=True, kw_only=True)
class Report(Content, Record):
    TABLE: ClassVar[str] = "reports"
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "id",
        "priority",
        "status",
        "scout",
        "title",
        "created_at",
    )

    id: str
    scout: str
    status: str
    created_at: datetime
    updated_at: datetime
    last_seen_at: datetime
    run_id: str | None = None
    """The run that last wrote its content."""
    previous_id: str | None = None
    """The report on the same problem before it came back."""
    closed_at: datetime | None = None
    snoozed_until: datetime | None = None
    opened_at: datetime | None = None
    engaged_at: datetime | None = None
    """When a person last opened, rated or acted on it."""
    rating: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReportEvent(Record):
    """One line of a report's timeline."""

    TABLE: ClassVar[str] = "timeline"
    IDENTITY: ClassVar[tuple[str, ...]] = ("report_id", "number")

    report_id: str
    number: int
    created_at: datetime
    kind: str
    """filed, changed, merged, seen, edited, recovered, returned, resolved, dismissed, snoozed,
    reopened, rated, comment, reviewers or check."""
    text: str
    actor: str
    run_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Problem(Record):
    """What the ledger knows of one scout's key: the yardstick for its next finding."""

    TABLE: ClassVar[str] = "problems"
    IDENTITY: ClassVar[tuple[str, ...]] = ("scout", "key")

    scout: str
    key: str
    report_id: str | None
    """None while the problem has only ever been skipped as noise."""
    priority: str
    magnitude: float | None
    """As last written to the report, so that a slow creep adds up to a material change."""
    segments: list[Json]
    entity: str | None
    onset: datetime | None
    until: datetime | None
    recovered_at: datetime | None = None
    horizon: datetime | None = None
    """That of its latest finding. Only a later row can show that the problem is over."""


def segment_label(segment: Json) -> str:
    return ", ".join(f"{name} = {value}" for name, value in segment.items())
