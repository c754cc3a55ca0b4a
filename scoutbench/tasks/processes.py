"""A worker's processes: one session, led by a keeper that outlives the command that started it."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from scoutbench.locating import NOW_VARIABLE
from scoutbench.outside.clones import without_git_location
from scoutbench.running.engine.processes import is_alive, kill
from scoutbench.tasks.book import Book
from scoutbench.tasks.task import TASK_VARIABLE, Task

GRACE_SECONDS = 3
_MAX_PIECE = 1_000_000


def own_program(module: str) -> list[str]:
    # -P keeps a file in the worktree from standing in for a module.
    return [sys.executable, "-P", "-m", f"scoutbench.tasks.{module}"]


def spawn_keeper(book: Book) -> int:
    files, workspace = book.files, book.workspace
    variables = {
        TASK_VARIABLE: book.id,
        # The worker may want the `scoutbench` command, from an environment that is not active.
        "PATH": os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)]),
        "SCOUTBENCH_WORKSPACE": str(workspace.root),
        "SCOUTBENCH_BRIEF": str(files.brief),
        "SCOUTBENCH_REPORT": str(files.report),
        "SCOUTBENCH_STATUS": str(files.status),
    }
    if workspace.clock.fixed:
        variables[NOW_VARIABLE] = workspace.clock.fixed.isoformat()
    with files.log.open("ab") as log:
        keeper = subprocess.Popen(
            own_program("keeper"),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=files.folder,
            env=without_git_location() | variables,
            start_new_session=True,
        )
    threading.Thread(target=keeper.wait, daemon=True).start()  # or it would stay a zombie
    return keeper.pid


def members(task: Task) -> list[psutil.Process]:
    """What is left of its session. A session's number may be reused; the task's id is not."""
    found = []
    for pid in psutil.pids() if task.pid else ():
        with suppress(OSError, psutil.Error):
            if pid != os.getpid() and os.getsid(pid) == task.pid:
                found.append(psutil.Process(pid))
    return [one for one in found if is_alive(one)] if any(_is_of(p, task) for p in found) else []


def end(processes: list[psutil.Process]) -> None:
    """Ask first, so that git can remove its locks."""
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    kill(psutil.wait_procs(processes, timeout=GRACE_SECONDS)[1])


def run_logged(book: Book, command: str, variables: Mapping[str, str]) -> int | None:
    """Run the user's own shell command in the task's folder, with the brief as its input.

    Its output joins the log, without secrets. The result is None if it ran out of time.
    """
    task, files = book.read(), book.files
    with files.brief.open("rb") as brief:
        process = psutil.Popen(
            ["/bin/sh", "-c", command],
            stdin=brief,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=task.worktree or files.folder,
            env=without_git_location() | dict(variables),
        )

    def copy() -> None:
        with process.stdout as output, files.log.open("ab", buffering=0) as log:
            while line := output.readline(_MAX_PIECE):
                log.write(book.redactor.text(line.decode(errors="replace")).encode())

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        return int(process.wait(book.settings.deadline_minutes * 60))
    except psutil.TimeoutExpired:
        return None
    finally:
        with suppress(psutil.Error):
            end([process, *process.children(recursive=True)])
        if task.pid == os.getpid():
            end(members(task))
        copier.join(GRACE_SECONDS)  # a daemon that it left behind may hold the pipe open


def log_tail(book: Book, size: int = 600) -> str:
    with suppress(FileNotFoundError), book.files.log.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - size))
        return log.read().decode(errors="replace").replace("\0", "").strip()
    return ""


def _is_of(process: psutil.Process, task: Task) -> bool:
    with suppress(psutil.Error):
        return bool(process.environ().get(TASK_VARIABLE) == task.id)
    return False
