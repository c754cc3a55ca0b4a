import pytest

from tests.helpers import DAY, HOUR, NOW, commit_run, events, finding, make_scout
from tests.schedule.support import tick

ERRORS = "select count(*) from events where event = '$exception' and timestamp >= $since"


@pytest.fixture
def resolved(bench):
    make_scout(
        bench,
        "s",
        "run.verdict('passed', f'{run.triggered_by}: {run.due_check.claim}')",
        run_cron_schedule="0 0 1 1 *",
    )
    commit_run(bench, finding())
    return bench.inbox.resolve(bench.inbox.list()[0].id).id


def traffic(bench, days=3, start=NOW):
    bench.load(events(start + hour * HOUR for hour in range(24 * days)))


def statuses(bench):
    return {check.claim: check.status for check in bench.checks.list()}


def test_metric_checks_are_measured_after_their_soak_with_no_run(bench, resolved):
    traffic(bench)
    bench.load(events([NOW - HOUR, NOW + HOUR, NOW + 2 * HOUR], "$exception"))
    bench.metrics.save("all", definition="Events.", measure="count(*)")
    bench.checks.add(resolved, "few", query=ERRORS, lte=2)
    bench.checks.add(resolved, "none", query=ERRORS, lte=0)
    bench.checks.add(resolved, "busy", metric="all", between=[24, 26], repeats=1)
    tick(bench, NOW + 23 * HOUR)
    assert set(statuses(bench).values()) == {"scheduled"}
    assert not tick(bench, NOW + DAY)
    assert statuses(bench) == {"few": "passed", "none": "failed", "busy": "scheduled"}
    [again] = bench.inbox.list(status="ready")
    assert again.previous_id == resolved
    assert "Measured 2; expected at most 0." in again.evidence[0]["text"]
    tick(bench, NOW + 2 * DAY)
    assert statuses(bench)["busy"] == "passed"


def test_silence_never_passes_and_is_retried_after_1_3_and_7_days(bench, resolved):
    traffic(bench, 1, NOW - 2 * DAY)
    bench.checks.add(resolved, "none", query=ERRORS, lte=0)
    days = []
    while (check := bench.checks.list()[0]).due_at:
        days.append((check.due_at - NOW) / DAY)
        tick(bench, check.due_at)
    assert (days, check.status) == ([1, 2, 5, 12], "inconclusive")


def test_a_table_that_stopped_early_in_the_soak_vouches_for_nothing(bench, resolved):
    traffic(bench, 21, NOW - 21 * DAY + 2 * HOUR)
    bench.checks.add(resolved, "none", query=ERRORS, lte=0)
    bench.checks.add(resolved, "unused", query=ERRORS, lte=0, traffic=ERRORS)
    bench.checks.add(resolved, "used", query=ERRORS, lte=0, traffic="select count(*) from events")
    tick(bench, NOW + DAY)
    assert statuses(bench) == {"none": "scheduled", "unused": "scheduled", "used": "passed"}


def test_three_errors_end_a_check_and_time_ends_another(bench, resolved):
    bench.checks.add(resolved, "missing", query="select count(*) from nowhere", lte=0)
    bench.checks.add(resolved, "text", query="select 'many'", lte=0)
    bench.checks.add(resolved, "rows", query="select * from range(3)", lte=0)
    bench.checks.add(resolved, "brief", query="select 1", lte=1, expires="2h")
    bench.checks.add(resolved, "just", query="select 1", lte=1, expires="2h", soak_hours=1)
    for hour in (24, 25, 26):
        assert "error" not in statuses(bench).values()
        tick(bench, NOW + hour * HOUR)
    errors = dict.fromkeys(("missing", "text", "rows"), "error")
    assert statuses(bench) == errors | {"brief": "expired", "just": "passed"}


def test_an_agent_check_runs_its_scout_once_that_may_run(bench, resolved):
    for claim in ("gone", "quick"):
        bench.checks.add(resolved, claim, kind="agent")
    bench.scouts.configure("s", enabled=False)
    assert not tick(bench, NOW + DAY)
    since = bench.scouts.progress("s").since
    bench.scouts.configure("s", enabled=True)
    assert [run.triggered_by for run in bench.tick()] == ["check", "check"]
    assert {check.result for check in bench.checks.list()} == {"check: gone", "check: quick"}
    assert bench.scouts.progress("s").since == since


def test_a_run_without_a_verdict_is_an_error_and_a_removed_scout_cancels(bench, resolved):
    bench.checks.add(resolved, "gone", kind="agent")
    assert len(tick(bench, NOW + DAY)) == 1
    assert bench.checks.list()[0].errors == 1
    bench.scouts.remove("s")
    tick(bench, NOW + 2 * DAY)
    assert statuses(bench) == {"gone": "cancelled"}
