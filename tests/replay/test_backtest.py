import os
import pickle
import signal
import threading
import time
from dataclasses import replace
from datetime import timedelta

import nbformat
import polars as pl
import pytest

import scoutbench as sb
from scoutbench.errors import InvalidError, NotFoundError, RefusedError
from scoutbench.replay import run_replays
from scoutbench.services.objects import Objects
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock, skill
from tests.replay.scouts import END, START, error_rows, error_scout, load_errors, story


def test_it_files_one_report_for_each_burst_on_the_scouts_own_schedule(errors):
    result = errors.backtest("errors", START, END)

    assert [run.now for run in result.runs] == [START + n * 6 * HOUR for n in range(28)]
    assert [(r.title, r.created_at, r.status) for r in result.reports] == [
        ("160 errors", START + 30 * HOUR, "recovered"),
        ("90 errors", START + 102 * HOUR, "recovered"),
    ]
    assert result.headline == "2 reports, 2.0 a week."
    assert result.outcomes[5].queries[0]["head"][0]["n"] == 160


def test_a_week_of_backtest_equals_a_week_of_live_ticks(tmp_path):
    """Across a clock change, with a shared cause, a cron schedule, a precheck and late loads."""
    start = START + 14 * DAY
    rows = error_rows().with_columns(pl.col("timestamp") + 14 * DAY)
    lag = pl.when(pl.col("uuid").str.ends_with("7")).then(20 * HOUR).otherwise(timedelta())
    rows = rows.with_columns(arrived=pl.col("timestamp") + lag)
    live, past = (
        sb.init(tmp_path / name, timezone="America/New_York", fleet=False, now=start)
        for name in ("live", "past")
    )
    for bench in (live, past):
        shared = {"parameters.cause": "db", "parameters.limit": 11}
        error_scout(bench, "halves", run_interval_minutes=720, **shared)
        error_scout(bench, "mornings", run_cron_schedule="30 2 * * *", **shared)
        busy = "select 1 from events where timestamp >= {since} having count(*) > 500"
        error_scout(bench, "gated", run_interval_minutes=1440, precheck_query=busy)
    past.load(rows, arrived="arrived")
    result = past.backtest(None, start, start + 7 * DAY)

    runs = []
    for tick in result.replay.ticks:
        set_clock(live, tick.now)
        live.load(rows.filter(pl.col("arrived") < tick.now), arrived="arrived")
        runs += live.tick()

    assert result.skipped
    assert any("shares the cause" in f["reason"] for run in runs for f in run.findings)
    assert story(result.runs, result.reports) == story(runs, live.inbox.list(status="all"))


def test_results_are_the_same_under_any_tz(errors, monkeypatch):
    results = []
    try:
        for zone in ("Pacific/Kiritimati", "America/St_Johns"):
            monkeypatch.setenv("TZ", zone)
            time.tzset()
            result = errors.backtest("errors", "2026-02-21", "2026-02-22")
            results.append(story(result.runs, result.reports))
    finally:
        monkeypatch.undo()
        time.tzset()
    assert results[0] == results[1]
    assert results[0][1]


def test_nothing_live_changes_and_nothing_is_delivered(bench):
    load_errors(bench)
    make_scout(
        bench,
        "busy",
        'run.report(key="k", title="T", summary="S", evidence=["E"])',
        'run.remember("pattern:busy:x", "y")\nrun.write("notebook", "notes", markdown="Hi")',
    )

    def files():
        paths = (path for path in bench.workspace.root.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in paths}

    before = files()
    result = bench.backtest("busy", START, START + 2 * DAY)
    assert len(result.reports) == 1
    assert not result.failures
    assert files() == before


