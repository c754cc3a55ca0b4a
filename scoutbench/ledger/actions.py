"""What a person does to a report, and what follows from it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from scoutbench.domain.memory import Note
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json, Listing, new_id
from scoutbench.domain.reports import ACTIVE, HARNESS, STATUS_BY_ACTIONABILITY, Report
from scoutbench.errors import RefusedError
from scoutbench.ledger.checks import follow_status
from scoutbench.ledger.timeline import add_event
from scoutbench.store import Db

FEEDBACK_LASTS = timedelta(days=30)


@dataclass(frozen=True, kw_only=True)
class Action:
    kind: str
    text: str = ""
    """For the timeline. An action without it leaves no line."""
    status: str | None = None
    changes: Json = field(default_factory=dict)
    origin: str | None = None
    """If set, the report's scout gets a note with this origin."""


def act(db: Db, report: Report, action: Action, author: Author) -> Report:
    now = author.now
    changes = {"opened_at": report.opened_at or now, "engaged_at": now}
    if action.status in ("resolved", "dismissed") and action.status == report.status:
        return report
    if action.status:
        changes |= _transition(db, report, action.status, now)
    report = db.update(report, **changes | action.changes)
    if action.text:
        add_event(db, report.id, action.kind, action.text, author)
    if action.status:
        follow_status(db, report, now)
    if action.origin and report.scout != HARNESS:
        note = Note(
            id=new_id(),
            audience=report.scout,
            text=f'Report {report.id}, "{report.title}", {action.kind}: {action.text}',
            origin=action.origin,
            author=author.name,
            created_at=now,
            expires_at=now + FEEDBACK_LASTS,
            report_id=report.id,
        )
        db.insert(note)
    return report


def overslept(db: Db, now: datetime) -> Listing[Report]:
    return db.fetch(Report, "where status = 'snoozed' and snoozed_until <= ?", now)


def wake(db: Db, now: datetime) -> None:
    for report in overslept(db, now):
        db.update(report, status=STATUS_BY_ACTIONABILITY[report.actionability], snoozed_until=None)


def _transition(db: Db, report: Report, status: str, now: datetime) -> Json:
    if status == "snoozed" and report.closed_at:
        raise RefusedError(f"Report {report.id} is {report.status}, so there is nothing to snooze.")
    if status in ACTIVE:
        if later := db.first(Report, "where previous_id = ?", report.id):
            raise RefusedError(f"This problem has come back as report {later.id}. Use that one.")
        db.execute("update problems set recovered_at = null where report_id = ?", report.id)
    closed_at = now if status in ("resolved", "dismissed") else None
    return {"status": status, "closed_at": closed_at, "snoozed_until": None, "updated_at": now}
