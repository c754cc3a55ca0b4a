"""One query that tells a tick which of its steps may have work, so an idle tick loads none.

An answer may be a false alarm: each step looks again, and more closely.
"""

from datetime import datetime
from typing import NamedTuple

from scoutbench.domain.state import RECORD_EVENT
from scoutbench.store import Store

NOTICE = "posture:"
"""Starts the keys of the reports in which the harness tells an owner about a scout."""
LEAST_FAILURES = 5

UNREAD_LOADS = (
    "enabled and exists(from data_files where table_name = 'events' and retired_at is null "
    "and (load > seen_load or (last >= since and first < $1 and since < $1)))"
)
UNREAD_RECORDS = (
    f"enabled and event = '{RECORD_EVENT}' and seen_records < (select count(*) from records)"
)


class Survey(NamedTuple):
    scouts: list[str]
    in_flight: list[str]
    slots: bool
    posture: bool
    intents: bool
    snoozes: bool
    checks: bool
    arrivals: bool
    triggers: bool
    messages: bool
    open_work: bool


_QUERY = f"""
select
    coalesce(list(name), []) as scouts,
    coalesce(list(name) filter (running is not null), []) as in_flight,
    count(*) filter (enabled and coalesce(next_slot <= $1, true) or planned_at > $1) > 0 as slots,
    count(*) filter (enabled and (status != 'active' or failures >= {LEAST_FAILURES})) > 0
        or list_has_any(
            coalesce(list(name) filter (status in ('active', 'paused')), []),
            (select coalesce(list(entity), []) from problems
                where starts_with(key, '{NOTICE}') and recovered_at is null)
        ) as posture,
    exists(from intents) as intents,
    exists(from reports where snoozed_until <= $1) as snoozes,
    exists(
        from checks where status in ('waiting', 'scheduled') and least(due_at, expires_at) <= $1
    ) as checks,
    exists(from workflows where ({UNREAD_LOADS}) or ({UNREAD_RECORDS})) as arrivals,
    exists(from triggers where status = 'pending') as triggers,
    exists(from outbox where status = 'pending') as messages,
    exists(from work where status = 'running') as open_work
from scouts join progress on name = scout
"""


def survey(store: Store, now: datetime) -> Survey:
    with store.read() as db:
        return Survey(**db.rows(_QUERY, now)[0])