def test_a_slot_sees_no_later_row_in_a_table_a_view_or_the_state(errors):
    errors.views.save("everything", sql="select * from events")
    errors.scouts.run("errors", parameters={"limit": -1})
    counts = ", ".join(
        f"(select count(*) from {source})"
        for source in ("events", "everything", "reports", "memory", "runs")
    )
    make_scout(errors, "peek", f"run.close(str(run.sql('select {counts}').row(0)))")

    result = errors.backtest("peek", START, START + 2 * HOUR, every="1h")

    assert [run.summary for run in result.runs] == ["(240, 240, 0, 0, 0)", "(250, 250, 0, 0, 1)"]
    assert result.runs[0].since == START - HOUR


def test_it_names_what_it_could_not_rewind_and_what_it_assumed(errors):
    errors.load(pl.DataFrame({"plan": ["pro"]}), table="plans")
    late = events([START], arrived=[START + HOUR])
    errors.load(late, table="orders", time="timestamp", arrived="arrived")
    Objects(errors.workspace, "table").save("owners", rows=[{"team": "web"}])
    joined = "run.sql('select count(*) from events, plans, orders, owners')"
    make_scout(errors, "joiner", joined, "run.sql(\"from '../../a.csv'\")")
    (errors.workspace.root / "a.csv").write_text("a\n1\n")

    result = errors.backtest("joiner", START, START + DAY)

    assert result.unrewindable == ["../../a.csv", "owners", "plans"]
    assert result.assumes_no_lateness == ["events"]
    assert "Assumes no lateness in events" in repr(result)


def test_slots_beyond_the_data_are_pointed_out(errors):
    result = errors.backtest("errors", "-3d", every="1d")
    assert result.runs[0].now == NOW - 3 * DAY
    assert "events has rows only from 2026-02-19 00:03 to 2026-02-26 23:57." in result.caveats


def test_a_failed_slot_is_counted_and_the_next_examines_its_time(bench):
    make_scout(bench, "flaky", "assert run.now.hour != 1, 'not at one'")
    result = bench.backtest("flaky", START, START + 3 * HOUR, every="1h")

    assert [run.status for run in result.runs] == ["ok", "failed", "ok"]
    assert result.runs[2].since == START
    assert "1 run of flaky failed, first at 2026-02-20 01:00: AssertionError" in result.caveats[0]


def test_any_slots_notebook_is_made_on_demand_with_the_memory_of_its_time(errors):
    result = errors.backtest("errors", START, START + 2 * DAY)
    assert not list(errors.workspace.data.rglob("*.ipynb"))

    make_scout(
        errors,
        "shown",
        "print(run.recall('pattern:a:b'))",
        "run.remember('pattern:a:b', str(run.now))",
    )
    shown = errors.backtest("shown", START, START + 3 * DAY)
    notebook = nbformat.read(shown.notebook(START + 2 * DAY + HOUR), 4)

    assert notebook.cells[1].outputs[0].text == f"{START + DAY}\n"
    assert result.notebook(result.reports[0]).name == "errors-20260221T060000.ipynb"
    with pytest.raises(NotFoundError, match="no run by"):
        result.notebook(START - DAY)


def test_an_unsaved_variant_runs_its_own_files_and_survives_pickling(errors):
    saved = errors.backtests.plan("errors", START, START + HOUR)
    files = skill("from helper import WORD\nrun.close(WORD)").with_files(
        {"helper.py": "WORD = 'hi'"}
    )
    variant = pickle.loads(pickle.dumps(saved.varied("other", skill=files)))

    first, second = run_replays([saved, variant])

    assert (first.runs[0].summary, second.runs[0].summary) == ("60 now, 60 so far.", "hi")
    assert first.runs[0].id != second.runs[0].id


def test_a_plan_keeps_seeing_the_data_that_it_was_made_with(errors):
    replay = errors.backtests.plan("errors", START, START + HOUR)
    errors.load(events([START - HOUR] * 500))
    assert run_replays([replay])[0].runs[0].summary == "60 now, 60 so far."


