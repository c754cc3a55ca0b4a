"""One interface over local threads and a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from scoutbench.cluster.workers import Workers
from scoutbench.domain.runs import Outcome
from scoutbench.errors import InvalidError
from scoutbench.ledger.request import Request
from scoutbench.running.supervisor import supervise
from scoutbench.store import Store

Result = TypeVar("Result")


class Pool(Protocol):
    width: int
    """How many tasks can run at once."""

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Call `task(workers, *arguments)`, with the engine workers of the process it lands in."""

    def close(self) -> None:
        """Drop the tasks that are left."""


class Threads:
    """Threads are enough, because every notebook runs in a process of its own."""

    def __init__(self, width: int | None) -> None:
        if width is not None and width < 1:
            raise InvalidError(f"workers is {width}; it must be at least 1.")
        self.width = width or getattr(os, "process_cpu_count", os.cpu_count)() or 1
        self.workers = Workers()
        self._threads = ThreadPoolExecutor(self.width)

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self._threads.submit(task, self.workers, *arguments)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.workers.abort()
        self._threads.shutdown()
        self.workers.close()


@contextmanager
def connect(address: str | None, root: Path, workers: int | None = None) -> Iterator[Pool]:
    """The Dask cluster at `address`, whose workers must see `root`; else this machine."""
    if address is None:
        pool: Pool = Threads(workers)
    else:
        from scoutbench.cluster.dask import Cluster

        pool = Cluster(address, root)
    with closing(pool):
        yield pool


def live_executor(pool: Pool, store: Store) -> Callable[[Request, str], Outcome]:
    """For `run_orders`: each live run gets a fresh process on the pool, and only reads `store`."""
    return lambda request, notebook: pool.submit(_run_live, request, store, notebook).result()


def _run_live(_workers: Workers, request: Request, store: Store, notebook: str) -> Outcome:
    return supervise(request, store, notebook=notebook)
