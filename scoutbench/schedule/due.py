"""What is due, as orders that use up their slot or check in the transaction that leases them."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from scoutbench.domain import slots
from scoutbench.domain.config import Config, checked_name
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json
from scoutbench.domain.reports import HARNESS
from scoutbench.domain.runs import Progress
from scoutbench.errors import InvalidError
from scoutbench.ledger.scouts import add_config, find_config, new_config, plan, read_fleet
from scoutbench.store import Db
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.running.leases import Order


def register(workspace: Workspace, folders: list[str]) -> None:
    """Make daily scouts of skill folders that have no config."""
    author = Author(name=HARNESS, now=workspace.now())
    for folder in folders:
        try:
            name = checked_name(folder)
        except InvalidError:  # such as a file manager's "signals-scout-logs copy"
            continue
        with workspace.store.transaction() as db:
            # A scout that is being removed loses its folder in the same transaction as its config.
            if find_config(db, name) is None and (workspace.skills / name).exists():
                add_config(db, new_config(name, author), author, workspace.zone)


def scheduled_orders(workspace: Workspace) -> "list[Order]":
    """An order for each due scout: the most overdue first, then by name."""
    with workspace.store.read() as db:
        fleet = read_fleet(db)
    now = workspace.now()
    if adrift := [config for config, progress in fleet if _is_adrift(workspace, progress, now)]:
        with workspace.store.transaction() as db:
            for config in adrift:
                plan(db, config, now, workspace.zone)
            fleet = read_fleet(db)
    due = sorted(
        (progress.next_slot or now, config.name)
        for config, progress in fleet
        if slots.due_slot(config, progress, now, workspace.zone)
    )
    if not due:
        return []
    from scoutbench.running.leases import Order

    admit = partial(_use_slot, workspace, now)
    return [Order(scout=name, triggered_by="schedule", admit=admit) for _, name in due]


def check_orders(workspace: Workspace, now: datetime) -> "list[Order]":
    """An order for each scout that owes a check its verdict."""
    from scoutbench.ledger.checks import due_checks
    from scoutbench.running.leases import Order

    def admit(db: Db, config: Config, _: Progress) -> Json | None:
        owed = [check for check in due_checks(db, "agent", now) if check.scout == config.name]
        return {"check_id": owed[0].id} if owed else None

    with workspace.store.read() as db:
        scouts = dict.fromkeys(check.scout for check in due_checks(db, "agent", now))
    return [Order(scout=scout, triggered_by="check", admit=admit) for scout in scouts]


def _use_slot(
    workspace: Workspace, now: datetime, db: Db, config: Config, progress: Progress
) -> Json | None:
    if (due := slots.due_slot(config, progress, now, workspace.zone)) is None:
        return None
    slot, missed = due
    next_slot = slots.slot_after(config, slot, workspace.zone)
    db.update(progress, last_slot=slot, next_slot=next_slot, planned_at=now)
    return {"slot": slot, "missed_slots": missed}


def _is_adrift(workspace: Workspace, progress: Progress, now: datetime) -> bool:
    """Whether the next slot was planned by a clock that was ahead of this one.

    `--now` may precede a scout's creation, and a trial tick in the future must not stall the real
    schedule. A pinned clock that goes back over slots already run is not adrift: it repeats none.
    """
    if progress.planned_at is None or progress.planned_at <= now:
        return False
    if workspace.clock.fixed is None:
        # A small step back is the system's clock being corrected, which must repeat no slot.
        return progress.planned_at > now + slots.WINDOW
    return progress.last_slot is None and progress.next_slot is not None
