"""The canonical scouts, alone on their own cases and together on one product."""

from datetime import timedelta

import polars as pl
import pytest

import scoutbench as sb
from scoutbench import shipped
from scoutbench.demo.product import generate
from scoutbench.replay.cases import run_cases
from tests.helpers import NOW, events, set_clock

FOLDERS = sorted(shipped.SKILLS.glob("signals-scout-*"))


def test_every_scout_passes_its_cases():
    results = run_cases(FOLDERS)
    assert [result for result in results if not result.passed] == []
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
    assert sum(bool(run.findings) for run in played.runs) > 1


def test_an_error_is_one_report_from_onset_to_a_checked_fix(bench):
    now = bench.workspace.now()

    def every(minutes, first, last):
        return [now + timedelta(minutes=m) for m in range(first * 60, last * 60, minutes)]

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
