"""On a real local cluster: a scheduler, and two worker processes that can die."""

import os
import signal
import socket
from pathlib import Path

import pytest

import scoutbench as sb
from scoutbench.cluster import connect
from scoutbench.errors import RefusedError, ScoutbenchError
from tests.helpers import DAY, HOUR, make_scout, set_clock
from tests.replay.scouts import END, START, error_scout, load_errors, story

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": None}
    with (
        distributed.LocalCluster(**LOOPBACK, **options) as started,
        started.get_client() as client,
    ):
        yield client


@pytest.fixture
def address(cluster):
    cluster.wait_for_workers(2)
    return cluster.scheduler.address


def test_scouts_that_share_a_ledger_can_read_it_from_the_workers(bench, address):
    load_errors(bench)
    error_scout(bench, **{"parameters.cause": "db"})
    make_scout(bench, "reader", "run.close(f'{len(run.inbox())} in the inbox')")
    span = START + DAY, START + 2 * DAY

    there = bench.backtest(None, *span, every="6h", cluster=address)
    here = bench.backtest(None, *span, every="6h")

    assert "1 in the inbox" in [run.summary for run in there.runs]
    assert story(there.runs, there.reports) == story(here.runs, here.reports)


def test_due_scouts_run_on_the_workers_and_commit_here(bench, cluster, address):
    load_errors(bench)
    error_scout(bench)
    above = "[parent.pid for parent in psutil.Process().parents()]"
    make_scout(bench, "where", f"import psutil\nrun.inbox()\nrun.close(str({above}))")
    set_clock(bench, START + 30 * HOUR)

    errors, where = bench.scheduler.tick(cluster=address)

    assert any(str(pid) in where.summary for pid in cluster.run(os.getpid).values())
    assert [report.title for report in bench.inbox.list()] == ["160 errors"]
    assert Path(errors.notebook).exists()


def test_a_sweep_with_a_worker_killed_half_way_equals_the_local_one(
    bench, cluster, address, monkeypatch
):
    monkeypatch.setattr("scoutbench.replay.spread.CLUSTER_STINT_SECONDS", 0.2)
    load_errors(bench)
    error_scout(bench)
    victims = [next(iter(cluster.run(os.getpid).values()))]
    before = set(cluster.nthreads())

    def kill_one(done, total):
        if victims and total / 3 < done < total:
            os.kill(victims.pop(), signal.SIGKILL)

    sweep = {"start": START, "end": START + 5 * DAY, "grid": {"limit": [5, 14, 20]}}
    there = bench.backtests.sweep("errors", **sweep, cluster=address, progress=kill_one)
    here = bench.backtests.sweep("errors", **sweep)

    assert not before <= set(cluster.nthreads())
    assert [len(result.reports) for result in there.backtests] == [1, 2, 1]
    for theirs, ours in zip(there.backtests, here.backtests, strict=True):
        assert story(theirs.runs, theirs.reports) == story(ours.runs, ours.reports)


def test_a_cluster_that_goes_away_ends_the_backtest_with_an_error(bench):
    make_scout(bench, "slow", "import time; time.sleep(1)")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp"}
    with distributed.LocalCluster(**LOOPBACK, **options) as own:
        calls = []

        def close_it(*step):
            calls.append(step)
            if len(calls) == 2:
                own.close()

        with pytest.raises(ScoutbenchError, match="gone away"):
            bench.backtest("slow", START, END, cluster=own.scheduler_address, progress=close_it)


def test_workers_that_cannot_see_the_workspace_are_refused(address, tmp_path):
    with pytest.raises(RefusedError, match="cannot see"), connect(address, tmp_path / "absent"):
        pass


def test_an_address_with_no_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("scoutbench.cluster.dask.CONNECT_SECONDS", 0.2)
    bench = sb.init(tmp_path, fleet=False)
    error_scout(bench)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        with pytest.raises(RefusedError, match="No Dask scheduler answers"):
            bench.backtest("errors", START, END, cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
