"""A report's timeline."""

from scoutbench.domain.objects import Author
from scoutbench.domain.reports import ReportEvent
from scoutbench.store import Db


def add_event(db: Db, report_id: str, kind: str, text: str, author: Author) -> ReportEvent:
    """Append an event. Sightings in a row share one line, or an hourly scout would bury it."""
    last = db.first(ReportEvent, "where report_id = ? order by number desc", report_id)
    if last and kind == last.kind == "seen":
        return db.update(last, created_at=author.now, actor=author.name, run_id=author.run_id)
    event = ReportEvent(
        report_id=report_id,
        number=last.number + 1 if last else 1,
        created_at=author.now,
        kind=kind,
        text=text,
        actor=author.name,
        run_id=author.run_id,
    )
    db.insert(event)
    return event
