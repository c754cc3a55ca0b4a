import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from scoutbench import journal
from scoutbench.patrol.work import Work, patrol
from scoutbench.schedule.tick import Tick
from tests.helpers import DAY, HOUR, NOW, commit_run, events, finding, make_scout, set_clock
from tests.receivers import Answer, Receiver
from tests.schedule.support import doing, failing, quiet, tick, with_settings


def signal(bench, kind, name, session="", **fields):
    event = getattr(journal, kind)(name, session, at=bench.workspace.now(), **fields)
    assert journal.append(bench.workspace.root, event)


def sessions(works):
    return sorted(work.session for work in works)


def test_events_pair_by_session_and_name_across_rounds(bench):
    for session in "abc":
        signal(bench, "start", "export", session, deadline_seconds=7200)
    tick(bench)
    signal(bench, "end", "export", "a", exit_code=3)
    signal(bench, "end", "other", "b")
    tick(bench, NOW + HOUR)
    health = bench.health()
    assert (sessions(health.running), health.aborted) == (["b", "c"], [])
    assert [(m.session, m.status, m.exit_code) for m in health.not_ok] == [("a", "failed", 3)]
    set_clock(bench, NOW + 3 * HOUR)
    assert sessions(bench.health().aborted) == ["b", "c"]
    signal(bench, "end", "export", "c")
    health = bench.health()
    assert sessions(health.aborted) == ["b"]


def test_work_whose_process_is_gone_is_aborted_until_it_is_done_again(bench, cli):
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as child:
        signal(bench, "start", "backup", pid=child.pid)
        assert bench.health().aborted == []
        child.kill()
    [work] = cli("health", "--json", "--strict", code=1).json["aborted"]
    assert (work["name"], work["status"]) == ("backup", "aborted")
    set_clock(bench, NOW + HOUR)
    signal(bench, "start", "backup")
    signal(bench, "end", "backup")
    health = bench.health()
    assert (health.ok, len(health.aborted)) == (True, 1)


def test_a_journal_that_is_drained_twice_counts_once(bench, tmp_path):
    signal(bench, "start", "job")
    signal(bench, "start", "job")
    signal(bench, "end", "job")
    with pytest.raises(InterruptedError), journal.drain(bench.workspace.root):
        raise InterruptedError
    folder = bench.workspace.data / "journal"
    shutil.copytree(folder, tmp_path / "kept")
    for _ in range(2):
        shutil.copytree(tmp_path / "kept", folder, dirs_exist_ok=True)
        patrol(bench.workspace)
    with bench.workspace.store.read() as db:
        assert sorted(work.status for work in db.fetch(Work)) == ["ok", "running"]


def test_a_run_that_is_killed_or_loses_its_supervisor_is_aborted(bench):
    def interrupted(*_):
        raise KeyboardInterrupt

    make_scout(bench, "orphan")
    with pytest.raises(KeyboardInterrupt):
        Tick(workspace=bench.workspace, executor=interrupted).run()
    make_scout(bench, "killed", "import os; os._exit(9)")
    make_scout(bench, "raises", "1 / 0")
    make_scout(bench, "works")
    bench.tick()
    health = bench.health()
    assert sorted(work.name for work in health.aborted) == ["killed", "orphan"]
    assert [mishap.name for mishap in health.not_ok] == ["raises"]
    assert [scout.last_status for scout in health.scouts] == ["failed"] * 3 + ["ok"]
    assert health.running == []


def test_health_tells_a_stopped_scheduler_from_a_slow_one(bench):
    make_scout(bench, "s", run_interval_minutes=240)
    assert bench.health().scheduler.state == "never_started"
    for hour in range(3):
        tick(bench, NOW + hour * HOUR)
    set_clock(bench, NOW + 4 * HOUR)
    assert bench.health().ok
    set_clock(bench, NOW + 6 * HOUR)
    stopped, overdue = bench.health().problems
    assert "its last tick was 4 hours ago" in stopped
    assert overdue == "s: It is overdue by 2 hours."


def test_health_sums_up_each_scout(bench):
    make_scout(bench, "s", run_interval_minutes=60)
    reporting = doing(reports=[finding(key, until=NOW) for key in "abcd"])
    tick(bench, NOW, lambda *job: replace(reporting(*job), usage={"cost_usd": 0.25}))
    tick(bench, NOW + 3 * HOUR, failing)
    bench.inbox.resolve(bench.inbox.list()[0].id)
    [scout] = bench.health().scouts
    assert (scout.schedule, scout.next_window.opens) == ("every 1h", NOW + 4 * HOUR)
    assert [run["status"] for run in scout.recent_runs] == ["ok", "failed"]
    assert (scout.failures, scout.missed_slots, scout.cost, scout.acted_on) == (1, 2, 0.25, 0.25)


def test_the_page_shows_stale_tables_and_dead_letters_as_text(bench, cli, monkeypatch, tmp_path):
    bench.load(events(NOW - 2 * DAY - hour * HOUR for hour in range(24 * 21)))
    with Receiver() as hook:
        hook.fault = lambda _: Answer(410)
        bench = hook.connect(bench, monkeypatch)
        make_scout(bench, "s", output_destinations="hook", display_name="<i>S</i>")
        tick(bench, NOW, doing(reports=[finding(until=NOW)]))
    signal(bench, "end", "<b>job</b>", status="failed", detail="<u>why</u>")
    health = bench.health()
    assert ([s.name for s in health.stale_sources], len(health.dead_letters)) == (["events"], 1)
    assert "events is stale" in cli("health", "--html", tmp_path / "page.html").out
    for page in ((tmp_path / "page.html").read_text(), health._repr_html_()):
        assert all(f"&lt;{tag}&gt;" in page for tag in "ibu")
        assert "Dead letters" in page


def test_only_old_notebooks_with_nothing_behind_them_are_pruned(bench):
    make_scout(bench, "s", run_interval_minutes=60)
    bench = with_settings(bench, "[retention]\nquiet_days = 3")
    paths = []
    for hour, script in enumerate([doing(reports=[finding(until=NOW)]), quiet, failing, quiet]):

        def execute(request, notebook, script=script):
            paths.append(bench.workspace.root / notebook)
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            paths[-1].touch()
            return replace(script(request, notebook), notebook=notebook)

        tick(bench, NOW + hour * HOUR, execute)
    bench.scouts.configure("s", enabled=False)
    tick(bench, NOW + 2 * DAY)
    assert all(map(Path.exists, paths))
    tick(bench, NOW + 4 * DAY)
    assert [path.exists() for path in paths] == [True, False, True, True]
    assert [bool(run.notebook) for run in bench.runs.list()] == [True, True, False, True]
    commit_run(bench)
    tick(bench, NOW + 91 * DAY)
    assert [path.exists() for path in paths] == [True, False, False, False]
