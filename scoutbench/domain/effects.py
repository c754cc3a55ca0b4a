"""What a run asks for. Nothing here has happened until the ledger commits it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal

from scoutbench.domain.checks import Claim
from scoutbench.domain.memory import Entry
from scoutbench.domain.records import Json, Record
from scoutbench.domain.reports import Finding


@dataclass(frozen=True, kw_only=True)
class Recovery:
    kind: Literal["recovery"] = "recovery"
    key: str
    at: datetime
    """When the data returned to normal."""
    text: str


@dataclass(frozen=True, kw_only=True)
class Edit:
    kind: Literal["edit"] = "edit"
    report_id: str
    changes: Json
    text: str


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    kind: Literal["follow_up"] = "follow_up"
    report: str
    """One of the scout's keys, or a report's id."""
    claim: Claim


@dataclass(frozen=True, kw_only=True)
class Verdict:
    check_id: str
    verdict: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Write:
    """A change to one of the workspace's own objects. No body deletes it."""

    kind: str
    name: str
    body: Json | None


@dataclass(frozen=True, kw_only=True)
class Output(Record):
    """One record of structured output."""

    TABLE: ClassVar[str] = "records"

    id: str
    run_id: str
    scout: str
    subject: str | None
    payload: Json
    created_at: datetime


@dataclass(kw_only=True)
class Effects:
    reports: list[Finding | Recovery | Edit | FollowUp] = field(default_factory=list)
    """In the order asked: a problem may recover and come back within one run."""
    memory: dict[str, Entry | None] = field(default_factory=dict)
    """None forgets the key."""
    records: list[Output] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    cursors: dict[str, Any] = field(default_factory=dict)
    verdict: Verdict | None = None
    fresh_tables: list[str] = field(default_factory=list)
    """Tables seen to be fresh, which ends any report that they were stale."""
