"""Appending to the journal and draining it, with no line lost between the two.

A writer holds a shared lock on the current file, and checks that it still is the current one.
The drainer renames the file and then takes its lock alone, after which nobody can write to it.
Windows needs no lock, because it refuses to rename a file that is open.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from scoutbench.journal.events import Event, parse

if sys.platform != "win32":
    import fcntl

_CURRENT = "current.jsonl"
_ATTEMPTS = 200
_PAUSE_SECONDS = 0.001


class Drained(NamedTuple):
    events: list[Event]
    """In the order in which they were written."""
    unreadable: int = 0


def append(root: Path, event: Event) -> bool:
    """Add `event` to the journal of the workspace at `root`, and say whether that worked.

    It never raises and never waits for a lock: trouble here must not change the work's result.
    """
    with suppress(Exception):
        # The first line break ends whatever a failed write has left.
        line = b"\n" + event.checked().line() + b"\n"
        folder = _folder(root)
        folder.parent.mkdir(exist_ok=True)
        folder.mkdir(exist_ok=True)
        for _ in range(_ATTEMPTS):
            with (folder / _CURRENT).open("ab", buffering=0) as file:
                if _lock(file.fileno(), shared=True) and _is_at(file.fileno(), folder / _CURRENT):
                    return file.write(line) == len(line)
    return False


@contextmanager
def drain(root: Path) -> Iterator[Drained]:
    """Give what has been written, and delete it once the block has ended without an error.

    Commit inside the block. A drainer that dies is followed by one that gets the same events
    under the same ids. While one drainer is at work, another gets nothing.
    """
    folder = _folder(root)
    if not any(folder.glob("*.jsonl")):
        yield Drained([])
        return
    from filelock import FileLock, Timeout

    try:
        held = FileLock(folder / "drain.lock").acquire(blocking=False)
    except Timeout:
        held = None
    if held is None:
        yield Drained([])
        return
    with held:
        paths, parsed = [], list[Event | None]()
        for path in _rotate(folder):
            # Later files wait too, or an end could be seen before its start.
            if (content := _settled(path)) is None:
                break
            paths.append(path)
            lines = filter(bytes.strip, content.split(b"\n"))
            parsed += [parse(line, f"{path.stem}-{n}") for n, line in enumerate(lines)]
        yield Drained([event for event in parsed if event], parsed.count(None))
        for path in paths:
            path.unlink(missing_ok=True)


def _folder(root: Path) -> Path:
    return root / "data" / "journal"


def _rotate(folder: Path) -> list[Path]:
    """Set the current file aside, and list all that have been, oldest first."""
    waiting = sorted(folder.glob(f"{'[0-9]' * 9}-*.jsonl"))
    number = int(waiting[-1].name[:9]) + 1 if waiting else 0
    with suppress(FileNotFoundError, PermissionError):
        aside = folder / f"{number:09}-{os.urandom(8).hex()}.jsonl"
        waiting.append((folder / _CURRENT).rename(aside))
    return waiting


def _settled(path: Path) -> bytes | None:
    """The file's final content, or None while a writer is stuck in it."""
    with path.open("r+b") as file:
        for _ in range(_ATTEMPTS):
            if _lock(file.fileno(), shared=False):
                return file.read()
            time.sleep(_PAUSE_SECONDS)
    return None


def _lock(descriptor: int, *, shared: bool) -> bool:
    if sys.platform != "win32":
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
