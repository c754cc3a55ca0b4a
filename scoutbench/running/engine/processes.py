"""Finding, measuring and ending the processes that a notebook started."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PATIENCE_SECONDS = 5


def adopt_orphans() -> None:
    """Become the parent of any descendant that detaches, so that it can still be found."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, 9)


def fork(work: Callable[[], object]) -> int:
    """Do `work` in a child that never returns into its parent's code."""
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        work()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)


def descendants() -> list[psutil.Process]:
    return list(psutil.Process().children(recursive=True))


def has_children() -> bool:
    if sys.platform != "linux":
        return bool(descendants())
    # A hundred times quicker than reading every process's parent.
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_descendants(known: Iterable[psutil.Process] = ()) -> None:
    """Kill and reap until none is left: one may fork while the others are being killed."""
    kill(known)
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while has_children() and time.monotonic() < give_up:
        kill(found := descendants())
        psutil.wait_procs(found, timeout=0.05)


def leave(known: Iterable[psutil.Process] = ()) -> NoReturn:
    """End this process and all that it started."""
    try:
        kill_descendants(known)
    finally:
        os._exit(0)


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def wait_until_gone(pid: int) -> None:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        while is_alive(process) and time.monotonic() < give_up:
            time.sleep(0.002)


def megabytes(processes: Iterable[psutil.Process], *, exact: bool = False) -> float:
    """Resident memory. `exact` is slower, and counts a page that forks share only once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            if exact and sys.platform == "linux":
                total += process.memory_full_info().pss
            else:
                total += process.memory_info().rss
    return total / 2**20


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