def test_the_present_runs_once_on_a_copy_of_live_state_even_when_paused(errors):
    set_clock(errors, START)
    errors.scouts.run("errors")
    errors.scouts.configure("errors", enabled=False, emit=False)
    set_clock(errors, START + 30 * HOUR)

    [result] = run_replays([errors.backtests.plan("errors", triggered_by="experiment")])

    [run] = result.runs
    assert (run.since, run.triggered_by) == (START, "experiment")
    assert run.summary.startswith("400 now, 460 so far.")
    assert errors.memory.recall("pattern:errors:seen") == "60"


def test_a_cancelled_replay_resumes_without_repeating_a_run(errors, tmp_path):
    log = tmp_path / "log"
    base = errors.scouts.skill("errors")
    helper = f"open({str(log)!r}, 'a').write('x')"
    cells = [cell["source"] for cell in base.notebook["cells"][2:]]
    logged = skill(
        helper,
        "import time; time.sleep(0.02)",
        *cells,
        parameters="limit = 14\ncause = None",
        frontmatter="allowed-tools: emit_report edit_report",
    )
    replay = errors.backtests.plan("errors", START, END).varied(skill=logged)
    cancel, saved, seen = threading.Event(), [], []

    def keep(_replay, outcome):
        saved.append(outcome)
        if len(saved) == 6:
            cancel.set()

    [part] = run_replays([replay], on_outcome=keep, cancel=cancel)
    assert part.stopped == "interrupted"
    assert 6 <= len(part.runs) == len(saved) < 28

    [whole] = run_replays(
        [replay], saved=list(saved), on_outcome=keep, progress=lambda *step: seen.append(step)
    )
    assert (whole.stopped, len(saved), len(log.read_text()), seen[-1]) == (None, 28, 28, (28, 28))
    straight = errors.backtest("errors", START, END)
    assert story(whole.runs, whole.reports) == story(straight.runs, straight.reports)


def test_ctrl_c_ends_a_stuck_slot_and_gives_the_result_so_far(bench):
    interrupt = f"os.kill({os.getpid()}, {signal.SIGINT:d}); time.sleep(600)"
    make_scout(bench, "stuck", f"import os, time\nif run.now.hour == 2: {interrupt}")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = bench.backtest("stuck", START, START + DAY, every="1h")
    finally:
        signal.signal(signal.SIGINT, usual)
    assert [run.status for run in result.runs] == ["ok", "ok"]
    assert result.caveats == ["It was interrupted after 2 of 24 slots."]


def test_it_stops_before_passing_its_budget(bench):
    make_scout(bench, "dear", "run.usage['cost_usd'] = 0.1")
    result = bench.backtest("dear", START, END, budget_usd=0.35)
    assert (result.stopped, len(result.runs)) == ("budget", 3)
    assert result.cost_usd == pytest.approx(0.3)


def test_a_model_driven_scout_needs_a_budget(errors):
    replay = errors.backtests.plan("errors", START, END)
    [scout] = replay.scouts
    model_driven = replace(scout, skill=scout.skill.with_files({"scout.ipynb": None}))
    with pytest.raises(RefusedError, match="--budget-usd"):
        run_replays([replace(replay, scouts=(model_driven,))])


def test_of_several_scouts_each_takes_the_parameters_that_it_declares(errors):
    make_scout(errors, "plain", "pass")
    make_scout(errors, "paused", "pass", enabled=False)
    result = errors.backtest(None, START, START + HOUR, parameters={"limit": 1})
    assert {run.scout: run.parameters for run in result.runs} == {
        "errors": {"limit": 1},
        "plain": {},
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"end": START}, "must end after"),
        ({"every": "0m"}, "whole number of minutes"),
        ({"every": "soon"}, "not a duration"),
        ({"every": "1m", "end": "2999-01-01"}, "more than 100,000 slots"),
        ({"parameters": {"limt": 3}}, "Did you mean 'limit'"),
        ({"budget_usd": 0}, "above 0"),
        ({"workers": 0}, "at least 1"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(bench, options, message):
    error_scout(bench)
    with pytest.raises(InvalidError, match=message):
        bench.backtest("errors", START, **{"end": END, **options})
