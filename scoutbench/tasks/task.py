"""What is stored of a task, where its files are, and the `[tasks]` settings."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from scoutbench.domain.records import Json, Record
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError

KINDS = ("scout", "ship")
MODES = ("no-mistakes", "direct-PR", "local-only")
AGENT, PERSON = "agent", "person"
"""The two workers that are not commands."""
WORKER = "worker"
"""The actor on what came through a status line."""
TASK_VARIABLE = "SCOUTBENCH_TASK"
MAX_BRIEF = 10_000
MAX_LINE = 2_000
MAX_REPORT_BYTES = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Task(Record):
    TABLE: ClassVar[str] = "tasks"
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "kind", "status", "title", "summary", "created_at")

    id: str
    kind: str
    title: str
    brief: str
    """The user's own words."""
    created_at: datetime
    status: str = "new"
    """new, waiting, running, blocked, failed, reported, in_review, landed or closed."""
    summary: str = ""
    """The latest word on it."""
    question: str | None = None
    """What it was asked as a scout task, once it has been promoted."""
    report_id: str | None = None
    """The report in the inbox that it started from."""
    repo: str | None = None
    mode: str | None = None
    unattended: bool | None = None
    check_command: str | None = None
    depends_on: list[str] = field(default_factory=list)
    could_change: str | None = None
    related: list[Json] = field(default_factory=list)
    """What the search at intake found."""
    worker: str | None = None
    pid: int | None = None
    """The session that holds its worker's processes."""
    worktree: str | None = None
    base: str | None = None
    """The commit that its work starts from. None until both gates have been passed."""
    base_branch: str | None = None
    head: str | None = None
    """The commit that was handed in."""
    pull_request: str | None = None
    kept: list[str] = field(default_factory=list)
    """Git refs that hold work which never landed."""
    declared: bool = False
    """Whether its open decisions, or that there are none, are on record."""
    lines_read: int = 0
    lines_digest: str = ""
    look_at: datetime | None = None
    """When a tick next has a reason to look at it. Every tick looks at one that is running."""
    finished_at: datetime | None = None
    """When its report came in, or its change landed."""

    @property
    def branch(self) -> str:
        return f"scoutbench/{self.id}"


@dataclass(frozen=True, kw_only=True)
class TaskEvent(Record):
    TABLE: ClassVar[str] = "task_events"
    HEADLINE: ClassVar[tuple[str, ...]] = ("created_at", "actor", "kind", "text")

    task_id: str
    number: int
    created_at: datetime
    kind: str
    text: str
    actor: str


@dataclass(frozen=True, kw_only=True)
class Decision(Record):
    TABLE: ClassVar[str] = "task_decisions"
    IDENTITY: ClassVar[tuple[str, ...]] = ("task_id", "key")
    HEADLINE: ClassVar[tuple[str, ...]] = ("task_id", "key", "question", "answer")

    task_id: str
    key: str
    question: str
    created_at: datetime
    answer: str | None = None
    answered_at: datetime | None = None
    answered_by: str | None = None


@dataclass(frozen=True, kw_only=True)
class TaskSettings:
    worker: str | None = None
    """Used when `start` is given none."""
    workers: dict[str, str] = field(default_factory=dict)
    """Commands by name."""
    check: str | None = None
    """The repository's checks, for a `no-mistakes` task that names none."""
    merge_method: str = "squash"
    deadline_minutes: float = 120
    poll_minutes: float = 5

    def __post_init__(self) -> None:
        one_of(self.merge_method, "merge_method", ("squash", "merge", "rebase"))
        if not (0 < self.deadline_minutes <= 10_080 and 1 <= self.poll_minutes <= 10_080):
            raise InvalidError(
                "deadline_minutes is above 0, poll_minutes at least 1, and both at most 10,080."
            )


class Files:
    """A task's folder, which outlives its worktree."""

    def __init__(self, data: Path, task_id: str) -> None:
        self.folder = data / task_id
        self.brief = self.folder / "brief.md"
        self.report = self.folder / "report.md"
        self.status = self.folder / "status.txt"
        self.log = self.folder / "worker.log"
        self.notebook = self.folder / "investigation.ipynb"
        self.hooks = self.folder / "hooks"

    def worktree(self, kind: str) -> Path:
        """The one that scoutbench makes. A promoted task's first may have had to stay."""
        return self.folder.parent.resolve() / "worktrees" / f"{self.folder.name}-{kind}"

    def read_report(self) -> str:
        """Empty while there is none."""
        if not self.report.is_file():
            return ""
        with self.report.open("rb") as file:
            return file.read(MAX_REPORT_BYTES).decode("utf-8-sig", errors="replace").strip()
