"""A disk that fills gives a clear error and loses nothing."""

import resource
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from scoutbench.domain.effects import Effects
from scoutbench.domain.runs import Outcome, Ticket
from scoutbench.errors import BusyError, ScoutbenchError
from scoutbench.ledger.spool import commit_or_spool
from scoutbench.workspace import Workspace
from tests.helpers import DAY, HOUR, NOW, commit_run, events, finding


@pytest.fixture
def workspace(tmp_path):
    """On a small disk of its own, where one can be mounted."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield Workspace.create(tmp_path / "ws", now=NOW)
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", tmp_path], check=True)


@contextmanager
def room_for(size, folder):
    """Leave `size` bytes free on a disk of our own; on any other, let no file grow past it."""
    filler, limits = folder / "filler", resource.getrlimit(resource.RLIMIT_FSIZE)
    if folder.is_mount():
        filler.write_bytes(bytes(shutil.disk_usage(folder).free - size))
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        filler.unlink(missing_ok=True)


@pytest.mark.parametrize("size", [0, 200_000])
def test_during_a_load(bench, tmp_path, size):
    bench.load(events([NOW - DAY]))
    more = events([NOW - HOUR] * 10_000)
    with room_for(size, tmp_path), pytest.raises(ScoutbenchError, match="no room left.*as it was"):
        bench.load(more)
    assert bench.sql("select count(*) from events").item() == 1
    assert bench.load(more).added == 10_000
    assert len(list(bench.workspace.data.rglob("*.parquet"))) == 2


@pytest.mark.parametrize("size", [0, 8192])
def test_during_a_runs_commit(bench, tmp_path, size):
    commit_run(bench, finding("before"), now=NOW - HOUR)
    outcome = finished()
    with room_for(size, tmp_path), pytest.raises(BusyError, match="the same rows.*no room left"):
        commit_or_spool(bench.workspace, outcome)
    assert bench.sql("select key from reports").rows() == [("before",)]
    assert bench.sql("select status from runs").rows() == [("ok",)]
    assert commit_or_spool(bench.workspace, outcome).summary == "Filed 1 report."


def test_a_commit_stands_if_only_the_checkpoint_after_it_finds_no_room(bench, tmp_path):
    commit_run(bench, finding("before"), now=NOW - HOUR)
    with room_for(65_536, tmp_path):
        assert commit_or_spool(bench.workspace, finished()).status == "ok"
        assert len(bench.inbox.list()) == 2
    commit_run(bench, finding("after"))
    assert len(bench.inbox.list()) == 3


def finished():
    ticket = Ticket(id="r", scout="s", now=NOW, since=NOW - HOUR, triggered_by="manual")
    found = finding("during", summary="Long. " * 3000, until=NOW)
    return Outcome(ticket=ticket, status="ok", effects=Effects(reports=[found]))
