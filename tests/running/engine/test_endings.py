"""However a run ends, that is said truly, its notebook is kept and no process is left."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import psutil
import pytest

from scoutbench.running.engine import Worker, execute
from tests.running.engine.jobs import START_CHILDREN, eventually, job, living, shown, started

ENDINGS = {
    "finish": ("pass", "finished", None),
    "raise": ("1 / 0", "error", "ZeroDivisionError: division by zero (cell 2)"),
    "exit": ("import sys; sys.exit(0)", "exited", "sys.exit(0) (cell 2)"),
    "os_exit": ("os._exit(0)", "exited", "exited with code 0"),
    "kill": ("os.kill(os.getpid(), 9)", "killed", "SIGKILL"),
    # A loop inside C that holds the interpreter's lock, which no signal handler could interrupt.
    "deadline": (
        "import ctypes; list(iter(ctypes.PyDLL(None).pause, None))",
        "deadline",
        "deadline of",
    ),
    "memory": (
        "subprocess.run([__import__('sys').executable, '-c',"
        " 'import time; a = b\"x\" * 500 * 2**20; time.sleep(600)'])",
        "memory",
        "memory cap of 400 MB",
    ),
}
CASES = [
    *((mode, name) for mode in ("fork", "worker") for name in ENDINGS),
    *(("spawn", name) for name in ("finish", "kill", "deadline", "memory")),
    *(("kernel", name) for name in ("exit", "kill", "deadline", "memory")),
]


@pytest.mark.parametrize(("mode", "name"), CASES)
def test_an_ending_is_named_and_leaves_no_process(tmp_path, monkeypatch, mode, name):
    cell, ended, error = ENDINGS[name]
    if mode == "spawn":
        monkeypatch.setenv("SCOUTBENCH_ENGINE", "spawn")
    options = {"kernel": mode == "kernel", "memory_mb": 400 if name == "memory" else None}
    with Worker(reuse=mode == "worker") as worker:
        # A deadline that passes before the children start is tried again, longer.
        least = 0.5 if mode in ("fork", "worker") else 2.5
        for seconds in (least, 3 * least, 30) if name == "deadline" else (120,):
            cells = START_CHILDREN, cell, "result = 'last'"
            execution = worker.execute(job(tmp_path, *cells, deadline_seconds=seconds, **options))
            if (tmp_path / "pids").exists():
                break
        assert living(started(tmp_path)[1:]) == []
        assert execution.ended == ended
        if error:
            assert error in execution.error
            assert execution.result != "last"
            assert shown(tmp_path / "out.ipynb")[2] == (None, [])
            assert '"output_type": "error"' in (tmp_path / "out.ipynb").read_text()
        nbformat.validate(nbformat.read(tmp_path / "out.ipynb", 4))
        if mode == "worker":
            assert worker.execute(job(tmp_path, "result = 'again'")).result == "again"


@pytest.mark.parametrize(
    ("cell", "ended"),
    [
        ("exit()", "exited"),
        ("def f(:", "error"),
        ("input()", "error"),
        ("raise KeyboardInterrupt", "error"),
        ("%no_such_magic", "error"),
        ("import asyncio; await asyncio.sleep(0); raise asyncio.CancelledError", "error"),
        ("import faulthandler; faulthandler._sigsegv()", "killed"),
        ("result = lambda: 'cannot be pickled'", "error"),
        ("from scoutbench.running.engine.stop import Stop; raise Stop", "finished"),
        (("1 / 0", "raises-exception"), "finished"),
        (("1 / 0", "skip-execution"), "finished"),
        (("raise SystemExit", "raises-exception"), "exited"),
    ],
)
def test_it_ends_alike_with_and_without_a_notebook_to_write(tmp_path, cell, ended):
    assert execute(job(tmp_path, cell)).ended == ended
    assert execute(job(tmp_path, cell, output=None)).ended == ended


def test_what_was_printed_before_a_crash_is_kept(tmp_path):
    execute(job(tmp_path, "import os; print('so far'); os.kill(os.getpid(), 9)"))
    [(_, [printed, error])] = shown(tmp_path / "out.ipynb")
    assert (printed["text"], error["ename"]) == ("so far\n", "RunKilled")


def test_a_thread_that_never_ends_does_not_hold_up_the_run(tmp_path):
    cell = "import threading, time; threading.Thread(target=time.sleep, args=[600]).start()"
    assert execute(job(tmp_path, cell)).ended == "finished"


def test_a_notebook_that_cannot_be_saved_fails_the_run(tmp_path):
    (tmp_path / "file").touch()
    execution = execute(job(tmp_path, "1", output=tmp_path / "file" / "out.ipynb"))
    assert execution.ended == "error"
    assert "could not be saved" in execution.error


@pytest.mark.parametrize("mode", ["fork", "spawn"])
def test_a_killed_keeper_fails_the_run_and_leaves_no_process(tmp_path, monkeypatch, mode):
    monkeypatch.setenv("SCOUTBENCH_ENGINE", mode)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(execute, job(tmp_path, START_CHILDREN, "child.wait()"))
        pids = started(tmp_path)
        os.kill(pids[0], signal.SIGKILL)
    assert future.result().ended == "killed"
    assert "RunKilled" in (tmp_path / "out.ipynb").read_text()
    eventually(lambda: not living(pids))


@pytest.mark.parametrize("kernel", [False, True])
def test_another_thread_can_abort_a_job(tmp_path, kernel):
    with Worker() as worker, ThreadPoolExecutor() as pool:
        future = pool.submit(
            worker.execute, job(tmp_path, START_CHILDREN, "child.wait()", kernel=kernel)
        )
        pids = started(tmp_path)
        worker.abort()
        assert (future.result().ended, future.result().error) == (
            "killed",
            "The run was interrupted.",
        )
        assert living(pids) == []
        worker.abort()
        assert worker.execute(job(tmp_path, "result = 1")).result == 1


def test_a_killed_template_is_replaced(tmp_path):
    cell = "import psutil; result = psutil.Process().parent().ppid()"
    template = execute(job(tmp_path, cell)).result
    assert psutil.Process(template).ppid() == os.getpid()
    os.kill(template, signal.SIGKILL)
    assert [execute(job(tmp_path, "result = 1")).result for _ in range(3)] == [1, 1, 1]


@pytest.mark.parametrize(
    ("mode", "number"),
    [("fork", "SIGKILL"), ("spawn", "SIGKILL"), ("kernel", "SIGKILL"), ("fork", "SIGINT")],
)
def test_nothing_outlives_its_caller(tmp_path, mode, number):
    script = f"""
import pathlib, signal, sys
from scoutbench.running.engine import execute
from tests.running.engine.jobs import START_CHILDREN, job
signal.signal(signal.SIGINT, signal.default_int_handler)
execute(job(pathlib.Path(sys.argv[1]), START_CHILDREN, "child.wait()", kernel={mode == "kernel"}))
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path],
        cwd=Path(__file__).parents[3],
        env={**os.environ, "SCOUTBENCH_ENGINE": mode},
        stderr=subprocess.DEVNULL,
    ) as caller:
        pids = started(tmp_path)
        pids += [process.pid for process in psutil.Process(caller.pid).children(recursive=True)]
        caller.send_signal(signal.Signals[number])
    eventually(lambda: not living(pids))
