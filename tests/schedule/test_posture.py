import pytest

from scoutbench.domain.reports import HARNESS
from tests.helpers import DAY, HOUR, NOW, commit_run, finding, make_scout, set_clock
from tests.receivers import SlackServer
from tests.schedule.support import failing, tick


def posture(bench, name="s"):
    config = bench.scouts.get(name)
    return config.status, config.pause_reason


def notices(bench):
    return [r.title for r in bench.inbox.list(scout=HARNESS) if r.status == "ready"]


def watcher(bench, name="s", *, reports=True, runs=5, **settings):
    """A scout that has run, and whose next slot is too far off to matter."""
    make_scout(bench, name, run_cron_schedule="0 0 1 1 *", **settings)
    for _ in range(runs):
        commit_run(bench, *[finding()] * reports, scout=name)


def test_an_ignored_scout_is_warned_then_paused_and_its_owner_told(bench, monkeypatch):
    with SlackServer() as slack:
        bench = slack.connect(bench, monkeypatch, name="ana")
        watcher(bench, owner="ana")
        seen = []
        for day in (13, 14, 20, 21):
            tick(bench, NOW + day * DAY)
            seen.append(posture(bench)[0])
    assert seen == ["active", "pending_pause", "pending_pause", "paused_by_system"]
    assert (bench.scouts.get("s").enabled, posture(bench)[1]) == (False, "ignored")
    warned, paused = (post["text"] for post in slack.posts)
    assert "will be paused" in warned
    assert notices(bench) == [paused]
    assert bench.activity.list(name="s")[0].actor == HARNESS

    bench.scouts.configure("s", enabled=True)
    for _ in range(5):
        commit_run(bench, finding())
    tick(bench, NOW + 34 * DAY)
    assert (posture(bench), notices(bench)) == (("active", None), [])
    tick(bench, NOW + 35 * DAY)
    assert posture(bench) == ("pending_pause", "ignored")


def test_acting_on_a_report_lifts_the_warning(bench):
    watcher(bench)
    tick(bench, NOW + 14 * DAY)
    bench.inbox.rate(bench.inbox.list(scout="s")[0].id, "useful")
    tick(bench)
    assert (posture(bench), notices(bench)) == (("active", None), [])
    tick(bench, NOW + 60 * DAY)
    assert posture(bench) == ("active", "no_output")


def test_who_is_left_alone(bench, monkeypatch):
    with SlackServer() as slack:
        bench = slack.connect(bench, monkeypatch)
        watcher(bench, "exempt", auto_pause_exempt=True)
        watcher(bench, "dry", emit=False)
        watcher(bench, "delivering", output_destinations="slack")
        watcher(bench, "untried", runs=4)
        watcher(bench, "quiet", reports=False)
        watcher(bench, "recent", reports=False)
        commit_run(bench, finding(), scout="recent", now=NOW + 35 * DAY)
        tick(bench, NOW + 20 * DAY)
        tick(bench, NOW + 40 * DAY)
    scouts = bench.scouts.list()
    assert {config.status for config in scouts} == {"active"}
    assert {c.name: c.pause_reason for c in scouts if c.pause_reason} == {"quiet": "no_output"}


@pytest.mark.parametrize(
    ("schedule", "hours", "limit"),
    [({"run_interval_minutes": 240}, 4, 5), ({"run_cron_schedule": "0 */2 * * *"}, 2, 6)],
)
def test_the_breaker_trips_probes_daily_and_resumes(bench, schedule, hours, limit):
    make_scout(bench, "s", **schedule)
    now = NOW + HOUR / 3
    for _ in range(limit):
        assert posture(bench) == ("active", None)
        assert tick(bench, now := now + hours * HOUR, failing)
    assert posture(bench) == ("paused_by_system", "failing")
    assert not tick(bench, now + 22 * HOUR, failing)
    assert tick(bench, now + DAY, failing)
    assert notices(bench) == ["The scout s keeps failing"]
    assert tick(bench, now + 2 * DAY)
    assert (posture(bench), notices(bench)) == (("active", None), [])
    assert tick(bench, now + 2 * DAY + hours * HOUR)


def test_a_manual_success_resumes_a_tripped_scout_unless_a_person_paused_it(bench):
    for name in ("mended", "paused"):
        make_scout(bench, name)
    for day in range(5):
        tick(bench, NOW + day * DAY, failing)
    bench.scouts.configure("paused", enabled=False)
    set_clock(bench, NOW + 4 * DAY + HOUR)
    for name in ("mended", "paused"):
        commit_run(bench, scout=name)
    assert not tick(bench)
    assert [config.status for config in bench.scouts.list()] == ["active", "paused"]
    assert notices(bench) == []
