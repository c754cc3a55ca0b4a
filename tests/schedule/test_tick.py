import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import duckdb
import pytest

import scoutbench as sb
from scoutbench.errors import BusyError, RefusedError
from scoutbench.schedule.tick import Tick
from scoutbench.store import store
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock
from tests.schedule.support import quiet, tick, with_settings


def test_a_broken_scout_stops_no_other(bench, cli):
    make_scout(bench, "crashes", "1 / 0")
    make_scout(bench, "spoilt")
    make_scout(bench, "works", "run.remember('pattern:a:b', 'seen')")
    (bench.workspace.skills / "spoilt" / "scout.ipynb").write_text("{")
    runs = [(run["scout"], run["status"]) for run in cli("tick", "--json").json]
    assert runs == [("crashes", "failed"), ("spoilt", "failed"), ("works", "ok")]
    assert cli("tick").out == "Nothing is due.\n"


def test_after_downtime_a_scout_runs_once_and_the_most_overdue_goes_first(bench):
    make_scout(bench, "a", run_interval_minutes=240)
    make_scout(bench, "b", run_interval_minutes=60)
    tick(bench)
    runs = tick(bench, NOW + 10.5 * HOUR)
    assert [(r.scout, r.since, r.slot, r.missed_slots) for r in runs] == [
        ("b", NOW, NOW + 10 * HOUR, 9),
        ("a", NOW, NOW + 8 * HOUR, 1),
    ]
    assert bench.scheduler.windows("b")[0].opens == NOW + 11 * HOUR


def test_a_new_or_edited_cron_waits_for_its_next_slot(bench, cli):
    make_scout(bench, "s", run_cron_schedule="0 9 * * *")
    assert not tick(bench)
    set_clock(bench, NOW + DAY)
    bench.scouts.configure("s", run_cron_schedule="0 10 * * *")
    assert not tick(bench)
    assert "2026-03-04 10:00 to 10:20" in cli("schedule", "s").out
    window = bench.scheduler.windows("s")[0]
    assert not tick(bench, window.expected - timedelta(seconds=1))
    assert [run.slot for run in tick(bench, window.expected)] == [window.opens]


