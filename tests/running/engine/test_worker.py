"""What jobs share, what they must not, and who may call the engine."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from scoutbench.errors import NotFoundError
from scoutbench.running.engine import Worker, execute
from tests.running.engine.jobs import eventually, job, living

PID = "import os; result = os.getpid()"


@pytest.fixture
def worker():
    with Worker() as worker:
        yield worker


def test_a_worker_keeps_one_process_until_it_is_closed(tmp_path, worker):
    [pid] = {worker.execute(job(tmp_path, PID, output=None)).result for _ in range(3)}
    assert worker.execute(job(tmp_path, "1 / 0")).ended == "error"
    assert worker.execute(job(tmp_path, PID)).result == pid
    worker.close()
    eventually(lambda: not living([pid]))


@pytest.mark.parametrize("written", [True, False])
def test_each_job_starts_clean(tmp_path, worker, written):
    (tmp_path / "helper.py").write_text("calls = []")
    look = """
    import builtins, os, sys, warnings, helper
    result = (
        sorted(globals()), len(In), dict(Out), _, helper.calls, os.getcwd(), os.getpid(),
        os.environ.get("LEFT"), hasattr(builtins, "left"), sys.path, len(warnings.filters),
    )
    """
    litter = """
    import builtins, os, sys, warnings, helper
    left = builtins.left = os.environ["LEFT"] = "behind"
    helper.calls.append(1); os.chdir("/"); sys.path.append("/x"); warnings.simplefilter("error")
    left
    """
    options = {} if written else {"output": None}
    before, _, after = (worker.execute(job(tmp_path, c, **options)) for c in (look, litter, look))
    assert before.ended == "finished"
    assert after.result == before.result


@pytest.mark.parametrize(
    "cell",
    [
        "import threading; threading.Timer(600, print).start()",
        "import threading, time; threading.Thread(target=lambda: time.sleep(600)).start()",
        "import asyncio; asyncio.ensure_future(asyncio.sleep(600)); await asyncio.sleep(0)",
    ],
)
def test_work_left_running_cannot_reach_the_next_job(tmp_path, worker, cell):
    pid = worker.execute(job(tmp_path, cell, PID)).result
    assert living([pid]) == []


def test_tables_made_with_duckdb_itself_do_not_reach_the_next_job(tmp_path, worker):
    cell = "import duckdb; duckdb.sql('create table made as select 1');"
    assert [worker.execute(job(tmp_path, cell)).error for _ in range(3)] == [None] * 3


def test_an_edited_helper_is_read_again(tmp_path, worker):
    for value in (1, 2):
        (tmp_path / "helper.py").write_text(f"value = {value}")
        assert worker.execute(job(tmp_path, "from helper import value as result")).result == value


def test_a_worker_killed_between_jobs_fails_neither(tmp_path, worker):
    pid = worker.execute(job(tmp_path, PID)).result
    os.kill(pid, 9)
    eventually(lambda: not living([pid]))
    assert worker.execute(job(tmp_path, PID)).ended == "finished"


def test_a_job_gets_the_environment_of_its_own_time(tmp_path, monkeypatch):
    for zone, hour in (("UTC", 0), ("Asia/Tokyo", 9)):
        monkeypatch.setenv("TZ", zone)
        cell = "import time; result = time.localtime(0).tm_hour"
        assert execute(job(tmp_path, cell)).result == hour


def test_forks_do_not_share_random_numbers(tmp_path):
    cell = "import random, numpy; result = random.random(), numpy.random.rand()"
    draws = [execute(job(tmp_path, cell)).result for _ in range(4)]
    assert len({number for draw in draws for number in draw}) == 8


def test_a_library_that_one_job_imported_is_ready_for_later_ones(tmp_path):
    cell = "import sys; result = 'scipy.constants' in sys.modules; import scipy.constants"
    assert [execute(job(tmp_path, cell)).result for _ in range(3)][-1] is True


def test_a_notebook_may_fork(tmp_path):
    cell = """
    import multiprocessing
    def double(n): return 2 * n
    with multiprocessing.get_context("fork").Pool(2) as pool:
        result = pool.map(double, range(3))
    """
    assert execute(job(tmp_path, cell)).result == [0, 2, 4]


def test_the_callers_error_is_raised_in_the_cell_that_asked(tmp_path):
    def answer(question):
        raise NotFoundError(question)

    assert execute(job(tmp_path, "ask('who')"), answer).error == "NotFoundError: who (cell 1)"


def test_threads_that_have_used_polars_each_get_their_own_answers(tmp_path):
    def call(n):
        cell = "import duckdb, polars as pl; result = duckdb.sql(f'select {ask(0)}').pl().item()"
        return execute(job(tmp_path, cell, output=None), lambda _: pl.Series([n]).sum()).result

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(8))) == list(range(8))


@pytest.mark.parametrize("kernel", [False, True])
def test_a_notebook_can_be_the_caller(tmp_path, kernel):
    cell = """
    from pathlib import Path
    from scoutbench.running.engine import execute
    from tests.running.engine.jobs import job
    inner = execute(job(Path.cwd(), "result = ask(20)"), lambda n: n + 1)
    result = inner.result * ask(0)
    """
    assert execute(job(tmp_path, cell, kernel=kernel), lambda _: 2).result == 42


def test_the_caller_loads_nothing_of_jupyter(bench):
    bench.scouts.create("starter")
    command = [sys.executable, "-X", "importtime", "-m", "scoutbench", "run", "starter"]
    done = subprocess.run(command, cwd=bench.workspace.root, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "scoutbench.running.supervisor" in loaded
    assert not loaded & {"IPython", "jsonschema", "nbformat", "papermill", "polars"}
