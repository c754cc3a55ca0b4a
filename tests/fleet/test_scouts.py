"""The canonical scouts, alone on their own cases and together on one product."""

import json
from datetime import timedelta

import polars as pl

import scoutbench as sb
from scoutbench import shipped
from scoutbench.demo.product import generate
from scoutbench.replay.cases import run_cases
from tests.helpers import NOW, events, set_clock

FOLDERS = sorted(shipped.SKILLS.glob("signals-scout-*"))


def every(minutes, first, last):
    """Times so many minutes apart, between two hours counted from NOW."""
    return [NOW + timedelta(minutes=m) for m in range(first * 60, last * 60, minutes)]


def stream(times, event, **properties):
    document = json.dumps({f"${name}": value for name, value in properties.items()})
    return events(times, event, properties=[document] * len(times))


def titles(bench, *scouts):
    for name in scouts:
        bench.fleet.reset(name)
    played = bench.backtest(None, None)
    assert [run.error for run in played.failures] == []
    return sorted(report.title for report in played.reports)


def test_every_scout_passes_its_cases():
    results = run_cases(FOLDERS)
    assert [result for result in results if result.status != "passed"] == []
    assert len(results) >= 2 * len(FOLDERS)


def test_an_empty_workspace_is_a_noop_for_every_scout(tmp_path):
    runs = sb.init(tmp_path, now=NOW).backtest(None, None).runs
    assert [run.status for run in runs] == ["noop"] * 14


def test_events_without_properties_fail_no_scout(tmp_path):
    bench = sb.init(tmp_path, now=NOW)
    times = [bench.workspace.now() - timedelta(hours=n) for n in range(1, 200)]
    names = "$exception $ai_generation $feature_flag_called $rageclick $pageview $web_vitals"
    names = [*names.split(), "$csp_violation", "survey sent", "paid"]
    bench.load(pl.concat(events(times, name) for name in names))
    played = bench.backtest(None, None)
    assert [run.error for run in played.failures] == []
    assert played.reports == []


def test_a_dark_source_is_one_report_across_the_fleet(tmp_path):
    product = generate(end=NOW, days=16, size=60_000, zone="UTC", incidents=0, decoys=False)
    bench = sb.init(tmp_path, now=NOW)
    lately = pl.col("timestamp") >= bench.workspace.now() - timedelta(hours=20)
    bench.load(product.events.remove(lately, pl.col("properties").str.contains('lib":"web"')))

    played = bench.backtest(None, None)

    [report] = played.reports
    assert (report.scout, report.entity) == ("signals-scout-liveness", "web")


def test_an_error_is_one_report_from_onset_to_a_checked_fix(bench):
    now = bench.workspace.now()
    bench.load(events(every(10, -24 * 14, 24 * 6)))
    burst = every(10, -6, 30)
    fault = '{"$exception_type": "*Boom*", "$exception_source": "app/pay/card.js"}'
    bench.load(events(burst, "$exception", properties=[fault] * len(burst)))
    (bench.workspace.root / "CODEOWNERS").write_text("* @all\n/app/pay/ @payments\n")
    bench.fleet.reset("error-tracking")

    for day in range(2):
        set_clock(bench, now + timedelta(days=day))
        bench.tick()
    [report] = bench.inbox.list()
    assert (report.status, report.onset) == ("ready", burst[0])
    assert [reviewer["name"] for reviewer in report.reviewers] == ["@payments"]
    assert "*Boom*" in report.title
    assert r"\*Boom\*" in report.summary

    set_clock(bench, now + timedelta(hours=31))
    bench.inbox.resolve(report.id)
    set_clock(bench, now + timedelta(days=3))
    bench.tick()
    assert bench.sql("select status from checks").item() == "passed"
    assert bench.sql("select count(*) from reports").item() == 1


def test_events_that_stop_together_are_one_report_though_they_name_no_source(bench):
    web = every(2, -24 * 10, -15)
    rows = [stream(web, name, pathname="/") for name in ("$pageview", "$web_vitals", "searched")]
    rows += [stream(web, "$feature_flag_called", feature_flag="new-menu")]
    bench.load(pl.concat([*rows, stream(every(1, -24 * 10, 0), "job_ran", queue="a")]))
    [title] = titles(bench, "liveness", "feature-flags", "web-analytics", "general")
    assert "went silent" in title


def test_errors_are_not_all_new_when_their_tracking_is_switched_on(bench):
    errors = [stream(every(20, -30, 0), "$exception", exception_issue_id=n) for n in "abcdef"]
    bench.load(pl.concat([stream(every(5, -24 * 14, 0), "$pageview", pathname="/"), *errors]))
    assert titles(bench, "error-tracking") == []


def test_an_error_from_months_ago_is_back_and_not_new(bench):
    times = every(60, -24 * 70, -24 * 68) + every(15, -10, 0)
    error = stream(times, "$exception", exception_type="Boom")
    bench.load(pl.concat([stream(every(15, -24 * 70, 0), "$pageview", pathname="/"), error]))
    [title] = titles(bench, "error-tracking")
    assert title.startswith("Error is back")


def test_a_short_history_is_said_to_be_too_short(bench):
    bench.load(stream(every(5, -48, 0), "$exception", exception_type="Boom"))
    bench.fleet.reset("error-tracking")
    [run] = bench.backtest(None, None).runs
    assert not run.findings
    assert "under 4 days of history" in run.summary


def test_a_few_sales_in_an_empty_segment_are_not_a_revenue_report(bench):
    usual = stream(every(20, -24 * 35, 0), "paid", country="US", amount=20)
    rare = every(60 * 24 * 9, -24 * 35, -48) + every(60, -30, -28)
    bench.load(pl.concat([usual, stream(rare, "paid", country="IS", amount=20)]))
    metric = {"definition": "Sales.", "measure": "sum(properties.$amount)"}
    bench.metrics.save("revenue", dimensions=["$country"], **metric)
    assert titles(bench, "metrics") == []


def test_a_collapse_is_reported_before_its_day_ends_and_only_once(bench):
    paid = [(every(10, -24 * 28, -12), 20), (every(10, -12, 60), 2)]
    bench.load(pl.concat(stream(times, "paid", amount=amount) for times, amount in paid))
    bench.metrics.save("revenue", definition="Sales.", measure="sum(properties.$amount)")
    bench.fleet.reset("metrics")
    played = bench.backtest(None, NOW, NOW + timedelta(days=3), every="1d")
    [report] = played.reports
    assert (report.entity, report.created_at) == ("revenue", NOW)
