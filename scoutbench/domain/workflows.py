"""Workflows: when an event arrives, start a scout or call a webhook."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar

from scoutbench.domain.records import Json, Record


@dataclass(frozen=True, kw_only=True)
class Rule:
    """What a person sets on a workflow."""

    event: str
    where: str | None = None
    """A SQL condition on the event, such as `properties.action = 'opened'`."""
    scout: str | None = None
    destination: str | None = None
    """A name under `[destinations]` in the settings, which is sent each matching event."""
    note: str | None = None
    """A template for the run's note."""
    cooldown_minutes: float = 5
    """After it starts a run, events wait this long and then share the next one."""
    enabled: bool = True


@dataclass(frozen=True, kw_only=True)
class Workflow(Rule, Record):
    TABLE: ClassVar[str] = "workflows"
    IDENTITY: ClassVar[tuple[str, ...]] = ("name",)
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "name",
        "enabled",
        "event",
        "where",
        "scout",
        "destination",
        "note",
    )

    name: str
    since: datetime
    seen_load: int
    seen_records: int
    """With the two above, how far it has read."""
    started_at: datetime | None = None
    error: str | None = None
    """Why it cannot read further."""

    def is_cooling(self, now: datetime) -> bool:
        start = self.started_at
        return start is not None and start <= now < start + timedelta(minutes=self.cooldown_minutes)


@dataclass(frozen=True, kw_only=True)
class Trigger(Record):
    """What became of the events that gave one workflow the same note."""

    TABLE: ClassVar[str] = "triggers"
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "created_at",
        "workflow",
        "source",
        "events",
        "status",
        "note",
        "run_id",
        "reason",
    )

    id: str
    workflow: str
    source: str
    """load, record, command or http."""
    status: str
    """pending, started, forwarded (to the outbox) or dropped."""
    created_at: datetime
    events: int = 1
    note: str | None = None
    chain: list[str] = field(default_factory=list)
    """The workflows that led to it, its own included."""
    reason: str | None = None
    run_id: str | None = None


@dataclass(frozen=True)
class Arrival:
    """An event, with `uuid`, `timestamp`, `event`, `distinct_id` and `properties`."""

    event: Json
    chain: tuple[str, ...] = ()
    """The workflows that led to the run which recorded it."""
