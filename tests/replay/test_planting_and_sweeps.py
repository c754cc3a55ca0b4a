import json

import pytest

from scoutbench.errors import InvalidError, RefusedError, ScoutbenchError
from scoutbench.render.charts import chart_svg
from tests.helpers import DAY, HOUR, make_scout
from tests.replay.scouts import BURSTS, END, START

SPIKE = {"kind": "spike", "size": 2, "from": "2026-02-22T06:00", "to": "6h"}
RANGE = ("--from", "2026-02-20", "--to", "2026-02-25")


def test_a_plant_is_a_known_incident_and_leaves_the_table_alone(errors):
    plant = SPIKE | {"segment": {"browser": "Safari"}}
    result = errors.backtest("errors", START + 2 * DAY, START + 3 * DAY, plants=[plant])

    assert [report.title for report in result.reports] == ["120 errors"]
    assert result.catches[0].incident.name == "Planted spike of 200% in browser = Safari"
    assert result.headline == "1 of 1 caught, 0.0 other reports a week, median delay 6 hours."
    assert errors.sql("select count(*) from events").item() == 1920 + sum(BURSTS.values())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"segment": {"browser": "Lynx"}}, "No row of events"),
        ({"segment": {"browsr": "Safari"}}, "Did you mean 'browser'"),
        ({"table": "event"}, "Did you mean 'events'"),
        ({"sise": 1}, "Did you mean 'size'"),
        ({"kind": "drop"}, "from 0 to 1"),
    ],
)
def test_a_plant_that_could_change_nothing_is_refused(errors, change, message):
    with pytest.raises(ScoutbenchError, match=message):
        errors.backtest("errors", START, END, plants=[SPIKE | change])


def test_the_curve_finds_the_smallest_change_in_windows_that_were_quiet(errors):
    curve = errors.backtests.sensitivity(
        "errors", START, END, plant={"kind": "spike"}, sizes=[2, 0.1, 1], windows=3
    )

    assert [(level.size, level.noticed) for level in curve.levels] == [(0.1, 0), (1, 3), (2, 3)]
    assert curve.headline == (
        "A spike of 100% for 6 hours is noticed 3 times in 3, after a median of 6 hours."
        " Smaller ones are not noticed reliably."
    )
    assert not any(p.start <= burst < p.end for p in curve.plants for burst in BURSTS)
    assert "6 hours" in chart_svg(curve.chart)
    # A planted stretch knows what the scout had learnt before it.
    stretch = curve.backtests[-1]
    whole = errors.backtest("errors", START, END, plants=curve.plants[-1:])
    assert [run.summary for run in stretch.runs] == [
        whole.run_at(run.now).summary for run in stretch.runs
    ]


def test_a_scout_that_always_reports_gets_no_flattering_curve(errors):
    with pytest.raises(RefusedError, match="free of reports"):
        errors.backtests.sensitivity("errors", START, START + 2 * DAY, parameters={"limit": 0})


def test_a_sweep_marks_the_best_trade_offs(errors, cli):
    errors.incidents.add("burst", START + 26 * HOUR, START + 27 * HOUR)
    points = cli("sweep", "errors", "-g", "limit", "14,20,50", *RANGE, "--json").json["points"]

    assert [(p["label"], p["reports"], p["caught"], p["best"]) for p in points] == [
        ("limit=14", 2, 1, False),
        ("limit=20", 1, 1, True),
        ("limit=50", 0, 0, False),
    ]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "needs a parameter"),
        ({"limit": 3}, "Give a list"),
        ({"limit": range(50), "cause": range(50)}, "2,500 points"),
    ],
)
def test_a_bad_grid_is_refused(errors, grid, message):
    with pytest.raises(InvalidError, match=message):
        errors.backtests.sweep("errors", START, END, grid=grid)


def test_results_draw_and_keep_data_as_text(errors):
    hostile = "<img src=x onerror=alert(1)>"
    errors.incidents.add(hostile, START + 26 * HOUR, START + 27 * HOUR)
    sweep = errors.backtests.sweep(
        "errors", START + DAY, START + 2 * DAY, grid={"cause": [hostile]}
    )
    for html in (sweep._repr_html_(), sweep.backtests[0]._repr_html_()):
        assert "<svg" in html
        assert "&lt;img" in html
        assert "<img" not in html


def test_the_command_gives_runs_and_reports(errors, cli, tmp_path):
    plant = ("--plant", json.dumps(SPIKE))
    result = cli("backtest", *RANGE, "--every", "12h", "-p", "limit", "15", *plant, "--json").json
    assert (len(result["runs"]), len(result["reports"]), result["caught"]) == (10, 2, 1)
    assert result["runs"][0]["since"] == "2026-02-19T12:00:00+00:00"

    page = tmp_path / "result.html"
    text = cli("backtest", "errors", *RANGE, "--html", page, "--notebook", "2026-02-21").out
    assert "2 reports, 2.8 a week." in text
    assert "errors-20260221T000000.ipynb" in text
    assert "160 errors" in page.read_text()


def test_the_command_fails_when_every_run_did(bench, cli):
    make_scout(bench, "broken", "1 / 0")
    assert "ZeroDivisionError" in cli("backtest", "broken", *RANGE, code=1).out


def test_the_sensitivity_command_says_when_nothing_is_noticed(errors, cli):
    options = ("--segment", "browser=Safari", "--sizes", "0.5", "--windows", "1")
    text = cli("sensitivity", "errors", *RANGE, *options).out
    assert text.startswith("Nothing tried is noticed reliably. A drop of 50% for 6 hours")
