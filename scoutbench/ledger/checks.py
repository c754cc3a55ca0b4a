"""A follow-up check's life: wait for resolution, soak, be measured, and end or go again."""

from datetime import datetime, timedelta

from scoutbench.domain.checks import MAX_OPEN_CHECKS, Check, Claim
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json, Listing, stable_id
from scoutbench.domain.reports import Finding, Report
from scoutbench.errors import RefusedError
from scoutbench.ledger.filing import Filing
from scoutbench.ledger.timeline import add_event
from scoutbench.store import Db

RETRY_DAYS = (1, 3, 7)
MAX_ERRORS = 3
ERROR_RETRY = timedelta(hours=1)

_DUE = (
    "status = 'scheduled' and due_at <= $1 and coalesce(due_at <= expires_at, true) "
    "and (kind != 'agent' or scout in (select name from scouts where enabled and emit))"
)


def open_checks(db: Db, report_id: str) -> Listing[Check]:
    return db.fetch(Check, "where report_id = ? and status in ('waiting', 'scheduled')", report_id)


def due_checks(db: Db, kind: str, now: datetime) -> Listing[Check]:
    """Those to measure now, the longest due first. An agent check waits for a scout that may run.

    One that fell due before it expired is still measured, so downtime costs no check its verdict.
    """
    clause = f"where kind = $2 and {_DUE} order by due_at, id"
    return db.fetch(Check, clause, now, kind)


def lapsed(db: Db, now: datetime) -> Listing[Check]:
    """Open checks that have expired, or that need a scout which has been removed."""
    clause = (
        f"where status in ('waiting', 'scheduled') and not ({_DUE}) and (expires_at <= $1 "
        "or (kind = 'agent' and scout not in (select name from scouts))) order by id"
    )
    return db.fetch(Check, clause, now)


def end_lapsed(db: Db, author: Author) -> None:
    for check in lapsed(db, author.now):
        expired = check.expires_at is not None and check.expires_at <= author.now
        status = "expired" if expired else "cancelled"
        reason = "Its time ran out." if expired else f"The scout {check.scout} has been removed."
        add_event(db, check.report_id, "check", f"{check.claim}: {status}. {reason}", author)
        db.update(check, status=status, due_at=None, result=check.result or reason)


def has_claim(checks: list[Check], claim: Claim) -> bool:
    words = claim.claim.casefold().split()
    return any(check.claim.casefold().split() == words for check in checks)


def add_check(db: Db, report: Report, claim: Claim, author: Author) -> Check:
    existing = open_checks(db, report.id)
    if has_claim(existing, claim):
        raise RefusedError(f"Report {report.id} already has an open check on {claim.claim!r}.")
    if len(existing) >= MAX_OPEN_CHECKS:
        raise RefusedError(f"Report {report.id} already has {MAX_OPEN_CHECKS} open checks.")
    if report.status == "dismissed":
        raise RefusedError(f"Report {report.id} is dismissed, so no fix is to be checked.")
    number = db.value("select count(*) from checks where report_id = ?", report.id)
    check = Check(
        **vars(claim),
        id=stable_id(report.id, number),
        report_id=report.id,
        scout=author.scout or report.scout,
        created_at=author.now,
    )
    db.insert(check)
    return _soak(db, check, author.now) if report.status == "resolved" else check


def follow_status(db: Db, report: Report, now: datetime) -> None:
    """Resolving a report starts its checks, dismissing ends them, reopening makes them wait."""
    for check in open_checks(db, report.id):
        if report.status == "resolved":
            _soak(db, check, now)
        elif report.status == "dismissed":
            db.update(check, status="cancelled", due_at=None)
        else:
            db.update(check, status="waiting", since=None, due_at=None)


def settle(
    db: Db, check: Check, verdict: str, reason: str, author: Author, destinations: Json
) -> Check:
    """Record one measurement of a scheduled check."""
    now = author.now
    check = db.update(check, result=reason)
    add_event(db, check.report_id, "check", f"{check.claim}: {verdict}. {reason}", author)
    if verdict == "passed" and check.repeats:
        return _soak(db, db.update(check, repeats=check.repeats - 1, errors=0, retries=0), now)
    if verdict == "inconclusive" and check.retries < len(RETRY_DAYS):
        due_at = now + timedelta(days=RETRY_DAYS[check.retries])
        return db.update(check, retries=check.retries + 1, due_at=due_at)
    if verdict == "error":
        check = db.update(check, errors=check.errors + 1)
        if check.errors < MAX_ERRORS:
            return db.update(check, due_at=now + ERROR_RETRY)
    if verdict == "failed":
        _file_failure(db, check, reason, author, destinations)
    return db.update(check, status=verdict, due_at=None)


def _soak(db: Db, check: Check, start: datetime) -> Check:
    due_at = start + timedelta(hours=check.soak_hours)
    return db.update(check, status="scheduled", since=start, due_at=due_at)


def _file_failure(db: Db, check: Check, reason: str, author: Author, destinations: Json) -> None:
    """File under the report's own key, so that its scout's next finding joins this report."""
    report = db.find(Report, check.report_id, "report")
    finding = Finding(
        key=report.key,
        title=f"The fix did not hold: {report.title}"[:300],
        summary=f"Report {report.id} was resolved, but a follow-up check on it failed.",
        evidence=[{"text": f"{check.claim}: {reason}"}],
        priority=report.priority,
        reviewers=report.reviewers,
        entity=report.entity,
        segments=report.segments,
        magnitude=report.magnitude,
        cause=report.cause,
        onset=check.since,
        until=author.now,
    )
    as_scout = Author(name=report.scout, now=author.now, run_id=author.run_id)
    filed = Filing(db, as_scout, destinations, heed_silence=False).file(finding)
    if filed["state"] != "new":
        add_event(db, filed["report_id"], "check", f"{check.claim}: failed. {reason}", author)
