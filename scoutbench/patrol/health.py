"""The health of a workspace: what was not ok, what is overdue, and what has stopped."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from scoutbench.delivery import Outbox
from scoutbench.domain.clock import format_duration
from scoutbench.domain.outbox import Message
from scoutbench.domain.records import Json, Listing, Record, plain
from scoutbench.domain.workflows import Trigger, Workflow
from scoutbench.errors import RefusedError, ScoutbenchError
from scoutbench.ledger.request import World, current_world
from scoutbench.patrol import heartbeat
from scoutbench.patrol.fleet import ScoutHealth, fleet_health
from scoutbench.patrol.work import Work, patrol
from scoutbench.running.leases import abort_if_dead, require_budget
from scoutbench.services.recipes import Recipes
from scoutbench.sources import Sources
from scoutbench.store import Db
from scoutbench.workspace import Workspace

RECENT = timedelta(days=7)
LISTED = 100

_NOT_OK = """
select * from (
    select scout as name, id as session, 'run' as source, status, "now" as "at",
        null as exit_code, summary as detail
    from runs
    where status not in ('ok', 'noop') and id not in (select session from work where source = 'run')
    union all
    select name, session, source, status, ended_at, exit_code, detail
    from work where status in ('partial', 'blocked', 'failed')
) where "at" between ? and ? order by "at" desc, name limit ?
"""


@dataclass(frozen=True, kw_only=True)
class Pulse(Record):
    """Whether anything is ticking."""

    state: str
    """running, stopped, or never_started."""
    last_tick: datetime | None
    troubles: dict[str, str]
    """The steps of the last tick that failed."""


@dataclass(frozen=True, kw_only=True)
class Mishap(Record):
    """A run, or other signalled work, that ended as partial, blocked or failed."""

    HEADLINE: ClassVar[tuple[str, ...]] = ("at", "name", "status", "session", "detail")

    name: str
    session: str
    source: str
    status: str
    at: datetime
    exit_code: int | None
    detail: str


@dataclass(frozen=True, kw_only=True)
class StaleSource(Record):
    name: str
    kind: str
    """`table` for one whose rows have stopped, `source` for one whose sync fails or lags."""
    reason: str


@dataclass(frozen=True, kw_only=True)
class Health:
    now: datetime
    zone: ZoneInfo
    problems: list[str]
    """What needs a person now, a sentence each. The lists below also hold the last week's past."""
    scheduler: Pulse
    scouts: Listing[ScoutHealth]
    aborted: Listing[Work]
    not_ok: Listing[Mishap]
    running: Listing[Work]
    stale_sources: Listing[StaleSource]
    dead_letters: Listing[Message]
    dropped_triggers: Listing[Trigger]

    @property
    def ok(self) -> bool:
        return not self.problems

    def sections(self) -> dict[str, tuple[Sequence[Any], Sequence[str]]]:
        """The lists that are not empty, by title, each with the fields worth showing."""
        remarks = [
            {"scout": scout.name, "remark": warning}
            for scout in self.scouts
            for warning in scout.warnings[len(scout.problems) :]
        ]
        lost = ("created_at", "workflow", "events", "reason")
        found: dict[str, tuple[Sequence[Any], Sequence[str]]] = {
            "Worth knowing": (remarks, ("scout", "remark")),
            "Running": (self.running, ("started_at", "name", "session")),
            "Aborted": (self.aborted, ("ended_at", "name", "session", "detail")),
            "Not ok": (self.not_ok, Mishap.HEADLINE),
            "Dead letters": (self.dead_letters, ("created_at", "id", "destination", "error")),
            "Dropped triggers": (self.dropped_triggers, lost),
        }
        return {title: section for title, section in found.items() if section[0]}

    def page(self) -> str:
        """The monitor page, as one offline HTML file."""
        from scoutbench.patrol.display import health_parts
        from scoutbench.render import html

        return html.page("Health", *health_parts(self))

    def _repr_html_(self) -> str:
        from scoutbench.patrol.display import health_parts
        from scoutbench.render import html

        return str(html.fragment(*health_parts(self)))

    def to_json_value(self) -> Json:
        letters = [{**vars(letter), "payload": None} for letter in self.dead_letters]
        return dict(plain({"ok": self.ok, **vars(self), "dead_letters": letters}))


