"""What the engine's processes say to each other.

Sessions, questions, answers and results travel as pickles inside the messages, so that the
keeper passes them on without importing or running anything that belongs to a job.
"""

import pickle
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scoutbench.running.engine.job import Ended


class Cell(NamedTuple):
    position: int
    source: str
    may_raise: bool


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Where a job runs, and with what."""

    cwd: str
    environment: dict[str, str] = field(repr=False)
    path: list[str]
    session: bytes


@dataclass(frozen=True, kw_only=True)
class Order:
    """From the caller to a keeper: one job."""

    notebook: bytes
    """The notebook and its parameters."""
    setting: Setting
    deadline_seconds: float | None
    memory_mb: float | None
    kernel: bool
    output: str | None
    secrets: list[str] = field(repr=False)
    last: bool
    """No job follows in this process."""
    relay: bool = False
    """The caller records the notebook itself, so send it every event."""
    ending: "Ending | None" = None
    """Run nothing, and write the notebook as having ended so."""


class Task(NamedTuple):
    """From a keeper to its runner."""

    cells: list[Cell]
    setting: Setting
    watched: bool
    last: bool


class Accepted(NamedTuple):
    pid: int


class Question(NamedTuple):
    body: bytes


class CellStarted(NamedTuple):
    position: int
    execution_count: int


class Message(NamedTuple):
    """A Jupyter message, its content as JSON."""

    kind: str
    content: bytes
    buffers: tuple[bytes, ...] = ()


class Ending(NamedTuple):
    ended: Ended
    error: str | None = None
    result: bytes = pickle.dumps(None)
    reusable: bool = False
    """The process is fit for another job."""
    imported: tuple[str, ...] = ()
    """Modules that the job had to import, and that the template could have ready."""


Event = CellStarted | Message | Ending


def describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def pack_answer(value: Any) -> bytes:
    return pickle.dumps((value, None))


def pack_refusal(error: Exception) -> bytes:
    try:
        packed = pickle.dumps((None, error))
        # An exception with its own __init__ can pickle and still fail to load.
        pickle.loads(packed)
    except Exception:
        return pickle.dumps((None, RuntimeError(describe(error))))
    return packed


def unpack_answer(packed: bytes) -> Any:
    value, error = pickle.loads(packed)
    if error is not None:
        raise error
    return value
