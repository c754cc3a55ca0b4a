"""The caller's side of a job."""

import os
import pickle
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

from scoutbench.errors import ScoutbenchError
from scoutbench.running.engine.job import Answer, Execution, Job
from scoutbench.running.engine.launcher import launcher
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.engine.spawning import import_path
from scoutbench.running.engine.wire import (
    Ending,
    Event,
    Order,
    Question,
    Setting,
    describe,
    pack_answer,
    pack_refusal,
)

_START_SECONDS = 120
_ATTEMPTS = 3
_LONGEST_ERROR = 4000
_LOST = Ending("killed", "The process that supervised the notebook was killed.")
_ABORTED = Ending("killed", "The run was interrupted.")


def execute(job: Job, answer: Answer | None = None) -> Execution:
    """Run `job` in a fresh process, which is gone on return. Safe to call from many threads."""
    with Worker(reuse=False) as worker:
        return worker.execute(job, answer)


class Worker:
    """Runs jobs one after another in one process, replacing it when a job has spoilt it."""

    def __init__(self, *, reuse: bool = True) -> None:
        self._reuse = reuse
        self._keeper: Connection | None = None
        self._busy_pid: int | None = None
        self._aborted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def execute(self, job: Job, answer: Answer | None = None) -> Execution:
        began, self._aborted = time.monotonic(), False
        order = self._order(job)
        *_, ending = self._follow(order, answer)
        assert isinstance(ending, Ending)
        lost, aborted, self._aborted = ending is _LOST, self._aborted, False
        if lost and aborted:
            ending = _ABORTED
        if lost and order.output:
            # The outputs went with the keeper, but a failed run still leaves its notebook.
            list(self._follow(replace(order, ending=ending, last=True), None))
        try:
            result = pickle.loads(ending.result)
        except Exception as trouble:
            result = None
            ending = Ending("error", f"The run's result could not be read: {describe(trouble)}")
        error = ending.error and Redactor(job.secrets).text(ending.error)[:_LONGEST_ERROR]
        return Execution(
            ended=ending.ended, error=error, result=result, seconds=time.monotonic() - began
        )

    def events(self, job: Job) -> Iterator[Event]:
        """Run `job`, giving each event as it happens to a caller that records the notebook."""
        return self._follow(replace(self._order(job), relay=True), None)

    def abort(self) -> None:
        """From another thread, end the job in hand at once. An idle worker is left as it is."""
        self._aborted = True
        if pid := self._busy_pid:
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)

    def close(self) -> None:
        if self._keeper is not None:
            self._keeper.close()
        pid, self._keeper, self._busy_pid = self._busy_pid, None, None
        if pid is not None:
            from scoutbench.running.engine.processes import wait_until_gone

            wait_until_gone(pid)

    def _order(self, job: Job) -> Order:
        return Order(
            notebook=pickle.dumps((job.notebook, job.parameters)),
            setting=Setting(
                cwd=str(Path(job.cwd).absolute()),
                environment=dict(os.environ),
                path=import_path(),
                session=pickle.dumps(job.session),
            ),
            deadline_seconds=job.deadline_seconds,
            memory_mb=job.memory_mb,
            kernel=job.kernel,
            output=None if job.output is None else str(Path(job.output).absolute()),
            secrets=list(job.secrets),
            last=job.kernel or not self._reuse,
        )

    def _follow(self, order: Order, answer: Answer | None) -> Iterator[Event]:
        reusable = False
        try:
            keeper = self._place(order)
            if self._aborted:  # while the keeper was starting
                self.abort()
            while not isinstance(message := _receive(keeper), Ending):
                if isinstance(message, Question):
                    reply = _reply(message, answer)
                    with suppress(OSError):
                        keeper.send(reply)
                else:
                    yield message
            reusable, self._busy_pid = message.reusable, None
            launcher.learn(message.imported)
        finally:
            # Also the way out for KeyboardInterrupt: a keeper that is hung up on kills its job.
            if self._aborted or not reusable:
                self.close()
        yield message

    def _place(self, order: Order) -> Connection:
        """A keeper that has accepted `order`. One that died while idle has run none of it."""
        for _ in range(_ATTEMPTS):
            keeper = self._keeper = self._keeper or launcher.take()
            with suppress(EOFError, OSError):
                keeper.send(order)
                if keeper.poll(_START_SECONDS):
                    self._busy_pid = keeper.recv().pid
                    return keeper
            self.close()
        raise ScoutbenchError(
            f"The notebook engine could not start. Check the installation. {launcher.complaints()}"
        )


def _receive(keeper: Connection) -> Any:
    try:
        return keeper.recv()
    except (EOFError, OSError):
        return _LOST


def _reply(question: Question, answer: Answer | None) -> bytes:
    try:
        if answer is None:
            raise ScoutbenchError("The notebook asked a question, but the job has no `answer`.")
        return pack_answer(answer(pickle.loads(question.body)))
    except Exception as error:
        return pack_refusal(error)
