"""Workflows, as people set them up and push events to them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from typing import Any

from scoutbench.domain.clock import Clock
from scoutbench.domain.config import checked_name
from scoutbench.domain.note_template import checked_template
from scoutbench.domain.records import Json, Listing, new_id, plain, to_json
from scoutbench.domain.validation import text, validated
from scoutbench.domain.workflows import Arrival, Rule, Trigger, Workflow
from scoutbench.errors import InvalidError, NotFoundError, RefusedError, ScoutbenchError, suggest
from scoutbench.ledger.activity import log_change
from scoutbench.ledger.request import current_world
from scoutbench.ledger.scouts import get_config
from scoutbench.schedule.workflows.matching import matching
from scoutbench.schedule.workflows.queue import accept, drop, drop_waiting
from scoutbench.services.config_checks import check_against_workspace
from scoutbench.store import Db
from scoutbench.tables.listing import latest_load
from scoutbench.workspace import Workspace

MAX_EVENT_BYTES = 1_000_000
MAX_COOLDOWN_MINUTES = 10_080
RECEIPTS_LAST = timedelta(days=7)


@dataclass(frozen=True)
class Workflows:
    workspace: Workspace

    def add(self, name: str, **rule: Any) -> Workflow:
        """Start `scout`, or call `destination`, for each `event` that arrives from now on.

        `event` is the workflow's name unless it is given. Repeating the call is safe.
        """
        given = {key: value for key, value in rule.items() if value is not None}
        checked = self._checked({"event": checked_name(name), **given})
        with self.workspace.store.transaction() as db:
            if existing := db.first(Workflow, "where name = ?", name):
                if _rule_of(existing) == vars(checked):
                    return existing
                raise RefusedError(
                    f"There is already a workflow named {name}. "
                    "Change it with `scoutbench workflow set`, or choose another name."
                )
            db.insert(workflow := Workflow(name=name, **vars(checked), **self._present(db)))
            log_change(db, self.workspace.author(), "workflow", name, None, vars(checked))
        return workflow

    def configure(self, name: str, /, **changes: Any) -> Workflow:
        """Change some settings. None returns one to its default."""
        before = _rule_of(self.get(name))
        given = {key: value for key, value in (before | changes).items() if value is not None}
        after = vars(self._checked({"event": name, **given}))
        changed = {key: value for key, value in after.items() if value != before[key]}
        with self.workspace.store.transaction() as db:
            workflow = _find(db, name)
            if changed:
                old = {key: getattr(workflow, key) for key in changed}
                log_change(db, self.workspace.author(), "workflow", name, old, changed)
            # What arrived while it was off, or listening to another event, is not its to answer.
            restart = self._present(db) if changed.keys() & {"event", "enabled"} else {}
            return db.update(workflow, **changed, **restart, error=None)

    def remove(self, name: str) -> Workflow:
        with self.workspace.store.transaction() as db:
            db.delete(workflow := _find(db, name))
            drop_waiting(db, name, "The workflow has been removed.")
            log_change(db, self.workspace.author(), "workflow", name, _rule_of(workflow), None)
        return workflow

    def get(self, name: str) -> Workflow:
        with self.workspace.store.read() as db:
            return _find(db, name)

    def triggers(self, name: str | None = None, *, limit: int | None = 100) -> Listing[Trigger]:
        """What became of the events that matched, newest first."""
        clause = "where coalesce(workflow = ?, true) order by rowid desc limit ?"
        with self.workspace.store.read() as db:
            found = db.fetch(Trigger, clause, name, limit)
            if name and not found:
                _find(db, name)
        return found

    def trigger(
        self,
        event: str,
        properties: Mapping[str, Any] | None = None,
        *,
        distinct_id: str | None = None,
        key: str | None = None,
        source: str = "command",
    ) -> Listing[Trigger]:
        """Hand an event to the workflows that listen to it; the next tick starts their runs.

        It is not added to `events`. A `key` that came within the last week is a repeat, and
        triggers nothing.
        """
        arrival = Arrival(self._event(event, properties, distinct_id))
        with self.workspace.store.read() as db:
            workflows, world = (
                db.fetch(Workflow, "order by name"),
                current_world(self.workspace, db),
            )
        if not (listeners := [w for w in workflows if w.event == event]):
            hint = suggest(event, {w.event for w in workflows})
            raise NotFoundError(
                f"No workflow listens to the event {event!r}."
                + (hint or " Make one with `scoutbench workflow add`.")
            )
        matched, faults = [], []
        for workflow in listeners:
            try:
                if workflow.enabled and matching(world, workflow, [arrival.event]):
                    matched.append(workflow)
            except ScoutbenchError as error:
                faults.append((workflow, f"Its condition failed: {error}"))
        now, triggers = self.workspace.now(), Listing[Trigger]()
        with self.workspace.store.transaction() as db:
            if key is None or _is_first(db, text(key, "An event's key", 300)):
                for workflow in matched:
                    triggers += accept(db, workflow, [arrival], source, now)
                triggers += [drop(db, w, source, 1, reason, now) for w, reason in faults]
        return triggers

    def refreshed(self, triggers: Listing[Trigger]) -> Listing[Trigger]:
        """These triggers as they now are."""
        with self.workspace.store.read() as db:
            return db.fetch(Trigger, "where id in ? order by rowid", [t.id for t in triggers])

    def list(self) -> Listing[Workflow]:
        with self.workspace.store.read() as db:
            return db.fetch(Workflow, "order by name")

    def _event(self, name: str, properties: object, distinct_id: object) -> Json:
        if not isinstance(properties, Mapping | None):
            raise InvalidError("An event's properties are an object of names and values.")
        try:
            values = plain(properties or {})
            size = len(to_json(values).encode())
        except (RecursionError, UnicodeError):
            raise InvalidError("An event's properties are too deep, or not valid text.") from None
        if size > MAX_EVENT_BYTES:
            raise InvalidError(f"The event takes {size:,} bytes; the limit is {MAX_EVENT_BYTES:,}.")
        person = None if distinct_id is None else text(str(distinct_id), "distinct_id", 1_000)
        return {
            "uuid": new_id(),
            "timestamp": self.workspace.now(),
            "event": text(name, "An event's name", 300),
            "distinct_id": person,
            "properties": values,
        }

    def _checked(self, values: Json) -> Rule:
        rule = validated(Rule, values, "The workflow")
        text(rule.event, "A workflow's event", 300)
        if not (rule.scout or rule.destination):
            raise InvalidError("A workflow needs a scout to start, a destination to call, or both.")
        if not 0 <= rule.cooldown_minutes <= MAX_COOLDOWN_MINUTES:
            raise InvalidError(f"cooldown_minutes must be from 0 to {MAX_COOLDOWN_MINUTES:,}.")
        if rule.where is not None:
            from scoutbench.tables.sql import check_expression

            check_expression(text(rule.where, "A workflow's condition", 20_000))
        if rule.destination:
            check_against_workspace(self.workspace, {"output_destinations": {rule.destination: {}}})
        with self.workspace.store.read() as db:
            scout = get_config(db, rule.scout).name if rule.scout else None
        return replace(rule, scout=scout, note=checked_template(rule.note) if rule.note else None)

    def _present(self, db: Db) -> Json:
        """The place from which a workflow reads only what is yet to arrive."""
        return {
            "since": self.workspace.now(),
            "seen_load": latest_load(db),
            "seen_records": db.value("select count(*) from records"),
        }


def _find(db: Db, name: str) -> Workflow:
    if workflow := db.first(Workflow, "where name = ?", name):
        return workflow
    known = [workflow.name for workflow in db.fetch(Workflow)]
    raise NotFoundError(f"There is no workflow named {name!r}.{suggest(name, known)}")


def _rule_of(workflow: Workflow) -> Json:
    return {field.name: getattr(workflow, field.name) for field in fields(Rule)}


def _is_first(db: Db, key: str) -> bool:
    # By real time, as a signature's age is, so that `--now` cannot make a request new again.
    db.execute("delete from receipts where received_at < ?", Clock.wall() - RECEIPTS_LAST)
    if db.value("select true from receipts where id = ?", key):
        return False
    db.execute("insert into receipts values (?, ?)", key, Clock.wall())
    return True
