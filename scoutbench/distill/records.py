"""What distillation stores."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from scoutbench.domain.records import Json, Record

SOURCES = ("agent", "mcp", "task", "workbench", "trace")


@dataclass(frozen=True, kw_only=True)
class Observation(Record):
    TABLE: ClassVar[str] = "observations"
    HEADLINE: ClassVar[tuple[str, ...]] = (
        *("id", "created_at", "source", "agent", "task_kind", "decision", "reasons"),
    )

    id: str
    source: str
    ref: str | None
    """The run, session or task."""
    user: str
    agent: str
    intent_hash: str
    candidate_id: str | None
    """None for a data query."""
    tools: list[str]
    answer_form: str | None
    answer_size: int
    templates: list[str]
    """The queries that worked, without their values."""
    decision: str
    task_kind: str
    reasons: list[str]
    signals: Json
    policy_version: int
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class Draft(Record):
    TABLE: ClassVar[str] = "skill_drafts"
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "name", "origin", "status", "description")

    id: str
    """That of its candidate, which has one draft at most."""
    origin: str
    """request or automatic."""
    status: str = "waiting"
    """waiting, accepted or dismissed."""
    name: str
    description: str
    body: str
    created_at: datetime
