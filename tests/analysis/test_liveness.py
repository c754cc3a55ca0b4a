from datetime import UTC, datetime, timedelta

import polars as pl

import scoutbench as sb

NOW = datetime(2026, 3, 1, 20, tzinfo=UTC)  # a Sunday evening


def hourly(source, active=lambda at: True, quiet_for=0, days=28):
    times = (NOW - timedelta(hours=back) for back in range(quiet_for + 1, days * 24))
    return [{"source": source, "timestamp": at, "n": 10} for at in times if active(at)]


def judge(*sources, **options):
    rows = pl.DataFrame([row for source in sources for row in source])
    return sb.liveness(rows, "source", now=NOW, count="n", **options)


def statuses(found):
    return dict(found.sources.select("source", "status").rows())


def test_only_an_unusual_silence_is_reported():
    found = judge(
        hourly("web"),
        hourly("ios", quiet_for=8),
        hourly("office", lambda at: at.weekday() < 5),
        hourly("nightly", lambda at: at.hour == 2),
        hourly("trial", quiet_for=12, days=1),
    )
    assert statuses(found) == {
        "ios": "silent",
        "web": "alive",
        "office": "alive",
        "nightly": "alive",
        "trial": "new",
    }
    assert "ios has sent nothing for 9 hours" in str(found)


def test_a_daily_job_that_misses_its_turn_is_silent():
    found = judge(hourly("web"), hourly("nightly", lambda at: at.hour == 2, quiet_for=24))
    assert statuses(found)["nightly"] == "silent"


def test_a_past_outage_does_not_hide_its_repeat():
    ios = hourly("ios", lambda at: at.day not in (10, 11), quiet_for=8)
    assert statuses(judge(hourly("web"), ios))["ios"] == "silent"


def test_everything_stopping_is_one_finding():
    found = judge(hourly("web", quiet_for=8), hourly("ios", quiet_for=8))
    assert found.stopped
    assert found.silent.is_empty()


def test_the_heartbeat_may_be_another_table():
    found = judge(hourly("ios", quiet_for=8), heartbeat=hourly("pings"))
    assert (statuses(found), found.stopped) == ({"ios": "silent"}, False)
