"""The anomaly pattern: one report for each episode, from onset to recovery."""

import numpy as np
import polars as pl
import pytest

from tests.helpers import DAY, HOUR, NOW, set_clock

START = NOW.replace(hour=0) - 70 * DAY
USUAL = {("eu", "web"): 300, ("eu", "app"): 200, ("us", "web"): 400, ("us", "<b>*x*"): 100}


def watch(bench, change=lambda day, region, client: 1, failing=lambda *_: 0.05, **parameters):
    """Seventy days of orders, whose volume and failure rate the callbacks set."""
    rng = np.random.default_rng(3)
    rows = []
    for day in range(70):
        for (region, client), usual in USUAL.items():
            for hour in range(2, 24, 4):
                orders = rng.poisson(usual * change(day, region, client) / 6)
                failed = rng.binomial(orders, failing(day, region, client))
                rows.append((START + day * DAY + hour * HOUR, region, client, orders, failed))
    frame = pl.DataFrame(rows, ["at", "region", "client", "orders", "failed"], orient="row")
    bench.load(frame, table="sales", time="at")
    defaults = {"table": "sales", "measure": "sum(orders)", "bucket": "1d"}
    parameters = {**defaults, "dimensions": ["region", "client"], **parameters}
    bench.scouts.create("orders", source="anomaly", parameters=parameters)


def morning_after(bench, day, **options):
    set_clock(bench, START + (day + 1) * DAY + 8 * HOUR)
    result = bench.scouts.run("orders", **options)
    assert result.status == "ok", result.summary
    return result


def test_an_episode_is_filed_updated_and_recovered_and_its_repeat_is_linked(bench):
    watch(bench, lambda day, *_: 3 if day in (50, 51, 60) else 1)
    assert morning_after(bench, 49).findings == []
    morning_after(bench, 50)
    (report,) = bench.inbox.list()
    assert "broad" in report.summary
    assert report.metrics["expected"] == pytest.approx(1000, rel=0.1)
    assert report.metrics["observed"] == pytest.approx(3000, rel=0.1)
    assert (report.onset, len(report.charts)) == (START + 50 * DAY, 1)
    query = report.evidence[-1]
    assert bench.sql(query["query"], query["parameters"]).to_dicts() == query["rows"]

    assert [item["state"] for item in morning_after(bench, 51).findings] == ["changed"]
    assert "has recovered" in morning_after(bench, 55).summary
    morning_after(bench, 60)
    assert [r.previous_id for r in bench.inbox.list(status="ready")] == [report.id]


def test_a_tiny_segment_is_not_urgent_and_does_not_head_a_larger_change(bench, monkeypatch):
    monkeypatch.setitem(USUAL, ("asia", "web"), 1)
    monkeypatch.setitem(USUAL, ("us", "web"), 40_000)
    surges = {(50, "asia"): 100, (60, "asia"): 100, (60, "eu"): 2}
    watch(bench, lambda day, region, _: surges.get((day, region), 1))
    [alone] = morning_after(bench, 50).findings
    assert ("asia" in alone["title"], alone["priority"]) == (True, "P3")
    [together] = morning_after(bench, 60).findings
    assert "region = eu" in together["title"]


def test_the_driver_is_named_and_stays_text(bench):
    watch(bench, lambda day, _, client: 12 if day == 50 and "x" in client else 1)
    morning_after(bench, 50)
    (report,) = bench.inbox.list()
    assert report.segments == [{"client": "<b>*x*"}]
    assert "Driven by client = &lt;b&gt;*x*" in bench.inbox.get(report.id).page()


def test_a_ratio_is_watched_with_its_denominator(bench):
    def failing(day, region, _):
        return 0.4 if day == 50 and region == "eu" else 0.05

    watch(bench, failing=failing, measure="sum(failed)", per="sum(orders)")
    morning_after(bench, 50)
    assert [report.entity for report in bench.inbox.list()] == ["region = eu"]


def test_a_drop_that_lasts_is_not_a_recovery(bench):
    watch(bench, lambda day, *_: 0.4 if day >= 45 else 1, dimensions=[])
    for day in (45, 50, 58, 68):
        morning_after(bench, day)
    assert [report.status for report in bench.inbox.list(status="all")] == ["ready"]


def test_an_episode_missed_in_downtime_is_still_filed_once(bench):
    watch(bench, lambda day, *_: 3 if day == 50 else 1)
    for day in (48, 56, 57):
        morning_after(bench, day)
    assert [report.status for report in bench.inbox.list()] == ["recovered"]


def test_a_muted_segment_does_not_move_the_whole(bench):
    watch(bench, lambda day, region, _: 5 if day == 50 and region == "eu" else 1)
    bench.notes.add("A load test.", mute_segment={"region": "eu"})
    result = morning_after(bench, 50)
    assert result.findings == []
    assert "Left out region = eu" in result.summary


@pytest.mark.parametrize("parameters", [{"sensitivity": 0}, {"direction": "down"}])
def test_other_parameters_neither_report_nor_recover(bench, parameters):
    watch(bench, lambda day, *_: 3 if day >= 50 else 1)
    morning_after(bench, 50)
    assert morning_after(bench, 54, parameters=parameters).findings == []
    assert [report.status for report in bench.inbox.list()] == ["ready"]


def test_a_stale_table_blocks_and_is_one_report(bench):
    watch(bench)
    for days in (4, 5):
        set_clock(bench, NOW + days * DAY)
        assert bench.scouts.run("orders").status == "blocked"
    assert [report.key for report in bench.inbox.list()] == ["stale:sales"]
