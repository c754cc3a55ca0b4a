"""One query that tells a tick which of its steps may have work, so an idle tick loads none.

An answer may be a false alarm: each step looks again, and more closely.
"""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from scoutbench.domain.state import RECORD_EVENT
from scoutbench.store import Store

NOTICE = "posture:"
"""Starts the keys of the reports in which the harness tells an owner about a scout."""
OPEN_NOTICES = f"scout = 'scoutbench' and starts_with(key, '{NOTICE}') and recovered_at is null"
LEAST_FAILURES = 5

UNREAD_LOADS = (
    "enabled and exists(from data_files where table_name = 'events' and retired_at is null "
    "and (load > seen_load or (last >= since and first < $1 and since < $1)))"
)
UNREAD_RECORDS = (
    f"enabled and event = '{RECORD_EVENT}' and seen_records < (select count(*) from records)"
)


class Survey(NamedTuple):
    scouts: set[str]
    in_flight: set[str]
    slots: bool
    posture: bool
    sources: bool
    intents: bool
    snoozes: bool
    checks: bool
    arrivals: bool
    triggers: bool
    messages: bool
    open_work: bool
    tasks: bool


_WORK = {
    "sources": "source_states",
    "intents": "intents",
    "snoozes": "reports where snoozed_until <= $1",
    "checks": "checks where status in ('waiting', 'scheduled') and least(due_at, expires_at) <= $1",
    "arrivals": f"workflows where ({UNREAD_LOADS}) or ({UNREAD_RECORDS})",
    "triggers": "triggers where status = 'pending'",
    "messages": "outbox where status = 'pending'",
    "open_work": "work where status = 'running'",
    "tasks": "tasks where status = 'running' or look_at <= $1",
}
_SCOUTS = {
    "scouts": "name from scouts",
    "enabled": "name from scouts where enabled",
    "held": "name from scouts where status in ('pending_pause', 'paused_by_system')",
    "in_flight": "scout from progress where running is not null",
    "due": "scout from progress where coalesce(next_slot <= $1 or planned_at > $1, true)",
    "failing": f"scout from progress where failures >= {LEAST_FAILURES}",
    "told": f"entity from problems where {OPEN_NOTICES}",
}
# As subqueries of one row, these take twenty times as long to plan.
_QUERY = " union all ".join(
    [
        *(f"select '{key}' as key, {source}" for key, source in _SCOUTS.items()),
        *(f"(select '{key}', '' from {source} limit 1)" for key, source in _WORK.items()),
    ]
)


def survey(store: Store, now: datetime) -> Survey:
    found: defaultdict[str, set[str]] = defaultdict(set)
    with store.read() as db:
        for row in db.rows(_QUERY, now):
            found[row["key"]].add(row["name"])
    enabled, held = found["enabled"], found["held"]
    return Survey(
        scouts=found["scouts"],
        in_flight=found["in_flight"],
        slots=bool(enabled & found["due"]),
        posture=bool(enabled & (held | found["failing"]) or found["told"] - held),
        **{key: bool(found[key]) for key in _WORK},
    )
