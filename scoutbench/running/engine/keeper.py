"""The process between a caller and the cells: it supervises them and keeps their record."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from scoutbench.errors import ScoutbenchError
from scoutbench.running.engine import processes
from scoutbench.running.engine.imports import import_jsonschema
from scoutbench.running.engine.spawning import inherited, spawn
from scoutbench.running.engine.watchdog import Watchdog, death
from scoutbench.running.engine.wire import (
    Accepted,
    Cell,
    CellStarted,
    Ending,
    Event,
    Message,
    Order,
    Question,
    Task,
    describe,
)

# Before papermill, which would import it the slow way.
import_jsonschema()

from scoutbench.running.engine import notebooks  # noqa: E402
from scoutbench.running.engine.recorder import Recorder, record  # noqa: E402


def main(handle: int, fork_runner: Callable[[Connection], None] | None = None) -> None:
    processes.adopt_orphans()
    keeper = Keeper(inherited(handle), fork_runner)
    signal.signal(signal.SIGTERM, lambda *_: keeper.watchdog.leave())
    try:
        keeper.serve()
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        keeper.watchdog.leave()


class Keeper:
    def __init__(
        self, caller: Connection, fork_runner: Callable[[Connection], None] | None
    ) -> None:
        self._caller = caller
        self._exit_code: Callable[[], int]
        if fork_runner is None:
            process, self._runner = spawn("runner")
            pid, self._exit_code = process.pid, process.wait
        else:
            self._runner, theirs = Pipe()

            def run() -> None:
                caller.close()
                self._runner.close()
                fork_runner(theirs)

            pid = processes.fork(run)
            theirs.close()
            self._exit_code = lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        # Only now, because a process with threads must not fork.
        self.watchdog = Watchdog(caller)
        self.watchdog.follow(pid)

    def serve(self) -> None:
        while (order := self.watchdog.inbox.get()) and self.watchdog.is_following():
            self._caller.send(Accepted(os.getpid()))
            try:
                ending = self._execute(order)
            except Exception as error:
                known = isinstance(error, ScoutbenchError)
                ending = Ending("error", str(error) if known else describe(error))
            self.watchdog.disarm()
            if not ending.reusable:
                self.watchdog.clear()
            self._caller.send(ending)
            if not ending.reusable:
                return

    def _execute(self, order: Order) -> Ending:
        if not Path(order.setting.cwd).is_dir():
            return Ending("error", f"The notebook's folder {order.setting.cwd} does not exist.")
        if not (order.output or order.kernel):
            for event in self._run(order, _cells(order.notebook)):
                if isinstance(event, Ending):
                    return event
                self._caller.send(event)
        notebook = notebooks.prepare(*pickle.loads(order.notebook))
        play: Callable[[Recorder], Ending]
        if order.ending:
            play = partial(Recorder.play, events=[order.ending])
        elif order.kernel:
            from scoutbench.running.engine.kernel import play_on_kernel

            play = partial(play_on_kernel, order=order, watchdog=self.watchdog, ask=self._ask)
        else:
            play = partial(Recorder.play, events=self._run(order, notebooks.code_cells(notebook)))
        recorder = record(notebook, play)
        if order.output:
            if recorder.failed_at is not None:
                notebooks.mark_failure(notebook, recorder.failed_at)
            try:
                notebooks.write(notebook, Path(order.output), order.secrets)
            except OSError as error:
                trouble = f"The executed notebook could not be saved: {error}"
                if recorder.ending.ended == "finished":
                    return recorder.ending._replace(ended="error", error=trouble)
                return recorder.ending._replace(error=f"{recorder.ending.error} {trouble}")
        return recorder.ending

    def _run(self, order: Order, cells: list[Cell]) -> Iterator[Event]:
        """What the runner does with `cells`, always closed by an ending."""
        with suppress(OSError):
            self._runner.send(
                Task(cells, order.setting, bool(order.output or order.relay), order.last)
            )
        while True:
            try:
                message = self._runner.recv()
                if isinstance(message, Question):
                    self._runner.send(self._ask(message))
                    continue
            except (EOFError, OSError):
                # Still armed while waiting: a cell may have closed the connection and run on.
                ending = death(self._exit_code())
                yield self.watchdog.disarm() or ending
                return
            if isinstance(message, Ending):
                if not message.reusable:  # it takes a while to die, so let it begin
                    self.watchdog.dismiss()
                yield self.watchdog.disarm() or message
                return
            yield message

    def _ask(self, question: Question) -> bytes:
        self._caller.send(question)
        answer: bytes = self.watchdog.inbox.get()
        return answer


@lru_cache(maxsize=32)
def _cells(packed: bytes) -> list[Cell]:
    return notebooks.code_cells(notebooks.prepare(*pickle.loads(packed)))


def rehearse() -> None:
    """Record a small notebook, so that what papermill loads lazily is loaded before a fork."""
    cell = {"cell_type": "code", "source": "", "outputs": [], "id": "a"}
    cells = [{**cell, "execution_count": None, "metadata": {"tags": ["parameters"]}}]
    source = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}
    events: list[Event] = [
        CellStarted(0, 1),
        Message("stream", b'{"name": "stdout", "text": ""}'),
        Message("display_data", b'{"data": {}, "metadata": {}}'),
        Message("execute_result", b'{"data": {}, "metadata": {}, "execution_count": 1}'),
        Ending("finished"),
    ]
    record(notebooks.prepare(source, {"a": 1}), partial(Recorder.play, events=events))
