"""What every tool works with: the workbench as the client's own, the grants and the jobs."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from pydantic import Field

from scoutbench.distill import observe
from scoutbench.domain.records import Json, new_id
from scoutbench.mcp.grants import Grants
from scoutbench.mcp.jobs import Jobs, current_job
from scoutbench.replay.spread import Options
from scoutbench.settings import FILE_NAME, Settings
from scoutbench.workbench import Workbench
from scoutbench.workspace import Workspace

OBSERVED_STEPS = 200

Limit = Annotated[int, Field(ge=1, le=1_000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Budget = Annotated[
    float | None, Field(gt=0, le=1e6, description="Required where a model takes part.")
]
Start = Annotated[str, Field(description="A time, or a distance back such as -30d.")]

Method = TypeVar("Method", bound=Callable[..., Any])


class Desk:
    def __init__(self, workspace: Workspace, scopes: Iterable[str]) -> None:
        self.workspace = workspace
        self.grants = Grants(frozenset(scopes))
        self.jobs = Jobs()
        self._session = new_id()
        self._steps: deque[Json] = deque(maxlen=OBSERVED_STEPS)

    @property
    def bench(self) -> Workbench:
        """It acts in the client's name, and on today's settings, since a server lives for days."""
        settings = Settings.read(self.workspace.root / FILE_NAME)
        actor = f"{self.workspace.actor} (mcp:{current_job.get().client})"
        return Workbench(replace(self.workspace, settings=settings, actor=actor))

    def observe(self, tool: str, *, ok: bool, note: str) -> None:
        """If the workspace observes its use, this session is one piece of work."""
        self._steps.append({"tool": tool, "ok": ok, "note": note})
        trace, client = {"steps": list(self._steps)}, current_job.get().client
        observe(self.bench.workspace, "mcp", trace, agent=client, ref=self._session)


@dataclass(frozen=True)
class Toolbox:
    """Each public method of a subclass is a tool, named as it is with hyphens."""

    desk: Desk

    @property
    def bench(self) -> Workbench:
        return self.desk.bench

    @property
    def grants(self) -> Grants:
        return self.desk.grants

    @property
    def how(self) -> Options:
        job = current_job.get()
        return {"progress": job.progress, "cancel": job.cancel}


def needs(scope: str) -> Callable[[Method], Method]:
    """Marks a tool that is not offered without `scope`. An unmarked one only reads."""

    def mark(method: Method) -> Method:
        method.__dict__["scope"] = scope
        return method

    return mark


def picked(record: object, *names: str) -> Json:
    return {name: getattr(record, name) for name in names}


def given(**values: Any) -> Json:
    return {name: value for name, value in values.items() if value is not None}
