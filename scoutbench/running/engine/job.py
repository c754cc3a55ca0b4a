"""What the engine is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

Ended = Literal["finished", "error", "exited", "killed", "deadline", "memory"]
Answer = Callable[[Any], Any]


class Session(Protocol):
    """The caller's agent inside the notebook's process. It and its results are pickled."""

    def start(self, ask: Answer) -> None:
        """Called before the first cell. `ask` is a blocking call to the caller's `answer`."""

    def finish(self) -> Any:
        """Called after the last cell, or after `Stop`."""

    def fail(self, error: BaseException) -> Any:
        """Called instead of `finish` when a cell raises, `SystemExit` included."""


@dataclass(frozen=True, kw_only=True)
class Job:
    notebook: dict[str, Any]
    """The notebook's JSON."""
    cwd: Path
    parameters: dict[str, Any] = field(default_factory=dict)
    session: Session | None = None
    deadline_seconds: float | None = None
    memory_mb: float | None = None
    """Counts the notebook's process and everything that it starts."""
    kernel: bool = False
    """Run on a real ipykernel."""
    output: Path | None = None
    """Where the executed notebook goes. Without it, no output is even formatted."""
    secrets: list[str] = field(default_factory=list, repr=False)


@dataclass(frozen=True, kw_only=True)
class Execution:
    ended: Ended
    error: str | None = None
    result: Any = None
    """What the session's `finish` or `fail` returned; None when neither was reached."""
    seconds: float = 0.0
