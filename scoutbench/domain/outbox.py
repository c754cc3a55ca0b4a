"""Messages waiting to leave, written in the same transaction as what they announce."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar

from scoutbench.domain.clock import parse_duration
from scoutbench.domain.records import Json, Record, stable_id

STATUSES = ("pending", "sent", "dead", "dropped")
BACKOFF = ("5s", "1m", "5m", "30m", "2h", "5h", "10h", "14h", "20h", "24h")
MAX_ATTEMPTS = len(BACKOFF) + 1


@dataclass(frozen=True, kw_only=True)
class Message(Record):
    TABLE: ClassVar[str] = "outbox"
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "id",
        "destination",
        "kind",
        "report_id",
        "status",
        "attempts",
        "next_attempt_at",
        "error",
    )

    id: str
    sequence: int = 0
    destination: str
    """A name under `[destinations]` in the settings."""
    overrides: Json = field(default_factory=dict)
    kind: str
    """`report.filed` or `report.changed` (payload: the report, with `change`), `notice` (payload:
    `title`, `text`) or `event` (payload: the event that a workflow matched)."""
    scout: str | None = None
    report_id: str | None = None
    payload: Json
    """Emptied once the message is sent or dropped."""
    created_at: datetime
    status: str = "pending"
    """pending, sent, dead (given up on) or dropped (no longer wanted)."""
    attempts: int = 0
    next_attempt_at: datetime | None = None
    next_attempt_wall: datetime | None = None
    """The same wait by the wall clock. Either one ends it, so `--now` cannot strand a message."""
    throttled: bool = False
    """The receiver asked for this wait, so the destination's other messages share it."""
    progress: Json = field(default_factory=dict)
    """What has arrived so far, so that a retry repeats no part."""
    error: str | None = None

    def backoff(self) -> timedelta:
        """The wait after its latest attempt, spread by up to a tenth so retries do not bunch."""
        spread = int(stable_id(self.id, self.attempts), 16) % 100 / 1000
        return parse_duration(BACKOFF[min(max(self.attempts, 1), len(BACKOFF)) - 1]) * (1 + spread)
