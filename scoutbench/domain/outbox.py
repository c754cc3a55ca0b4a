"""Messages waiting to leave, written in the same transaction as what they announce."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from scoutbench.domain.records import Json, Record


@dataclass(frozen=True, kw_only=True)
class Message(Record):
    TABLE: ClassVar[str] = "outbox"

    id: str
    destination: str
    """A name under `[destinations]` in the settings."""
    overrides: Json = field(default_factory=dict)
    kind: str
    """`report.filed` or `report.changed` (payload: the report, with `change`), `notice` (payload:
    `title`, `text`) or `event` (payload: the event that a workflow matched)."""
    scout: str | None = None
    report_id: str | None = None
    payload: Json
    created_at: datetime
    status: str = "pending"
    """pending, sent or dead."""
    attempts: int = 0
    next_attempt_at: datetime | None = None
    error: str | None = None
