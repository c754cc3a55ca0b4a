"""A process's engine workers, lent to one thread at a time so that their caches are reused."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from scoutbench.running.engine import Worker


class Workers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._aborted = False

    @contextmanager
    def borrow(self) -> Iterator[Worker]:
        with self._lock:
            if self._aborted:
                raise CancelledError
            if not self._idle:
                self._all.append(Worker())
                self._idle.append(self._all[-1])
            worker = self._idle.pop()
        try:
            yield worker
        finally:
            self._idle.append(worker)
        if self._aborted:  # the notebook did not fail: it was cut short
            raise CancelledError

    def abort(self) -> None:
        """End the notebooks that other threads are running, and lend no more."""
        with self._lock:
            self._aborted = True
            for worker in self._all:
                if worker not in self._idle:
                    worker.abort()

    def close(self) -> None:
        for worker in self._all:
            worker.close()
