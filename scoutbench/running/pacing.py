"""Doing jobs side by side and handing back their results in order, but not at any price."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

Result = TypeVar("Result")


def paced(jobs: Sequence[Callable[[], Result]], width: int, patience: float) -> Iterator[Result]:
    """Each job's result, in order, with `width` of them at work at once.

    A job that has taken `patience` seconds holds up no other: it gives up both its share of
    `width` and its place in the order.
    """
    if len(jobs) == 1:  # on this thread, where Ctrl-C reaches it
        yield jobs[0]()
        return
    waiting = deque(jobs)
    deadlines: dict[Future[Result], float] = {}
    while waiting or deadlines:
        now = time.monotonic()
        working = [future for future in deadlines if not future.done()]
        prompt = [future for future in working if deadlines[future] > now]
        ahead = list(deadlines)[: list(deadlines).index(prompt[0]) if prompt else None]
        if waiting and len(prompt) < width:
            deadlines[_start(waiting.popleft())] = now + patience
        elif finished := [future for future in ahead if future not in working]:
            del deadlines[finished[0]]
            yield finished[0].result()
        else:
            wait(working, deadlines[prompt[0]] - now if prompt else None, FIRST_COMPLETED)


def _start(job: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    # A daemon, so that Ctrl-C ends the command without waiting for the job's deadline.
    threading.Thread(target=work, daemon=True).start()
    return future
