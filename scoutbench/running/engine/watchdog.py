"""The keeper's second thread: it kills a job that is past a limit, or whose caller has gone."""

import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NoReturn

import psutil

from scoutbench.running.engine import processes
from scoutbench.running.engine.wire import Ending, Order

_TICK_SECONDS = 0.05
_CENSUS_SECONDS = 0.5


class Watchdog:
    """It alone reads from the caller, so a hang-up is noticed whatever the keeper is doing."""

    def __init__(self, caller: Connection) -> None:
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.cleanups: list[Callable[[], object]] = []
        self._caller = caller
        self._lock = threading.Lock()
        self._order: Order | None = None
        self._verdict: Ending | None = None
        self._began = self._counted = 0.0
        self._main: psutil.Process | None = None
        # Remembered, because only Linux lets a detached process be found afterwards.
        self._family: set[psutil.Process] = set()
        threading.Thread(target=self._watch, daemon=True).start()

    def follow(self, pid: int) -> None:
        """Name the process that runs the cells."""
        with self._lock:
            self._main = psutil.Process(pid)
            self._family = {self._main}

    def dismiss(self) -> None:
        """Kill that process, which has no more cells to run."""
        with self._lock:
            processes.kill(self._family)
            self._main = None

    def is_following(self) -> bool:
        return self._main is not None and processes.is_alive(self._main)

    def arm(self, order: Order) -> None:
        with self._lock:
            self._began = self._counted = time.monotonic()
            self._order, self._verdict = order, None

    def disarm(self) -> Ending | None:
        """Stop watching, and say why the job was killed if it was."""
        with self._lock:
            self._order = None
            return self._verdict

    def clear(self) -> None:
        """Leave nothing of the job behind."""
        processes.kill_descendants(self._family)
        for cleanup in self.cleanups:
            cleanup()

    def leave(self) -> NoReturn:
        try:
            self.clear()
        finally:
            processes.leave()

    def _watch(self) -> None:
        checked = 0.0
        try:
            while True:
                if self._caller.poll(_TICK_SECONDS if self._order else None):
                    message = self._caller.recv()
                    # Armed here, or this thread would go back to waiting with no timeout.
                    if isinstance(message, Order):
                        self.arm(message)
                    self.inbox.put(message)
                if time.monotonic() - max(checked, self._began) >= _TICK_SECONDS:
                    checked = time.monotonic()
                    with self._lock:
                        self._check(checked)
        finally:
            self.leave()

    def _check(self, now: float) -> None:
        if self._order is None:
            return
        if now - self._counted >= _CENSUS_SECONDS:
            self._counted = now
            self._family = {*filter(processes.is_alive, self._family), *processes.descendants()}
        self._verdict = self._verdict or self._breach(self._order, now)
        # A dead runner's forks could hold its connection open, and the keeper would wait on.
        if self._verdict or (self._main and not self.is_following()):
            processes.kill({*self._family, *processes.descendants()})

    def _breach(self, order: Order, now: float) -> Ending | None:
        if order.deadline_seconds is not None and now - self._began > order.deadline_seconds:
            return Ending(
                "deadline",
                f"The run passed its deadline of {order.deadline_seconds:g} seconds "
                "and was stopped.",
            )
        if order.memory_mb is not None and all(
            processes.megabytes(self._family, exact=exact) > order.memory_mb
            for exact in (False, True)
        ):
            return Ending(
                "memory",
                f"The run passed its memory cap of {order.memory_mb:g} MB and was stopped.",
            )
        return None


def death(code: int) -> Ending:
    """How a run ended whose process stopped with `code` and no word."""
    if code < 0:
        return Ending(
            "killed", f"The notebook's process was killed by {processes.signal_name(-code)}."
        )
    return Ending("exited", f"The notebook's process exited with code {code} before it finished.")
