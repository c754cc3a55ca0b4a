"""On a real local cluster: a scheduler, and a worker process that can die."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from scoutbench.cluster import connect
from scoutbench.errors import RefusedError, ScoutbenchError
from tests.helpers import DAY, HOUR, make_scout, set_clock
from tests.replay.scouts import END, START, error_scout, load_errors, story

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
IN_THIS_PROCESS = {"processes": False, "threads_per_worker": 1, "memory_limit": None}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=0, **LOOPBACK, **IN_THIS_PROCESS) as started:
        yield started


@pytest.fixture(scope="module")
def processes():
    started = []
    yield started
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def worker(cluster, processes):
    """The cluster's one worker. A process is dear, so it serves until a test kills it."""
    if not processes or processes[-1].poll() is not None:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        processes.append(subprocess.Popen([*command, "--no-nanny", "--nthreads", "2"]))
        cluster.wait_for_workers(1, timeout=60)
    return processes[-1]


@pytest.fixture
def address(cluster, worker):
    return cluster.scheduler_address


def test_scouts_that_share_a_ledger_can_read_it_from_the_workers(bench, address):
    load_errors(bench)
    error_scout(bench, **{"parameters.cause": "db"})
    make_scout(bench, "reader", "run.close(f'{len(run.inbox())} in the inbox')")
    span = START + DAY, START + 42 * HOUR

    there = bench.backtest(None, *span, every="6h", cluster=address)
    here = bench.backtest(None, *span, every="6h")

    assert "1 in the inbox" in [run.summary for run in there.runs]
    assert story(there.runs, there.reports) == story(here.runs, here.reports)


def test_due_scouts_run_on_the_workers_and_commit_here(bench, worker, address):
    load_errors(bench)
    error_scout(bench)
    above = "[parent.pid for parent in psutil.Process().parents()]"
    make_scout(bench, "where", f"import psutil\nrun.inbox()\nrun.close(str({above}))")
    set_clock(bench, START + 30 * HOUR)

    errors, where = bench.scheduler.tick(cluster=address)

    assert str(worker.pid) in where.summary
    assert [report.title for report in bench.inbox.list()] == ["160 errors"]
    assert Path(errors.notebook).exists()


def test_workers_that_cannot_see_the_workspace_are_refused(address, tmp_path):
    with pytest.raises(RefusedError, match="cannot see"), connect(address, tmp_path / "absent"):
        pass


def test_a_sweep_with_a_worker_killed_half_way_equals_the_local_one(
    bench, cluster, worker, address, monkeypatch
):
    monkeypatch.setattr("scoutbench.replay.spread.CLUSTER_STINT_SECONDS", 0)
    load_errors(bench)
    error_scout(bench)

    def replace_the_worker(done, total):
        if total / 3 < done < total and worker.poll() is None:
            worker.kill()
            worker.wait()
            cluster.scale(1)

    sweep = {"start": START + DAY, "end": START + 2 * DAY, "grid": {"limit": [14, 30]}}
    there = bench.backtests.sweep("errors", **sweep, cluster=address, progress=replace_the_worker)
    here = bench.backtests.sweep("errors", **sweep)
    cluster.scale(0)

    assert worker.returncode == -signal.SIGKILL
    assert [len(result.reports) for result in there.backtests] == [1, 0]
    for theirs, ours in zip(there.backtests, here.backtests, strict=True):
        assert story(theirs.runs, theirs.reports) == story(ours.runs, ours.reports)


def test_a_cluster_that_goes_away_ends_the_backtest_with_an_error(bench):
    make_scout(bench, "slow", "import time; time.sleep(1)")
    with distributed.LocalCluster(n_workers=1, **LOOPBACK, **IN_THIS_PROCESS) as own:
        calls = []

        def close_it(*step):
            calls.append(step)
            if len(calls) == 2:
                own.close()

        with pytest.raises(ScoutbenchError, match="gone away"):
            bench.backtest("slow", START, END, cluster=own.scheduler_address, progress=close_it)


def test_an_address_with_no_scheduler_is_refused(bench, monkeypatch):
    monkeypatch.setattr("scoutbench.cluster.dask.CONNECT_SECONDS", 0.2)
    error_scout(bench)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        with pytest.raises(RefusedError, match="No Dask scheduler answers"):
            bench.backtest("errors", START, END, cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
