"""The process that runs the cells."""

import asyncio
import atexit
import builtins
import gc
import getpass
import os
import random
import signal
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from IPython.core.async_helpers import get_asyncio_loop
from jupyter_client.session import json_packer

from scoutbench.running.engine import processes
from scoutbench.running.engine.attendance import Attendance, Line
from scoutbench.running.engine.imports import open_duckdb, shareable
from scoutbench.running.engine.shell import Shell, refuse_input
from scoutbench.running.engine.spawning import inherited
from scoutbench.running.engine.streams import Capture, Stream
from scoutbench.running.engine.surroundings import surroundings
from scoutbench.running.engine.wire import CellStarted, Ending, Message, Task


def main(handle: int) -> None:
    serve(inherited(handle))


def serve(keeper: Connection) -> None:
    processes.die_with_parent()
    processes.adopt_orphans()
    # A caller started in the background passes on SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    runner = Runner(Line(keeper))
    if not keeper.poll():
        open_duckdb()
    with suppress(EOFError):
        while True:
            runner.line.send(runner.run(keeper.recv()))


def rehearse() -> None:
    """Run a cell, so that what IPython loads on first use is loaded before a fork."""
    shell = Shell.create()
    shell.watched = True
    shell.begin()
    shell.run("[1]")
    shell.forget()


class Runner:
    def __init__(self, line: Line) -> None:
        self.line = line
        self._capture = Capture(line, self._send_text)
        self._shell = Shell.create()
        self._shell.publish = self._publish
        self._threads = set(threading.enumerate())
        vars(builtins)["input"] = vars(getpass)["getpass"] = refuse_input

    def run(self, task: Task) -> Ending:
        sys.stdout, sys.stderr = (Stream(name, self._capture) for name in ("stdout", "stderr"))
        _reseed()
        modules = set(sys.modules)
        with surroundings(task.setting):
            self._shell.begin()
            self._watch(task.watched)
            ending = self._run_cells(task)
            self._watch(False)
            reusable = not task.last and not self._still_working()
            if task.last:
                atexit._run_exitfuncs()
            self._shell.forget()
        if reusable:
            _tidy()
        imported = shareable(modules) if len(sys.modules) > len(modules) else ()
        return ending._replace(reusable=reusable, imported=imported)

    def _run_cells(self, task: Task) -> Ending:
        attendance = Attendance()
        going = attendance.start(task.setting.session, self.line)
        for count, cell in enumerate(task.cells, start=1):
            if not going:
                break
            if task.watched:
                self.line.send(CellStarted(cell.position, count))
            going = attendance.review(self._shell.run(cell.source), count, cell.may_raise)
            if self.line.forked:
                os._exit(0)
            if task.watched:
                self._capture.settle()
        return attendance.conclude()

    def _watch(self, watched: bool) -> None:
        self._capture.flush()
        self._shell.watched = self._capture.watched = watched

    def _still_working(self) -> bool:
        """Whether the job left a process, a task or a thread that could reach the next job."""
        if processes.has_children() or asyncio.all_tasks(get_asyncio_loop()):
            return True
        frames = sys._current_frames()
        for thread in set(threading.enumerate()) - self._threads:
            if isinstance(thread, threading.Timer) and not thread.finished.is_set():
                return True
            stack = traceback.walk_stack(frames[thread.ident]) if thread.ident in frames else ()
            if any(frame.f_globals is self._shell.user_ns for frame, _ in stack):
                return True
        return False

    def _publish(self, kind: str, content: dict[str, Any], buffers: tuple[bytes, ...] = ()) -> None:
        if self._shell.watched:
            self._capture.flush()
            with warnings.catch_warnings(action="ignore"):
                self.line.send(Message(kind, json_packer(content), buffers))

    def _send_text(self, name: str, text: str) -> None:
        text = text.encode(errors="replace").decode()
        self.line.send(Message("stream", json_packer({"name": name, "text": text})))


def _tidy() -> None:
    """Free what a job left outside its namespace."""
    if duckdb := sys.modules.get("duckdb"):
        # `duckdb.sql` opens a new database when it finds its own closed.
        duckdb.set_default_connection(_closed_connection())
    # Frames held in a cycle. A full collection would cost more than a light job.
    gc.collect(1)


@cache
def _closed_connection() -> Any:
    connection = sys.modules["duckdb"].connect()
    connection.close()
    return connection


def _reseed() -> None:
    """Neither the template's random state nor an earlier job's seed may repeat."""
    random.seed()
    if generator := sys.modules.get("numpy.random"):
        generator.seed()
