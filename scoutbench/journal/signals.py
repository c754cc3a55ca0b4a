"""`scoutbench signal`. Hooks call it often, so a plain call is served without loading click."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path

from scoutbench.domain.clock import parse_duration
from scoutbench.errors import InvalidError
from scoutbench.journal import events
from scoutbench.journal.files import append
from scoutbench.locating import NOW_VARIABLE, find_root

SESSION_VARIABLE = "SCOUTBENCH_SESSION"
_OPTIONS = {
    "start": ("--session", "--detail", "--pid", "--deadline"),
    "end": ("--session", "--detail", "--status", "--exit-code"),
}


def signal_event(
    kind: str,
    name: str,
    *,
    at: datetime | None = None,
    session: str | None = None,
    detail: str = "",
    pid: str | int | None = None,
    deadline: str | None = None,
    status: str | None = None,
    exit_code: str | int | None = None,
) -> events.Event:
    """The event that the command's options describe."""
    session = os.environ.get(SESSION_VARIABLE, "") if session is None else session
    if kind == "start":
        event = events.start(name, session, pid=_number(pid), detail=detail, at=at)
        if deadline is not None:
            event = event._replace(deadline_seconds=parse_duration(deadline).total_seconds())
    elif status == events.ABORTED:
        raise InvalidError("Work that reports its own end was not aborted. Use 'failed'.")
    else:
        code = _number(exit_code)
        event = events.end(name, session, status=status, exit_code=code, detail=detail, at=at)
    return event.checked()


def send(root: Path | None, event: events.Event, *, as_json: bool = False) -> None:
    """Append the event. Trouble is only a warning, so that it stops no script under `set -e`."""
    written = root is not None and append(root, event)
    if not written:
        reason = f"{root}/data/journal cannot be written" if root else "no workspace was found"
        print(f"Warning: the signal was not recorded, because {reason}.", file=sys.stderr)
    if as_json:
        print(json.dumps({**json.loads(event.line()), "written": written}))


def send_if_plain(arguments: list[str]) -> bool:
    """Serve `[-C DIR] signal KIND NAME [--OPTION VALUE]...`. Anything else is left to click."""
    directory = None
    if arguments[:1] == ["-C"] and arguments[1:]:
        _, directory, *arguments = arguments
    if len(arguments) < 3 or arguments[0] != "signal" or os.environ.get(NOW_VARIABLE):
        return False
    _, kind, name, *rest = arguments
    if kind not in _OPTIONS or name.startswith("-") or len(rest) % 2:
        return False
    if not set(rest[::2]) <= set(_OPTIONS[kind]):
        return False
    options = {key[2:].replace("-", "_"): rest[2 * i + 1] for i, key in enumerate(rest[::2])}
    try:
        event = signal_event(kind, name, at=None, **options)
    except ValueError:
        return False
    send(find_root(directory), event)
    return True


def _number(value: str | int | None) -> int | None:
    return None if value is None else int(value)
