"""The process that imports everything once, then forks a keeper for each socket it is sent."""

import gc
import os
import signal
import socket
from contextlib import suppress
from functools import partial

import psutil

from scoutbench.running.engine import processes
from scoutbench.running.engine.imports import ESSENTIAL, import_jsonschema, preload
from scoutbench.running.engine.spawning import inherited

_REAP_SECONDS = 0.25


def main(handle: int) -> None:
    # A collection would find nothing among fresh modules; frozen, forks never copy their pages.
    gc.disable()
    import_jsonschema()
    from scoutbench.running.engine import keeper, runner

    preload(ESSENTIAL)
    keeper.rehearse()
    runner.rehearse()
    gc.freeze()
    gc.enable()

    caller = inherited(handle)
    control = socket.socket(fileno=os.dup(handle))

    def keep(connection: int) -> None:
        caller.close()
        control.close()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        keeper.main(connection, fork_runner=runner.serve)

    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, lambda *_: processes.leave())
    keepers: set[int] = set()
    with suppress(EOFError, ConnectionError):
        while True:
            if caller.poll(_REAP_SECONDS):
                if wanted := caller.recv():
                    preload(wanted)
                    gc.freeze()
                for connection in socket.recv_fds(control, 1, 1)[1]:
                    keepers.add(processes.fork(partial(keep, connection)))
                    os.close(connection)
            _reap(keepers)
    # The keepers have been hung up on too, and are tidying up.
    for pid in keepers:
        processes.wait_until_gone(pid)
    processes.leave()


def _reap(keepers: set[int]) -> None:
    """Collect the keepers that have ended, and kill what a killed one has left behind."""
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            keepers.discard(ended[0])
            if ended[1]:
                for child in psutil.Process().children():
                    if child.pid not in keepers:
                        with suppress(psutil.Error):
                            processes.kill([*child.children(recursive=True), child])
