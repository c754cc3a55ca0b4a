"""Each call runs on a thread of its own, so that it can outlast a client's patience."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from scoutbench.domain.records import Json, new_id
from scoutbench.errors import NotFoundError, RefusedError

MAX_RUNNING = 32
MAX_KEPT = 100

current_job: ContextVar["Job"] = ContextVar("current_job")


@dataclass(kw_only=True)
class Job:
    client: str
    id: str = field(default_factory=new_id)
    cancel: Event = field(default_factory=Event)
    future: Future[Any] = field(default_factory=Future)
    done: int = 0
    total: int | None = None

    def progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    def to_json_value(self) -> Json:
        going = {"job": self.id, "status": "running", "done": self.done, "total": self.total}
        return going | {"next": "It carries on. Call job-wait for its result, or job-cancel."}


class Jobs:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MAX_RUNNING, "mcp")
        self._running: dict[str, Job] = {}
        self._kept: dict[str, Job] = {}

    def start(self, client: str, work: Callable[[], Any]) -> Job:
        job = Job(client=client)

        def run() -> Any:
            current_job.set(job)
            try:
                if job.cancel.is_set():
                    raise RefusedError("It was cancelled before it began.")
                return work()
            finally:
                del self._running[job.id]

        self._running[job.id] = job
        job.future = self._threads.submit(run)
        return job

    def keep(self, job: Job) -> Job:
        """Hold a job whose caller has stopped waiting, so that it can be asked for again."""
        self._kept[job.id] = job
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return job

    def get(self, job_id: str) -> Job:
        if job_id not in self._kept:
            raise NotFoundError(f"There is no job {job_id!r}. Jobs end with their server.")
        return self._kept[job_id]

    def close(self) -> None:
        """Stop what can be stopped, and let the rest commit."""
        for job in list(self._running.values()):
            job.cancel.set()
        self._threads.shutdown()