def health(workspace: Workspace) -> Health:
    """Patrol, then look. It needs no scheduler, since it must tell when there is none."""
    troubles = _catch_up(workspace)
    now = workspace.now()
    start = now - RECENT
    with workspace.store.read() as db:
        world = current_world(workspace, db)
        scouts = fleet_health(db, now, workspace.zone)
        lists: Json = {
            "aborted": db.fetch(
                Work,
                "where status = 'aborted' and ended_at >= ? "
                "qualify source != 'run' or row_number() over (partition by source, session "
                "order by wall) = 1 order by ended_at desc, name limit ?",
                start,
                LISTED,
            ),
            "not_ok": Listing(Mishap(**row) for row in db.rows(_NOT_OK, start, now, LISTED)),
            "running": db.fetch(Work, "where status = 'running' order by wall limit ?", LISTED),
            "dead_letters": Outbox(workspace).list("dead", LISTED),
            "dropped_triggers": db.fetch(
                Trigger,
                "where status = 'dropped' and created_at >= ? order by rowid desc limit ?",
                start,
                LISTED,
            ),
        }
        troubles += _stored_troubles(workspace, db, now)
    stale = _stale_sources(workspace)
    stale += _stale_tables(world, now)
    pulse = _pulse(workspace, now)
    problems = [
        *_scheduler_problems(pulse, now, wanted=any(scout.next_window for scout in scouts)),
        *troubles,
        *(source.reason for source in stale),
        *Recipes(workspace).flags(),
        *(f"{scout.name}: {problem}" for scout in scouts for problem in scout.problems),
    ]
    return Health(
        now=now,
        zone=workspace.zone,
        problems=problems,
        scheduler=pulse,
        scouts=scouts,
        stale_sources=stale,
        **lists,
    )


def _catch_up(workspace: Workspace) -> list[str]:
    try:
        with workspace.store.read() as db:
            in_flight = db.rows("select scout from progress where running is not null")
        for row in in_flight:
            abort_if_dead(workspace, row["scout"])
        patrol(workspace)
    except (ScoutbenchError, OSError) as error:  # what is stored can still be shown
        return [f"The patrol could not run: {error}"]
    return []


def _pulse(workspace: Workspace, now: datetime) -> Pulse:
    if (last := heartbeat.read(workspace.data)) is None:
        return Pulse(state="never_started", last_tick=None, troubles={})
    state = "stopped" if last.has_stopped(now) else "running"
    return Pulse(state=state, last_tick=last.at, troubles=last.troubles)


def _scheduler_problems(pulse: Pulse, now: datetime, *, wanted: bool) -> list[str]:
    problems = [
        f"The last tick's {step} step failed: {why}" for step, why in pulse.troubles.items()
    ]
    if wanted and pulse.state != "running":
        what = "No scheduler has run yet."
        if pulse.last_tick:
            silence = format_duration(max(now - pulse.last_tick, timedelta()))
            what = f"The scheduler has stopped: its last tick was {silence} ago."
        problems.insert(0, f"{what} Start `scoutbench serve`, or call `scoutbench tick` from cron.")
    return problems


def _stored_troubles(workspace: Workspace, db: Db, now: datetime) -> list[str]:
    troubles = [
        f"The workflow {workflow.name} is stuck: {workflow.error}"
        for workflow in db.fetch(Workflow, "where enabled and error is not null order by name")
    ]
    # Outside work is a problem until it has been done again, and well.
    for work in db.fetch(
        Work,
        "where source = 'signal' and ended_at >= ? "
        "qualify row_number() over (partition by name order by ended_at desc, wall desc) = 1 "
        "and status in ('aborted', 'failed', 'blocked') order by name",
        now - RECENT,
    ):
        troubles.append(f"{work.name} last ended as {work.status}. {work.detail}".strip())
    if dead := db.value("select count(*) from outbox where status = 'dead'"):
        troubles.append(f"Dead letters: {dead:,}. Send them again with `scoutbench outbox retry`.")
    errors = {message.destination: message.error for message in Outbox(workspace).failing()}
    troubles += [f"Delivery to {name} fails, and is retried: {why}" for name, why in errors.items()]
    if spoilt := sorted(workspace.spool.glob("*.unreadable")):
        troubles.append(f"A run's outcome could not be read. Look at, then delete, {spoilt[0]}.")
    try:
        require_budget(workspace, db, now)
    except (RefusedError, ValueError) as refusal:
        troubles.append(str(refusal))
    return troubles


def _stale_sources(workspace: Workspace) -> Listing[StaleSource]:
    return Listing(
        StaleSource(
            name=source.name,
            kind="source",
            reason=f"The source {source.name} is {source.status}. {source.error or ''}".strip(),
        )
        for source in Sources(workspace).list()
        if source.status in ("failing", "stale")
    )


def _stale_tables(world: World, now: datetime) -> list[StaleSource]:
    stale = []
    for name in (name for name, table in world.catalog.tables.items() if table.time):
        try:
            freshness = world.reader(now).freshness(name)
            reason = freshness.description if freshness.stale else None
        except ScoutbenchError as error:
            reason = f"{name} cannot be read: {error}"
        if reason:
            stale.append(StaleSource(name=name, kind="table", reason=reason))
    return stale
