"""Taking the right to run a scout: its lock, a place in the day's budget, and its request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from typing import Any

from filelock import BaseFileLock

from scoutbench import journal
from scoutbench.domain.config import Config
from scoutbench.domain.records import Json, plain
from scoutbench.domain.runs import Outcome, Progress, Ticket
from scoutbench.domain.validation import adapter
from scoutbench.errors import InvalidError, RefusedError, describe_error
from scoutbench.ledger.commit import commit
from scoutbench.ledger.request import Request, World, build_request, new_ticket
from scoutbench.ledger.scouts import get_config, get_progress, record_version
from scoutbench.ledger.spool import drain
from scoutbench.skills import Skill, read_skill
from scoutbench.skills.archive import archive_skill
from scoutbench.store import Db
from scoutbench.store.locks import try_lock
from scoutbench.workspace import Workspace

ABORTED = "Aborted: the process that supervised this run is gone. Nothing was changed."


@dataclass(frozen=True, kw_only=True)
class Budgets:
    runs_per_day: int | None = None

    def __post_init__(self) -> None:
        if (self.runs_per_day or 0) < 0:
            raise InvalidError("runs_per_day cannot be negative.")


@dataclass(frozen=True, kw_only=True)
class Order:
    """A wish for one live run."""

    scout: str
    triggered_by: str = "manual"
    parameters: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None
    dry_run: bool = False
    admit: Callable[[Db, Config, Progress], Json | None] | None = None
    """Called in the transaction that takes the lease, to use up the slot, trigger or check.
    It gives more fields for the ticket, or None if another process got there first."""


def scout_lock(workspace: Workspace, scout: str) -> BaseFileLock | None:
    """The scout's lock, unless it is running. The system frees it when its holder dies."""
    return try_lock(workspace.data / "locks" / f"{scout}.lock")


def notebook_path(ticket: Ticket) -> str:
    return f"data/runs/{ticket.scout}/{ticket.now:%Y%m%dT%H%M%S}-{ticket.id}.ipynb"


def load_skill(workspace: Workspace, scout: str) -> Skill | str:
    """The scout's files, archived so that this version can be read later; or what is wrong."""
    try:
        skill = read_skill(workspace.skills / scout)
        _ = skill.parameters
        archive_skill(workspace.data, skill)
    except Exception as error:  # whatever is wrong with one scout's files fails that scout alone
        return describe_error(error)
    return skill


def abort_leftover(workspace: Workspace, db: Db, scout: str) -> Progress:
    """Under the scout's lock, a run that is still marked as in flight can only be dead."""
    progress = get_progress(db, scout)
    if progress.running is None:
        return progress
    ticket = adapter(Ticket).validate_python(progress.running)
    path = notebook_path(ticket)
    notebook = path if (workspace.root / path).exists() else None
    outcome = Outcome(
        ticket=ticket, status="failed", summary=ABORTED, error=ABORTED, notebook=notebook
    )
    commit(workspace.store, outcome, workspace.root)
    # Its notebook may have finished and said so, with nobody left to commit the outcome.
    end = journal.end(
        scout, ticket.id, status=journal.ABORTED, detail=ABORTED, source="run", at=workspace.now()
    )
    journal.append(workspace.root, end)
    return get_progress(db, scout)


def abort_if_dead(workspace: Workspace, scout: str) -> None:
    """Record the scout's run in flight as failed, if its supervisor has died."""
    if lock := scout_lock(workspace, scout):
        try:
            drain(workspace)
            with workspace.store.transaction() as db:
                abort_leftover(workspace, db, scout)
        finally:
            lock.release()


def take_lease(
    workspace: Workspace, db: Db, order: Order, skill: Skill | str, world: World, now: datetime
) -> Request | Outcome | None:
    """Mark the run as in flight. A scout whose files are broken gets its failure at once."""
    config = get_config(db, order.scout)
    progress = abort_leftover(workspace, db, config.name)
    require_budget(workspace, db, now)
    extras = order.admit(db, config, progress) if order.admit else {}
    if extras is None:
        return None
    ticket = new_ticket(
        config,
        None if isinstance(skill, str) else skill,
        progress,
        world,
        now,
        order.triggered_by,
        parameters=order.parameters,
        note=extras.pop("note", order.note),
        dry_run=order.dry_run,
    )
    ticket = replace(ticket, **extras)
    db.update(progress, running=plain(ticket))
    if isinstance(skill, str):
        return Outcome(ticket=ticket, status="failed", summary=skill, error=skill)
    record_version(db, config, skill.digest, now)
    return build_request(db, ticket, config, skill, progress, world)


def require_budget(workspace: Workspace, db: Db, now: datetime) -> None:
    """Refuse a run once the local day's budget is spent, counting runs in flight."""
    budgets = workspace.settings.section("budgets", Budgets)
    if budgets.runs_per_day is None:
        return
    start = datetime.combine(now.astimezone(workspace.zone).date(), time(), workspace.zone)
    used = db.value(
        'select (select count(*) from runs where "now" >= ? and "now" < ?)'
        " + (select count(running) from progress)",
        start,
        start + timedelta(days=1),
    )
    if used >= budgets.runs_per_day:
        raise RefusedError(
            f"Today's budget of {budgets.runs_per_day} runs is spent. "
            "Raise runs_per_day under [budgets] in scoutbench.toml, or wait for tomorrow."
        )
