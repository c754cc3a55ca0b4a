"""The caller's supply of keepers: forked by a template, or spawned where there is no fork."""

import atexit
import os
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import IO
from weakref import WeakSet

from scoutbench.running.engine.spawning import can_fork, spawn


class Launcher:
    """Always has one keeper starting ahead of need. Nothing here waits for a process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._template: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._spawned: list[subprocess.Popen[bytes]] = []
        self._spares: dict[bool, Connection] = {}
        self._connections: WeakSet[Connection] = WeakSet()
        self._log: IO[bytes] | None = None
        self._wanted: dict[str, None] = {}

    def warm(self) -> None:
        with self._lock:
            if (fork := can_fork()) not in self._spares:
                self._spares[fork] = self._launch(fork)

    def take(self) -> Connection:
        """A connection to a keeper that has run nothing. Closing it ends the keeper."""
        with self._lock:
            fork = can_fork()
            keeper = self._spares.pop(fork, None) or self._launch(fork)
            if fork:
                self._spares[fork] = self._launch(fork)
            return keeper

    def learn(self, modules: tuple[str, ...]) -> None:
        """Have the template import these before its next fork."""
        with self._lock:
            self._wanted |= dict.fromkeys(modules)

    def complaints(self) -> str:
        """The end of what the engine's own processes wrote to stderr."""
        with self._lock:
            if self._log is None:
                return ""
            self._log.seek(0)
            return self._log.read()[-1000:].decode(errors="replace").strip()

    def close(self) -> None:
        """End every process, and wait until they have gone."""
        processes = [*self._spawned, *(self._template[:1] if self._template else ())]
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
        self.disown()

    def disown(self) -> None:
        """Start afresh. A fork of the caller must not keep its parent's processes alive."""
        for resource in (*self._connections, self._log):
            if resource is not None:
                resource.close()
        Launcher.__init__(self)

    def _launch(self, fork: bool) -> Connection:
        if fork:
            keeper = self._fork()
        else:
            process, keeper = self._spawn("warden")
            self._spawned = [*(old for old in self._spawned if old.poll() is None), process]
        self._connections.add(keeper)
        return keeper

    def _fork(self) -> Connection:
        if self._template is None or self._template[0].poll() is not None:
            self._template = self._spawn("template")
            self._connections.add(self._template[1])
        ours, theirs = Pipe()
        # A template that has just died gives a dead connection, and whoever takes it tries again.
        with (
            theirs,
            suppress(ConnectionError),
            socket.socket(fileno=os.dup(self._template[1].fileno())) as control,
        ):
            # A default timeout set by the caller would otherwise leave it non-blocking.
            control.setblocking(True)
            self._template[1].send(list(self._wanted))
            self._wanted = {}
            socket.send_fds(control, [b"k"], [theirs.fileno()])
        return ours

    def _spawn(self, module: str) -> tuple[subprocess.Popen[bytes], Connection]:
        self._log = self._log or tempfile.TemporaryFile("a+b")  # noqa: SIM115
        return spawn(module, self._log)


launcher = Launcher()
atexit.register(launcher.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=launcher.disown)


def warm() -> None:
    """Start the engine in the background and return at once, so that a later job waits less."""
    launcher.warm()
