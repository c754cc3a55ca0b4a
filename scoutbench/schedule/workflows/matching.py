"""Finding the events that a workflow has not seen. Its condition is always guarded SQL."""

import json
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from scoutbench.domain.records import Json, new_id, plain, to_json
from scoutbench.domain.workflows import Arrival, Rule, Trigger, Workflow
from scoutbench.errors import ScoutbenchError
from scoutbench.ledger.request import World, current_world
from scoutbench.schedule.survey import UNREAD_LOADS, UNREAD_RECORDS
from scoutbench.schedule.workflows.queue import MAX_WAITING, accept, drop
from scoutbench.store import Db
from scoutbench.tables.catalog import EVENT_COLUMNS, DataFile, Table
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

MAX_LOADED = 10_000
"""How many of a workflow's newly loaded matches one tick reads."""

_COLUMNS = dict.fromkeys(EVENT_COLUMNS, "VARCHAR")
_COLUMNS |= {"timestamp": "TIMESTAMP WITH TIME ZONE", "properties": "JSON"}


def read_arrivals(workspace: Workspace) -> None:
    """Queue what has been loaded or recorded since each workflow last looked."""
    now = workspace.now()
    with workspace.store.read() as db:
        world = current_world(workspace, db)
        clause = f"where ({UNREAD_LOADS}) or ({UNREAD_RECORDS}) order by name"
        names = [workflow.name for workflow in db.fetch(Workflow, clause, now)]
    for name in names:
        try:
            _read_loaded(workspace, world, name)
            while _read_records(workspace, world, name):
                pass
        except ScoutbenchError as error:  # it stays where it is, and the other workflows go on
            with workspace.store.transaction() as db:
                db.execute("update workflows set error = ? where name = ?", str(error), name)


def matching(world: World, rule: Rule, events: list[Json]) -> list[Json]:
    """Those of `events`, which are in no table, that meet the rule's condition."""
    if rule.where is None or not events:
        return events
    import polars as pl

    # As a table of their own, they meet the very same SQL as loaded events do.
    rows = [{**event, "properties": to_json(event["properties"])} for event in events]
    path = world.root / "data" / "scratch" / f"{new_id()}.parquet"
    path.parent.mkdir(exist_ok=True)
    first, last = (bound(event["timestamp"] for event in events) for bound in (min, max))
    file = DataFile(
        path=str(path), rows=len(rows), first=first, last=last, load=0, columns=_COLUMNS
    )
    table = Table(name="events", time="timestamp", columns=_COLUMNS, files=(file,))
    catalog = replace(world.catalog, tables={**world.catalog.tables, "events": table})
    try:
        pl.DataFrame(rows, schema_overrides={"distinct_id": pl.String}).write_parquet(path)
        reader = replace(world, catalog=catalog).reader(last + timedelta(microseconds=1))
        chosen = set(reader.sql(f"select uuid {_source(rule)}", guarded=True)["uuid"])
    finally:
        path.unlink(missing_ok=True)
    return [event for event in events if event["uuid"] in chosen]


def _source(rule: Rule) -> str:
    from scoutbench.tables.sql import check_expression, literal

    condition = check_expression(rule.where or "true")
    return f"from events where event = {literal(rule.event)} and {condition}"


def _read_loaded(workspace: Workspace, world: World, name: str) -> None:
    with workspace.store.read() as db:
        clause = f"where name = $2 and {UNREAD_LOADS}"
        workflow = db.first(Workflow, clause, workspace.now(), name)
    if workflow is None or workflow.seen_load > world.catalog.load:
        return
    # A clock that has been set back must not hide rows that are then marked as read.
    until = max(workspace.now(), workflow.since)
    reader = world.reader(until, since=workflow.since, seen_load=workflow.seen_load)
    events, unread = _loaded_matches(reader, workflow)
    with workspace.store.transaction() as db:
        if _is_current(db, workflow):
            accept(db, workflow, [Arrival(event) for event in events], "load", workspace.now())
            if unread:
                reason = f"More than {MAX_LOADED:,} matching events were loaded at once."
                drop(db, workflow, "load", unread, reason, workspace.now())
            db.update(workflow, since=until, seen_load=world.catalog.load, error=None)


def _loaded_matches(reader: "Reader", workflow: Workflow) -> tuple[list[Json], int]:
    """The newest matches, oldest first, and how many older ones are past the limit."""
    source = f"{_source(workflow)} and timestamp >= $since"
    query = f"select {', '.join(EVENT_COLUMNS)} {source} order by timestamp desc, uuid"
    rows = reader.sql(query, guarded=True, limit=MAX_LOADED).reverse().to_dicts()
    total = len(rows)
    if total == MAX_LOADED:
        total = reader.sql(f"select count(*) {source}", guarded=True).item()
    return _decoded(rows), total - len(rows)


def _read_records(workspace: Workspace, world: World, name: str) -> bool:
    """Queue one page of records, in the order of their commits, and say whether there was one."""
    with workspace.store.read() as db:
        if (workflow := db.first(Workflow, f"where name = ? and {UNREAD_RECORDS}", name)) is None:
            return False
        page = "from records order by rowid limit ? offset ?"
        records = db.arrow(page, MAX_WAITING, workflow.seen_records)
        runs = list(set(records["run_id"].to_pylist()))
        chains: dict[str | None, set[str]] = {}
        for trigger in db.fetch(Trigger, "where run_id in ?", runs):
            chains.setdefault(trigger.run_id, set()).update(trigger.chain)
    from scoutbench.tables.sql.records import RecordEvents

    events = matching(world, workflow, _decoded(RecordEvents(records).rows.to_pylist()))
    arrivals = [Arrival(e, tuple(chains.get(e["properties"]["run_id"], ()))) for e in events]
    with workspace.store.transaction() as db:
        if _is_current(db, workflow):
            accept(db, workflow, arrivals, "record", workspace.now())
            db.update(workflow, seen_records=workflow.seen_records + len(records), error=None)
    return True


def _is_current(db: Db, workflow: Workflow) -> bool:
    """False once another tick has read the same events, or the workflow has been edited."""
    return db.first(Workflow, "where name = ?", workflow.name) == workflow


def _decoded(rows: list[Json]) -> list[Json]:
    return [{**row, "properties": plain(json.loads(row["properties"] or "{}"))} for row in rows]
