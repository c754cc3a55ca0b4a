"""Starting a fresh interpreter that is connected to this one."""

import json
import os
import subprocess
import sys
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

_BOOT = (
    "import importlib, json, sys; module, handle, sys.path[:] = json.loads(sys.argv.pop());"
    "importlib.import_module(module).main(handle)"
)


def can_fork() -> bool:
    return hasattr(os, "fork") and os.environ.get("SCOUTBENCH_ENGINE") != "spawn"


def import_path() -> list[str]:
    """This process's `sys.path`, without what depends on its current folder."""
    path = [entry for entry in map(str, sys.path) if os.path.isabs(entry)]  # noqa: PTH117
    home = str(Path(__file__).parents[3])
    return path if home in path else [*path, home]


def spawn(module: str, log: IO[bytes] | None = None) -> tuple[subprocess.Popen[bytes], Connection]:
    """Start one of the engine's modules, with a new connection to it."""
    ours, theirs = Pipe()
    with theirs:
        return start(module, theirs, log), ours


def start(
    module: str, connection: Connection, log: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    """Call the module's `main(handle)` in a new process, handing it `connection`.

    Unlike multiprocessing, this never imports the user's `__main__` again.
    """
    arguments = json.dumps([f"{__package__}.{module}", connection.fileno(), import_path()])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT, arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=log,
        # Ctrl-C at a terminal is for the caller, which decides what becomes of its jobs.
        start_new_session=True,
        **inheriting(connection),
    )


def inheriting(connection: Connection) -> dict[str, Any]:
    """The `Popen` arguments that hand `connection` to the new process."""
    if sys.platform == "win32":
        os.set_handle_inheritable(connection.fileno(), True)
        handles = {"handle_list": [connection.fileno()]}
        return {"startupinfo": subprocess.STARTUPINFO(lpAttributeList=handles)}
    return {"pass_fds": [connection.fileno()]}


def inherited(handle: int) -> Connection:
    """The connection that `inheriting` handed over. It is passed on no further."""
    if sys.platform == "win32":
        from multiprocessing.connection import PipeConnection

        os.set_handle_inheritable(handle, False)
        return PipeConnection(handle)
    os.set_inheritable(handle, False)
    return Connection(handle)
