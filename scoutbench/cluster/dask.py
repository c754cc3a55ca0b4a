"""Dask distributed. Tasks change no state, so Dask may repeat one whose worker has died."""

import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from scoutbench.cluster.workers import Workers
from scoutbench.errors import RefusedError, ScoutbenchError, import_extra

CONNECT_SECONDS = 10

Result = TypeVar("Result")

# A Dask worker serves many short tasks, and keeps its engine workers between them.
_WORKERS = Workers()


class Cluster:
    def __init__(self, address: str, root: Path) -> None:
        distributed = import_extra("distributed", "dask")
        if not address.strip():  # Dask would start a cluster of its own
            raise RefusedError("A cluster's address is empty. Write it as tcp://HOST:8786.")
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise RefusedError(
                f"No Dask scheduler answers at {address}: {error}. Start one with `dask "
                "scheduler`, and give its address as tcp://HOST:8786."
            ) from None
        try:
            self.width = self._count_threads(address, root)
        except BaseException:
            self._client.close()
            raise
        self._killed: type[Exception] = distributed.KilledWorker
        self._executor = self._client.get_executor(pure=False)

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        # As bytes, or Dask would walk the arguments and rebuild each dataclass in them.
        remote = self._executor.submit(_call, pickle.dumps((task, arguments)))
        future: Future[Result] = Future()
        remote.add_done_callback(partial(self._relay, future))
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()

    def _relay(self, future: Future[Any], remote: Future[Any]) -> None:
        """Pass a task's end on, with the cluster's own troubles as errors to act on."""
        try:
            future.set_result(remote.result())
        except self._killed:
            reason = "A task killed every Dask worker that tried it. Give them more memory."
            future.set_exception(ScoutbenchError(reason))
        except CancelledError:
            reason = "The Dask cluster has gone away. Start it again, or run without --cluster."
            future.set_exception(ScoutbenchError(reason))
        except BaseException as error:
            future.set_exception(error)

    def _count_threads(self, address: str, root: Path) -> int:
        """Refuses a cluster that could not do the work, before any is sent."""
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise RefusedError(
                f"The cluster has no workers. Start some with `dask worker {address}`."
            ) from None
        answers = self._client.run(_survey, str(root), on_error="return")
        wanted = version("scoutbench")
        for worker, answer in answers.items():
            if isinstance(answer, OSError):  # it has just died, and the others may do
                continue
            if isinstance(answer, Exception) or answer[0] != wanted:
                raise RefusedError(f"Install scoutbench {wanted} on the Dask worker {worker}.")
            if not answer[1]:
                raise RefusedError(
                    f"The Dask worker {worker} cannot see {root}. Put the workspace on storage "
                    "that every worker mounts at that path."
                )
        return max(sum(self._client.nthreads().values()), 1)


def _survey(root: str) -> tuple[str, bool]:
    return version("scoutbench"), Path(root).is_dir()


def _call(packed: bytes) -> Any:
    task, arguments = pickle.loads(packed)
    return task(_WORKERS, *arguments)
