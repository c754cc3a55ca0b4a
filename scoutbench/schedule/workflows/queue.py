"""Matched events wait here as triggers. A burst shares a run, and a cycle is cut."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from scoutbench.domain.config import Config
from scoutbench.domain.note_template import fill, how_many_fit
from scoutbench.domain.records import Json, Listing, new_id, plain
from scoutbench.domain.runs import Progress
from scoutbench.domain.workflows import Arrival, Trigger, Workflow
from scoutbench.ledger.outbox import enqueue
from scoutbench.ledger.scouts import find_config
from scoutbench.store import Db
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.running.leases import Order

MAX_WAITING = 1_000
"""How many different notes a workflow keeps waiting, and how many events it forwards at once."""


def accept(
    db: Db, workflow: Workflow, arrivals: list[Arrival], source: str, now: datetime
) -> list[Trigger]:
    """Take in events that match, and give the triggers that now stand for them."""
    fresh = [arrival for arrival in arrivals if workflow.name not in arrival.chain]
    triggers, losses = [], [(len(arrivals) - len(fresh), "A cycle: this workflow led to it.")]
    if workflow.destination and fresh:
        triggers.append(_forward(db, workflow, fresh[-MAX_WAITING:], source, now))
        losses.append((len(fresh) - MAX_WAITING, f"Over {MAX_WAITING:,} to forward at once."))
    if workflow.scout and fresh:
        if reason := _obstacle(db, workflow):
            losses.append((len(fresh), reason))
        else:
            queued, overflow = _queue(db, workflow, fresh, source, now)
            triggers += queued
            losses.append((overflow, f"{MAX_WAITING:,} notes were waiting already."))
    return triggers + [drop(db, workflow, source, n, why, now) for n, why in losses if n > 0]


def drop(
    db: Db, workflow: Workflow, source: str, events: int, reason: str, now: datetime
) -> Trigger:
    trigger = replace(_new(workflow, source, "dropped", now), events=events, reason=reason)
    db.insert(trigger)
    return trigger


def drop_waiting(db: Db, name: str, reason: str) -> None:
    for trigger in _waiting(db, name):
        db.update(trigger, status="dropped", reason=reason)


def triggered_orders(workspace: Workspace, now: datetime) -> "list[Order]":
    """An order for each workflow with triggers waiting, the one that waited longest first."""
    from scoutbench.running.leases import Order

    with workspace.store.read() as db:
        workflows = db.fetch(
            Workflow,
            "where name in (select workflow from triggers where status = 'pending') "
            "order by started_at nulls first, name",
        )
        blocked = {w.name: reason for w in workflows if (reason := _obstacle(db, w))}
    if blocked:
        with workspace.store.transaction() as db:
            for name, reason in blocked.items():
                drop_waiting(db, name, reason)
    return [
        Order(scout=w.scout, triggered_by="workflow", admit=partial(_start, w.name, now))
        for w in workflows
        if w.scout and w.name not in blocked and not w.is_cooling(now)
    ]


def _start(name: str, now: datetime, db: Db, config: Config, _: Progress) -> Json | None:
    """Use up as many triggers as one note has room for. The rest wait for the next run."""
    workflow, waiting = db.first(Workflow, "where name = ?", name), _waiting(db, name)
    if not (workflow and waiting) or workflow.scout != config.name or workflow.is_cooling(now):
        return None
    taken = waiting[: how_many_fit([trigger.note or "" for trigger in waiting])]
    run_id = new_id()
    db.execute(
        "update triggers set status = 'started', run_id = ? where id in ?",
        run_id,
        [trigger.id for trigger in taken],
    )
    db.update(workflow, started_at=now)
    note = "\n".join(trigger.note for trigger in taken if trigger.note)
    return {"id": run_id, "trigger_workflow_id": name, "note": note}


def _queue(
    db: Db, workflow: Workflow, arrivals: list[Arrival], source: str, now: datetime
) -> tuple[list[Trigger], int]:
    """One waiting trigger for each note, and the number of events that found no room."""
    waiting = {trigger.note: trigger for trigger in _waiting(db, workflow.name)}
    by_note: dict[str | None, list[Arrival]] = {}
    for arrival in arrivals:
        note = fill(workflow.note, arrival.event) if workflow.note else None
        by_note.setdefault(note, []).append(arrival)
    joined, added, overflow = list[Trigger](), list[Trigger](), 0
    for note, same in by_note.items():
        chain = {workflow.name}.union(*(arrival.chain for arrival in same))
        if known := waiting.get(note):
            events = known.events + len(same)
            joined.append(db.update(known, events=events, chain=sorted({*known.chain, *chain})))
        elif len(waiting) + len(added) < MAX_WAITING:
            trigger = _new(workflow, source, "pending", now)
            added.append(replace(trigger, events=len(same), note=note, chain=sorted(chain)))
        else:
            overflow += len(same)
    db.insert(*added)
    return joined + added, overflow


def _forward(
    db: Db, workflow: Workflow, arrivals: list[Arrival], source: str, now: datetime
) -> Trigger:
    for arrival in arrivals:
        payload = {"workflow": workflow.name, "event": plain(arrival.event)}
        enqueue(db, {workflow.destination or "": {}}, "event", payload, now)
    trigger = replace(_new(workflow, source, "forwarded", now), events=len(arrivals))
    db.insert(trigger)
    return trigger


def _obstacle(db: Db, workflow: Workflow) -> str | None:
    """Why the workflow cannot start its scout."""
    if not (workflow.enabled and workflow.scout):
        return "The workflow no longer starts a scout."
    if (config := find_config(db, workflow.scout)) is None:
        return f"The scout {workflow.scout} has been removed."
    return None if config.enabled else f"The scout {workflow.scout} is paused."


def _waiting(db: Db, name: str) -> Listing[Trigger]:
    return db.fetch(Trigger, "where workflow = ? and status = 'pending' order by rowid", name)


def _new(workflow: Workflow, source: str, status: str, now: datetime) -> Trigger:
    return Trigger(
        id=new_id(), workflow=workflow.name, source=source, status=status, created_at=now
    )
