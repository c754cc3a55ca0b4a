"""Running a job on a real ipykernel, from the keeper."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from scoutbench.running.engine.notebooks import code_cells
from scoutbench.running.engine.recorder import Recorder
from scoutbench.running.engine.spawning import inheriting
from scoutbench.running.engine.watchdog import Watchdog, death
from scoutbench.running.engine.wire import Ending, Order, Question

_START = "__import__('importlib').import_module('scoutbench.running.engine.guest').Guest"
_GUEST = "__import__('IPython').get_ipython().scoutbench"
# A socket's path holds about a hundred bytes.
_LONGEST_FOLDER = 60


class _ThisInterpreter(AsyncKernelManager):
    @property
    def kernel_spec(self) -> KernelSpec:
        argv = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=argv, language="python")


def play_on_kernel(
    recorder: Recorder, *, order: Order, watchdog: Watchdog, ask: Callable[[Question], bytes]
) -> Ending:
    watchdog.dismiss()
    short = len(tempfile.gettempdir()) <= _LONGEST_FOLDER or os.name != "posix"
    folder = Path(tempfile.mkdtemp(prefix="scoutbench-", dir=None if short else "/tmp"))
    watchdog.cleanups.append(partial(shutil.rmtree, folder, ignore_errors=True))
    ipc = {"transport": "ipc", "ip": str(folder / "ipc")} if os.name == "posix" else {}
    recorder.km = _ThisInterpreter(connection_file=str(folder / "kernel.json"), **ipc)
    ours, theirs = Pipe()
    with theirs:
        handle = theirs.fileno()
        recorder.extra_arguments = [f"--ipython-dir={folder}", "--HistoryManager.enabled=False"]
        recorder.start_new_kernel(
            cwd=order.setting.cwd,
            env=order.setting.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **inheriting(theirs),
        )
    process = recorder.km.provisioner.process
    watchdog.follow(process.pid)
    try:
        recorder.start_new_kernel_client()
        ending = _run_cells(recorder, _Guest(recorder, ours, ask), handle, order)
    except (RuntimeError, EOFError, OSError):
        # nbclient's DeadKernelError, or the same from a kernel that never came up.
        if watchdog.is_following():
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            if process.returncode is None:
                raise
        ending = death(process.wait())
    return watchdog.disarm() or ending


def _run_cells(recorder: Recorder, guest: "_Guest", handle: int, order: Order) -> Ending:
    recorder.allow_errors = True
    path = f"__import__('sys').path.extend({order.setting.path!r})"
    going = guest.call(f"{path}; {_START}({handle})", order.setting)
    for count, cell in enumerate(code_cells(recorder.nb), start=1):
        if not going:
            break
        recorder.enter(cell.position)
        recorder.execute_cell(recorder.nb.cells[cell.position], cell.position)
        going = guest.call(f"{_GUEST}.review({count}, {cell.may_raise})")
    ending: Ending = guest.call(f"{_GUEST}.conclude()")
    return ending


class _Guest:
    """Calls `guest.py` in the kernel, which replies, and asks, on a connection of its own."""

    def __init__(
        self, recorder: Recorder, connection: Connection, ask: Callable[[Question], bytes]
    ) -> None:
        self._recorder = recorder
        self._connection = connection
        self._ask = ask
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def call(self, code: str, argument: object = None) -> Any:
        self._recorder.kc.execute(code, silent=True, stop_on_error=False)
        if argument is not None:
            self._connection.send(argument)
        if isinstance(reply := self._replies.get(), EOFError):
            raise reply
        return reply

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                if isinstance(message := self._connection.recv(), Question):
                    self._connection.send(self._ask(message))
                else:
                    self._replies.put(message)
        self._replies.put(EOFError())
