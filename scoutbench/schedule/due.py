"""Which scouts are due, and using up their slots."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from scoutbench.domain import slots
from scoutbench.domain.config import PREFIX, Config, checked_name
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json
from scoutbench.domain.reports import HARNESS
from scoutbench.domain.runs import Progress
from scoutbench.errors import InvalidError
from scoutbench.ledger.scouts import add_config, find_config, get_progress, new_config, plan
from scoutbench.store import Db
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.running.leases import Order


def read_fleet(db: Db) -> list[tuple[Config, Progress]]:
    progress = {row.scout: row for row in db.fetch(Progress)}
    return [(config, progress[config.name]) for config in db.fetch(Config, "order by name")]


def due_orders(workspace: Workspace, now: datetime) -> "list[Order]":
    """An order for each due scout: the most overdue first, then by name."""
    with workspace.store.read() as db:
        fleet = read_fleet(db)
    strays = _unregistered(workspace, {config.short_name for config, _ in fleet})
    adrift = [config for config, progress in fleet if _is_adrift(workspace, progress, now)]
    if strays or adrift:
        with workspace.store.transaction() as db:
            author = Author(name=HARNESS, now=now)
            for name in strays:
                if find_config(db, name) is None:
                    add_config(db, new_config(name, author), author, workspace.zone)
            for config in adrift:
                plan(db, config, now, workspace.zone)
            fleet = read_fleet(db)
    due = sorted(
        (progress.next_slot or now, config.name)
        for config, progress in fleet
        if config.enabled and slots.is_due(config, progress.next_slot, now)
    )
    if not due:
        return []
    from scoutbench.running.leases import Order

    admit = partial(_use_slot, workspace, now)
    return [Order(scout=name, triggered_by="schedule", admit=admit) for _, name in due]


def _use_slot(
    workspace: Workspace, now: datetime, db: Db, config: Config, progress: Progress
) -> Json | None:
    if not (config.enabled and slots.is_due(config, progress.next_slot, now)):
        return None
    slot, missed = slots.latest_slot(config, progress.next_slot, now, workspace.zone)
    next_slot = slots.slot_after(config, slot, workspace.zone)
    db.update(get_progress(db, config.name), last_slot=slot, next_slot=next_slot, planned_at=now)
    return {"slot": slot, "missed_slots": missed}


def _is_adrift(workspace: Workspace, progress: Progress, now: datetime) -> bool:
    """Whether the next slot was planned by a clock that was ahead of this one.

    `--now` may precede a scout's creation, and a trial tick in the future must not stall the real
    schedule. A pinned clock that goes back over slots already run is not adrift: it repeats none.
    """
    if progress.planned_at is None or progress.planned_at <= now:
        return False
    if workspace.clock.fixed is None:
        return progress.planned_at > workspace.clock.wall()
    return progress.last_slot is None and progress.next_slot is not None


def _unregistered(workspace: Workspace, known: set[str]) -> list[str]:
    names = []
    for manifest in sorted(workspace.skills.glob(f"{PREFIX}*/SKILL.md")):
        try:
            if (name := checked_name(manifest.parent.name)).removeprefix(PREFIX) not in known:
                names.append(name)
        except InvalidError:  # such as a file manager's "signals-scout-logs copy"
            continue
    return names
