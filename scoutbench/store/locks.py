"""Locks that nobody waits for. The system frees one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def try_lock(path: Path) -> BaseFileLock | None:
    """The lock at `path`, which any thread may release; None if it is held."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


@contextmanager
def alone(path: Path) -> Iterator[bool]:
    """Hold the lock at `path` for the block, and say whether it was free."""
    lock = try_lock(path)
    try:
        yield lock is not None
    finally:
        if lock:
            lock.release()
