"""One line of the journal."""

import json
import os
from datetime import UTC, datetime
from typing import NamedTuple

from scoutbench.domain.clock import Clock
from scoutbench.domain.statuses import STATUSES
from scoutbench.errors import InvalidError

ABORTED = "aborted"
"""Never the work's own word: its supervisor says it, or the patrol does."""
DEFAULT_DEADLINE_SECONDS = 24 * 3600.0
LONGEST_NAME = 200
LONGEST_DETAIL = 1000
_LONGEST_DEADLINE_SECONDS = 366 * 24 * 3600
_LARGEST_NUMBER = 2**32
# A process's creation time is known only to about a second.
_CREATION_SLACK_SECONDS = 2


class Event(NamedTuple):
    kind: str
    """`start` or `end`. They pair by `session` and `name`."""
    session: str
    name: str
    source: str
    """`run` for a scout's run, `signal` for anything else."""
    at: datetime
    """By the workspace's clock, which `--now` moves."""
    wall: datetime
    status: str | None = None
    exit_code: int | None = None
    detail: str = ""
    pid: int | None = None
    host: str = ""
    deadline_seconds: float | None = None
    id: str = ""
    """Given by `drain`, and the same each time that the line is drained."""

    def process_is_gone(self) -> bool:
        """False when that cannot be known: no process was named, or it is on another machine."""
        import psutil

        if self.pid is None or self.host != _host():
            return False
        try:
            process = psutil.Process(self.pid)
            reused = process.create_time() > self.wall.timestamp() + _CREATION_SLACK_SECONDS
            return bool(reused or process.status() == psutil.STATUS_ZOMBIE)
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)

    def checked(self) -> "Event":
        """This event, if it is well formed."""
        texts = (self.name, self.session, self.host, self.source)
        if not all(_is_label(text) for text in texts) or not self.name.strip():
            raise InvalidError(
                f"Give a name, and keep it and the session to {LONGEST_NAME} printable characters."
            )
        if self.kind == "end" and self.status not in (*STATUSES, ABORTED):
            raise InvalidError(f"The status must be one of {', '.join(STATUSES)}.")
        if self.kind != "end" and (self.kind != "start" or self.status is not None):
            raise InvalidError("An event is a start, or an end with a status.")
        if not _within(self.pid, int, 0, _LARGEST_NUMBER // 2):
            raise InvalidError(f"{self.pid} is not a process id.")
        if not _within(self.exit_code, int, -_LARGEST_NUMBER // 2, _LARGEST_NUMBER // 2):
            raise InvalidError(f"{self.exit_code} is not an exit code.")
        if not _within(self.deadline_seconds, (int, float), 0, _LONGEST_DEADLINE_SECONDS):
            raise InvalidError("A deadline must be more than zero and less than a year.")
        detail = self.detail[:LONGEST_DETAIL].encode(errors="replace").decode()
        return self._replace(detail=detail)

    def line(self) -> bytes:
        fields = {key: value for key, value in self._asdict().items() if value is not None}
        del fields["id"]
        return json.dumps(fields, default=datetime.isoformat).encode()


def start(
    name: str,
    session: str = "",
    *,
    pid: int | None = None,
    deadline_seconds: float = DEFAULT_DEADLINE_SECONDS,
    detail: str = "",
    source: str = "signal",
    at: datetime | None = None,
) -> Event:
    """Work has begun. It is aborted if `pid` goes, or the deadline passes, before its end."""
    wall = Clock.wall()
    event = Event("start", session, name, source, at or wall, wall, detail=detail)
    return event._replace(pid=pid, host=_host(), deadline_seconds=deadline_seconds)


def end(
    name: str,
    session: str = "",
    *,
    status: str | None = None,
    exit_code: int | None = None,
    detail: str = "",
    source: str = "signal",
    at: datetime | None = None,
) -> Event:
    """Work has ended. Of `status` and `exit_code`, one that is left out follows from the other."""
    status = status or ("failed" if exit_code else "ok")
    if exit_code is None and status != ABORTED:
        exit_code = int(status in ("blocked", "failed"))
    wall = Clock.wall()
    return Event("end", session, name, source, at or wall, wall, status, exit_code, detail)


def parse(line: bytes, id: str) -> Event | None:
    """The event on a line; None for one that a full disk or a power cut has spoilt."""
    try:
        fields = json.loads(line)
        times = {key: datetime.fromisoformat(fields[key]).astimezone(UTC) for key in ("at", "wall")}
        return Event(**{**fields, **times, "id": id}).checked()
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        return None


def _is_label(text: object) -> bool:
    return isinstance(text, str) and len(text) <= LONGEST_NAME and text.isprintable()


def _within(value: float | None, kind: type | tuple[type, ...], low: int, high: int) -> bool:
    return value is None or (isinstance(value, kind) and low < value < high)


def _host() -> str:
    return os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
