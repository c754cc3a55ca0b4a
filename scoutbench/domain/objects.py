"""The workspace's own objects, which people edit and scouts may be granted a scope to write."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from scoutbench.domain.checks import Threshold
from scoutbench.domain.records import Json, Record

MAX_WRITES = 25
MAX_TABLE_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A named measure: an aggregate over a table, or a recipe with its own query."""

    definition: str
    owner: str
    grain: str = "1d"
    table: str = "events"
    measure: str | None = None
    where: str | None = None
    dimensions: list[str] = field(default_factory=list)
    query: str | None = None
    parameters: Json = field(default_factory=dict)
    """Defaults for the `$names` in `query`."""
    approved: bool = False
    checks: list[str] = field(default_factory=list)
    """For a recipe: SQL conditions that its rows must meet."""
    schema: dict[str, dict[str, str]] = field(default_factory=dict)
    """For a recipe: the tables and the typed fields that it read when it was approved."""
    steady: dict[str, list[str]] = field(default_factory=dict)
    """Those of the fields that had values every day."""


@dataclass(frozen=True, kw_only=True)
class Alert(Threshold):
    """The range that a saved metric should stay in."""

    metric: str


@dataclass(frozen=True, kw_only=True)
class Annotation:
    at: datetime
    text: str
    until: datetime | None = None
    kind: str = "note"
    """Such as deploy or campaign."""

    @classmethod
    def of(cls, body: Json) -> "Annotation":
        times: Json = {k: datetime.fromisoformat(body[k]) for k in ("at", "until") if body[k]}
        return cls(**body | times)


@dataclass(frozen=True, kw_only=True)
class View:
    sql: str


@dataclass(frozen=True, kw_only=True)
class SmallTable:
    rows: list[Json]
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Prose:
    """A notebook of Markdown, or a skill's body."""

    markdown: str


BODIES: dict[str, type[Any]] = {
    "notebook": Prose,
    "annotation": Annotation,
    "metric": Metric,
    "view": View,
    "table": SmallTable,
    "alert": Alert,
    "skill": Prose,
}
WRITE_SCOPES = tuple(f"{kind}:write" for kind in BODIES)


@dataclass(frozen=True, kw_only=True)
class Saved(Record):
    TABLE: ClassVar[str] = "objects"
    IDENTITY: ClassVar[tuple[str, ...]] = ("kind", "name")

    kind: str
    name: str
    body: Json
    updated_at: datetime
    updated_by: str


@dataclass(frozen=True, kw_only=True)
class Author:
    """Who makes a change, and when by their clock."""

    name: str
    now: datetime
    scout: str | None = None
    run_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Activity(Record):
    TABLE: ClassVar[str] = "activity"
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "created_at", "actor", "action", "kind", "name")

    id: str
    sequence: int
    created_at: datetime
    actor: str
    action: str
    kind: str
    name: str
    before: Json | None = None
    after: Json | None = None
    scout: str | None = None
    run_id: str | None = None
