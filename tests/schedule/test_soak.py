"""Concurrent ticks, an open notebook, a foreign connection and 200 times `kill -9`."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from scoutbench.errors import BusyError
from scoutbench.running.leases import ABORTED
from tests.helpers import DAY, NOW, make_scout, set_clock
from tests.schedule.soak import NOTEBOOK

SCOUTS = "ab"
# Each run that is ok adds one to each of these, so any half of a run sets them apart.
COUNTS = """
select
    (select count(*) from runs where scout = name and status = 'ok') as runs,
    (select count(*) from reports where scout = name) as reports,
    (select count(*) from timeline where actor = name) as timeline,
    (select count(*) from records where scout = name) as records,
    coalesce((select content::bigint from memory where key = 'pattern:count:' || name), 0) as memory
from scouts
"""


def assert_whole(bench):
    with bench.workspace.store.read() as db:
        for counts in db.rows(COUNTS):
            assert len(set(counts.values())) == 1, counts


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The victims are forks.")
def test_no_acknowledged_write_is_lost_and_no_run_is_half_applied(bench, tmp_path):
    settings = {"run_interval_minutes": 30, "structured_output_schema": {"type": "object"}}
    for name in SCOUTS:
        make_scout(bench, name, NOTEBOOK, auto_pause_exempt=True, **settings)
    command = [sys.executable, "-m", "tests.schedule.soak", bench.workspace.root, "200"]
    with (
        (tmp_path / "acknowledged").open("a") as log,
        subprocess.Popen(command, stdout=log, cwd=Path(__file__).parents[2]) as soak,
    ):
        try:
            while soak.poll() is None:  # this process is the notebook that stays open
                with suppress(BusyError, subprocess.TimeoutExpired):
                    assert_whole(bench)
                    soak.wait(1)
        finally:
            soak.kill()
    assert soak.returncode == 0

    set_clock(bench, NOW + 1000 * DAY)
    assert [run.status for run in bench.tick()] == ["ok"] * len(SCOUTS)
    assert_whole(bench)
    runs = bench.runs.list(limit=None)
    stored = {f"run {run.id}" for run in runs if run.status == "ok"}
    stored |= {f"note {note.id}" for note in bench.notes.list()}
    acknowledged = set((tmp_path / "acknowledged").read_text().splitlines())
    assert {line.split()[0] for line in acknowledged} == {"run", "note"}
    assert acknowledged <= stored
    assert len({(run.scout, run.slot) for run in runs}) == len(runs)
    assert {run.error for run in runs} == {None, ABORTED}
    assert not any(scout.running for scout in bench.health().scouts)
    assert not any(bench.workspace.spool.glob("*.json"))