def test_ticks_at_once_run_each_slot_once_and_cannot_race_the_budget(bench):
    for name in "abcd":
        make_scout(bench, name)
    bench = with_settings(bench, "[budgets]\nruns_per_day = 3")
    benches = [sb.open(bench.workspace.root, now=NOW) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        scouts = [run.scout for runs in pool.map(tick, benches) for run in runs]
    assert len(scouts) == len(set(scouts)) == 3
    with pytest.raises(RefusedError, match="budget of 3 runs"):
        bench.scouts.run("a")
    assert "budget" in " ".join(bench.health().problems)
    assert tick(bench, NOW + 12 * HOUR)[0].scout not in scouts


def test_a_long_run_holds_up_neither_its_batch_nor_later_slots(bench):
    for name in ("long", "short"):
        make_scout(bench, name, run_interval_minutes=60)
    bench = with_settings(bench, "[runs]\nworkers = 1\npatience_seconds = 0.05")
    release, committed = threading.Event(), threading.Event()

    def execute(request, _):
        assert request.ticket.scout == "short" or release.wait(120)
        return quiet(request)

    first = Tick(workspace=bench.workspace, executor=execute, on_run=lambda _: committed.set())
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(first.run)
        assert committed.wait(120)
        later = tick(bench, NOW + HOUR)
        release.set()
    assert [run.scout for run in later] == ["short"]
    assert list(later.refusals) == ["long"]
    assert [run.scout for run in pending.result()] == ["short", "long"]


def test_runs_commit_in_order_whichever_ends_first(bench):
    for name in "ab":
        make_scout(bench, name)
    bench, ended = with_settings(bench, "[runs]\nworkers = 2"), threading.Event()

    def execute(request, _):
        assert request.ticket.scout == "b" or ended.wait(120)
        ended.set()
        return quiet(request)

    assert [(r.scout, r.status) for r in tick(bench, None, execute)] == [("a", "ok"), ("b", "ok")]


def test_a_failing_step_stops_no_other_and_shows_in_health(bench, cli):
    make_scout(bench, "s")
    bench = with_settings(bench, "[retention]\nquiet_days = -1")
    output = cli("tick", "--json", code=1)
    assert [run["status"] for run in output.json] == ["ok"]
    assert "The retention step failed" in output.err
    cli("tick", code=1)
    assert "quiet_days" in bench.health().scheduler.troubles["retention"]


def test_a_source_is_synced_before_workflows_look_and_a_broken_one_is_a_trouble(bench):
    make_scout(bench, "s", run_cron_schedule="0 0 1 1 *")
    bench.workflows.add("issue", scout="s")
    (folder := bench.workspace.root / "incoming").mkdir()
    events([NOW - HOUR], "issue").write_parquet(folder / "a.parquet")
    os.utime(folder / "a.parquet", (0, 0))  # long since written
    drop = '[sources.inbox]\nkind = "drop"\npath = "incoming"'
    bench = with_settings(bench, f'{drop}\n[sources.broken]\nkind = "pigeon"')
    result = Tick(workspace=bench.workspace, executor=quiet).run()
    assert [run.triggered_by for run in result] == ["workflow"]
    assert result.troubles["sources"].startswith("broken: ")
    assert [source.name for source in bench.health().stale_sources] == ["broken"]


def test_an_outcome_that_finds_the_database_held_is_committed_by_the_next_tick(bench, monkeypatch):
    monkeypatch.setattr(store, "FOREIGN_WAIT_SECONDS", 0)
    make_scout(bench, "s")
    held = []

    def execute(request, _):
        held.append(duckdb.connect(bench.workspace.store.path))
        return quiet(request)

    assert (
        "has finished"
        in Tick(workspace=bench.workspace, executor=execute).run().troubles["schedule"]
    )
    with pytest.raises(BusyError, match="is open in"):
        bench.tick()
    held[0].close()
    (bench.workspace.spool / "0-torn.json").write_text("{")
    assert not tick(bench)
    assert [run.status for run in bench.runs.list()] == ["ok"]
    assert "0-torn.unreadable" in bench.health().problems[0]


def test_a_stray_folder_becomes_a_daily_scout(bench):
    make_scout(bench, "model", enabled=False)
    skills = bench.workspace.skills
    shutil.copytree(skills / "model", skills / "signals-scout-logs copy")
    manifest = shutil.copytree(skills / "model", skills / "signals-scout-logs") / "SKILL.md"
    manifest.write_text(manifest.read_text().replace("model", "signals-scout-logs"))
    assert [(run.scout, run.status) for run in tick(bench)] == [("signals-scout-logs", "ok")]
    assert bench.scheduler.windows("logs")[0].opens == NOW + DAY


def test_a_precheck_skips_with_no_run_and_keeps_since(bench, cli):
    make_scout(bench, "s", run_interval_minutes=60)
    tick(bench)
    query = "select event from events where timestamp >= {since} and timestamp < {now}"
    bench.scouts.configure("s", precheck_query=query)
    assert not tick(bench, NOW + HOUR)
    assert "would be skipped" in cli("precheck", "s", now="2026-03-02T13:00Z").out
    assert (len(bench.runs.list()), bench.health().scouts[0].skips) == (1, 1)
    bench.load(events([NOW + HOUR / 2] * 60))
    requests = []
    [run] = tick(bench, NOW + 2 * HOUR, lambda r, _: requests.append(r) or quiet(r))
    assert (run.since, requests[0].precheck_rows) == (NOW, [{"event": "$pageview"}] * 50)
    assert bench.health().scouts[0].skips == 0


def test_what_a_precheck_counts_as_nothing(bench):
    make_scout(bench, "s", run_cron_schedule="0 */6 * * *")
    starts = {
        "select 1 where false": False,
        "select false": False,
        "select 0.0": False,
        "select null": False,
        "select ''": False,
        "select {interval_minutes} - 360 /* {not_one} */": False,
        "select {now} - interval {interval_minutes} minute != '{since}'": False,
        "select 0, 0": True,
        "select * from (values (0), (0))": True,
        "select '{interval_minutes}'": True,
        "select * from nowhere": True,
    }
    assert {query: bench.scouts.precheck("s", query).starts for query in starts} == starts


def test_the_config_overrides_the_frontmatters_precheck_and_only_schedules_use_it(bench):
    make_scout(bench, "s", frontmatter="scout-precheck-query: select 0")
    assert not bench.scouts.precheck("s").starts
    assert bench.scouts.run("s").status == "ok"
    bench.scouts.configure("s", precheck_query="select false")
    assert bench.scouts.precheck("s").query == "select false"
    bench.scouts.configure("s", precheck_disabled=True)
    assert bench.scouts.precheck("s").starts


@pytest.mark.parametrize("precheck", [None, f"select {{now}} > '{NOW}'"])
def test_a_first_slot_that_failed_or_was_skipped_is_covered_by_the_next(bench, precheck):
    make_scout(bench, "s", f"assert run.now.day > {NOW.day}", precheck_query=precheck)
    assert [run.status for run in bench.tick()] == ([] if precheck else ["failed"])
    set_clock(bench, NOW + DAY)
    assert [(run.status, run.since) for run in bench.tick()] == [("ok", NOW - DAY)]
