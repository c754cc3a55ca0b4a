"""How each scout is doing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar
from zoneinfo import ZoneInfo

from scoutbench.domain import slots
from scoutbench.domain.clock import format_duration
from scoutbench.domain.config import Config
from scoutbench.domain.records import Json, Listing, Record
from scoutbench.domain.runs import Progress
from scoutbench.domain.words import plural
from scoutbench.ledger.scouts import read_fleet
from scoutbench.store import Db

SPAN = timedelta(days=30)
RECENT_RUNS = 20

_RUNS = f"""
select scout, count(*) as runs, sum(missed_slots)::bigint as missed_slots, sum(seconds) as seconds,
    sum(try_cast(usage ->> 'cost_usd' as double)) as cost,
    arg_max(
        {{id: id, "now": "now", status: status, triggered_by: triggered_by, summary: summary}},
        ("now", rowid),
        {RECENT_RUNS}
    ) as recent_runs
from runs where "now" between ? and ? group by scout
"""
_REPORTS = """
select scout, count(*) as reports,
    avg((status in ('resolved', 'dismissed') or id in (
        select report_id from timeline
        where kind in ('resolved', 'dismissed', 'snoozed', 'rated', 'comment', 'reviewers')
    ))::int) as acted_on
from reports where status != 'suppressed' and created_at between ? and ? group by scout
"""
_POSTURES = {
    (
        "paused_by_system",
        slots.FAILING,
    ): "It keeps failing, and is tried once a day until it works.",
    ("paused_by_system", "ignored"): "It was paused because nobody read its reports.",
    ("pending_pause", "ignored"): "It will be paused, as nobody reads its reports.",
    ("active", "no_output"): "It has had nothing to report for two weeks.",
}


@dataclass(frozen=True, kw_only=True)
class ScoutHealth(Record):
    HEADLINE: ClassVar[tuple[str, ...]] = ("name", "status", "schedule", "last_status", "warnings")

    name: str
    display_name: str | None
    tags: list[str]
    status: str
    pause_reason: str | None
    schedule: str
    next_window: slots.Window | None
    overdue: bool
    running: bool
    failures: int
    """Scheduled runs that have failed in a row."""
    skips: int
    """Slots that the precheck has skipped since the last scheduled run."""
    skipped_at: datetime | None
    last_status: str | None
    problems: list[str]
    """What needs a person."""
    warnings: list[str]
    """The problems, then what is merely worth knowing."""

    # Over the last 30 days.
    recent_runs: list[Json]
    """The latest 20, oldest first: `id`, `now`, `status`, `triggered_by` and `summary`."""
    runs: int = 0
    missed_slots: int = 0
    seconds: float = 0.0
    cost: float | None = None
    """What its model cost, where that is known."""
    reports: int = 0
    acted_on: float | None = None
    """The share of its reports that a person closed, snoozed, rated, answered or reassigned."""


def fleet_health(db: Db, now: datetime, zone: ZoneInfo) -> Listing[ScoutHealth]:
    totals: dict[str, Json] = {}
    for query in (_RUNS, _REPORTS):
        for row in db.rows(query, now - SPAN, now):
            totals.setdefault(row.pop("scout"), {}).update(row)
    return Listing(
        _scout(config, progress, totals.get(config.name, {}), now, zone)
        for config, progress in read_fleet(db)
    )


def _scout(
    config: Config, progress: Progress, totals: Json, now: datetime, zone: ZoneInfo
) -> ScoutHealth:
    recent = totals.pop("recent_runs", [])[::-1]
    last = recent[-1] if recent else {}
    window = next(slots.windows(config, progress, now, zone), None)
    overdue = window is not None and window.closes < now and progress.running is None
    problems, remarks = list[str](), list[str]()
    if posture := _POSTURES.get((config.status, config.pause_reason or "")):
        (problems if config.enabled and config.status != "active" else remarks).append(posture)
    if overdue and window:
        problems.append(f"It is overdue by {format_duration(now - window.expected)}.")
    if last.get("status") in ("failed", "blocked", "partial"):
        verb = "failed" if last["status"] == "failed" else f"was {last['status']}"
        urgent = config.enabled and last["status"] == "failed"
        (problems if urgent else remarks).append(f"Its last run {verb}: {last['summary']}")
    if progress.skips:
        remarks.append(f"Its precheck has skipped {plural(progress.skips, 'slot')} in a row.")
    if not config.emit:
        remarks.append("It only makes dry runs (emit=false).")
    return ScoutHealth(
        name=config.name,
        display_name=config.display_name,
        tags=config.tags,
        status=config.status,
        pause_reason=config.pause_reason,
        schedule=slots.describe_schedule(config),
        next_window=window,
        overdue=overdue,
        running=progress.running is not None,
        failures=progress.failures,
        skips=progress.skips,
        skipped_at=progress.skipped_at,
        last_status=last.get("status"),
        problems=problems,
        warnings=problems + remarks,
        recent_runs=recent,
        **totals,
    )
