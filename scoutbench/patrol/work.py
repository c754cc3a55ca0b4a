"""Pairing the journal's starts with their ends, across rounds, and giving up on the dead."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import ClassVar

from scoutbench import journal
from scoutbench.domain.clock import Clock, format_duration
from scoutbench.domain.records import Json, Record
from scoutbench.journal import ABORTED, Event
from scoutbench.store import Db
from scoutbench.store.locks import alone
from scoutbench.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Work(Record):
    """One piece of work. A scout's run is kept only while it lasts, or if it was aborted."""

    TABLE: ClassVar[str] = "work"
    HEADLINE: ClassVar[tuple[str, ...]] = ("name", "session", "status", "started_at", "detail")

    id: str
    name: str
    session: str
    """For a scout's run, its id."""
    source: str
    """`run` or `signal`."""
    status: str
    """running, aborted, or one of a run's five."""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    exit_code: int | None = None
    detail: str = ""
    wall: datetime
    pid: int | None = None
    host: str = ""
    deadline_seconds: float | None = None
    end_id: str | None = None
    """None while no end has come, even if the patrol has given up on it."""


def patrol(workspace: Workspace) -> None:
    """Drain the journal into the `work` table, and mark what has died."""
    with alone(workspace.data / "locks" / "tick.patrol.lock") as free:
        # Work may write its end and exit just after a drain, so it is judged before the drain.
        # What that drain finds started is judged in a second round.
        if free and _round(workspace):
            _round(workspace)


def _round(workspace: Workspace) -> bool:
    """Whether work was found that has started and not ended."""
    with workspace.store.read() as db:
        unended = db.fetch(Work, "where end_id is null order by wall, rowid")
    now = workspace.now()
    dead = {w.id: why for w in unended if w.status == "running" and (why := _death(w, now))}
    with journal.drain(workspace.root) as drained:
        events = _worth_keeping(drained.events, unended)
        if events or dead:
            with workspace.store.transaction() as db:
                started = _pair(db, events, unended)
                _abort(db, dead, now)
                return started
    return False


def _worth_keeping(events: list[Event], unended: list[Work]) -> list[Event]:
    """Without the runs that began and ended well since the last round: `runs` has those."""
    ends = [event for event in events if event.kind == "end" and event.source == "run"]
    of_interest = {work.session for work in unended} | {
        end.session for end in ends if end.status == ABORTED
    }
    routine = {end.session for end in ends} - of_interest
    return [event for event in events if event.source != "run" or event.session not in routine]


def _pair(db: Db, events: list[Event], unended: list[Work]) -> bool:
    """An end closes the latest start of its session and name, even one given up on."""
    stored = db.fetch(Work, "where id in $1 or end_id in $1", [event.id for event in events])
    seen = {work.id for work in stored} | {work.end_id for work in stored}
    waiting: dict[tuple[str, str, str], list[Work]] = {}
    for work in unended:
        waiting.setdefault((work.source, work.session, work.name), []).append(work)
    changed: dict[str, Work] = {}
    for event in events:
        if event.id in seen:  # drained before, by a patrol that died after its commit
            continue
        starts = waiting.setdefault((event.source, event.session, event.name), [])
        if event.kind == "start":
            starts.append(work := _work(event))
        else:
            work = _ended(starts.pop() if starts else _work(event), event)
        changed[work.id] = work
    db.execute("delete from work where id in ?", list(changed))
    kept = [w for w in changed.values() if w.source != "run" or w.status in ("running", ABORTED)]
    db.insert(*kept)
    return any(work.status == "running" for work in kept)


def _abort(db: Db, dead: dict[str, str], now: datetime) -> None:
    for work in db.fetch(Work, "where status = 'running' and id in ?", list(dead)):
        finished = "select true from runs where id = ? and status != 'failed'"
        if work.source == "run" and db.value(finished, work.session):
            db.delete(work)  # the journal lost its end
        else:
            db.update(work, status=ABORTED, ended_at=now, detail=dead[work.id])


def _death(work: Work, now: datetime) -> str | None:
    assert work.started_at is not None
    where: Json = {"pid": work.pid, "host": work.host}
    start = Event("start", work.session, work.name, work.source, now, work.wall, **where)
    if start.process_is_gone():
        return f"Its process ({work.pid}) is gone, and it wrote no end."
    deadline = timedelta(seconds=work.deadline_seconds or 0)
    # A run's deadline is real time, whatever time the run was told that it is.
    age = Clock.wall() - work.wall if work.source == "run" else now - work.started_at
    if deadline and age > deadline:
        return f"It wrote no end within its deadline of {format_duration(deadline)}."
    return None


def _work(event: Event) -> Work:
    return Work(
        id=event.id,
        name=event.name,
        session=event.session,
        source=event.source,
        status="running",
        started_at=event.at if event.kind == "start" else None,
        detail=event.detail,
        wall=event.wall,
        pid=event.pid,
        host=event.host,
        deadline_seconds=event.deadline_seconds,
    )


def _ended(work: Work, end: Event) -> Work:
    detail = end.detail or (work.detail if work.status == "running" else "")
    return replace(
        work,
        status=end.status or ABORTED,
        ended_at=end.at,
        exit_code=end.exit_code,
        detail=detail,
        end_id=end.id,
    )
