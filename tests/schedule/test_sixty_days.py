"""Two months unattended: a clock change, downtime, a failing scout and a flaky Slack."""

import random
from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import scoutbench as sb
from scoutbench.domain.reports import HARNESS
from tests.helpers import make_scout, set_clock
from tests.receivers import Answer, SlackServer, refusal, throttle

ZONE = ZoneInfo("America/New_York")
DAYS = [date(2024, 10, 1) + timedelta(days=n) for n in range(60)]
FALL_BACK = date(2024, 11, 3)
DOWN = DAYS[10:15]

DAILY = """
if run.now.day % 3 == 0:
    day = f"{run.now:%F}"
    run.report(key=day, title=f"Problem of {day}", summary="It broke.", evidence=["Seen."])
"""
FRAGILE = "assert f'{run.now:%F}' >= '2024-10-19', 'Its API is down.'"


def tick_times(day):
    """One a day, but all through the night on which 01:30 comes twice."""
    start = datetime.combine(day, datetime.min.time(), ZONE).astimezone(ZoneInfo("UTC"))
    hours = (1.5, 1.9, 2.5, 2.9, 4) if day == FALL_BACK else (3,)
    return [start + timedelta(hours=hour) for hour in hours]


def test_every_slot_runs_at_most_once_and_no_report_is_lost(tmp_path, monkeypatch):
    bench = sb.init(tmp_path, timezone=ZONE.key, fleet=False, now=DAYS[0])
    dice = random.Random(0)
    faults = [None, None, Answer(500), throttle(30), refusal("internal_error")]
    with SlackServer() as slack:
        slack.fault = lambda _: dice.choice(faults)
        bench = slack.connect(bench, monkeypatch, notices=True)
        nightly = {"run_cron_schedule": "30 1 * * *", "output_destinations": "slack"}
        make_scout(bench, "daily", DAILY, **nightly)
        make_scout(bench, "fragile", FRAGILE, run_cron_schedule="0 1 * * 1,4")
        statuses = []
        for now in (time for day in DAYS if day not in DOWN for time in tick_times(day)):
            set_clock(bench, now)
            assert bench.tick().troubles == {}
            statuses.append(bench.scouts.get("fragile").status)
        slack.fault = lambda _: None
        set_clock(bench, now + timedelta(hours=20))
        bench.tick()

    runs = bench.runs.list(limit=None)[::-1]
    assert max(Counter((run.scout, run.slot) for run in runs).values()) == 1
    daily = [run for run in runs if run.scout == "daily"]
    assert [run.slot.astimezone(ZONE).date() for run in daily] == [d for d in DAYS if d not in DOWN]
    assert {run.status for run in daily} == {"ok"}
    assert [run.missed_slots for run in daily if run.missed_slots] == [len(DOWN)]
    assert [run.since for run in daily[1:]] == [run.now for run in daily[:-1]]

    fragile = [run.status for run in runs if run.scout == "fragile"]
    assert fragile == ["failed"] * 5 + ["ok"] * (len(fragile) - 5)
    assert ("paused_by_system" in statuses, statuses[-1]) == (True, "active")
    assert [report.status for report in bench.inbox.list(status="all", scout=HARNESS)] == [
        "recovered"
    ]

    found = [f"Problem of {day}" for day in DAYS if day not in DOWN and day.day % 3 == 0]
    assert sorted(report.title for report in bench.inbox.list(scout="daily")) == found
    told = ["The scout fragile keeps failing", "The scout fragile works again"]
    assert sorted(post["text"] for post in slack.posts) == found + told
    assert len(slack.calls) > len(slack.posts) + 5
    assert bench.health().problems == []
