from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from scoutbench.analysis import anomalies, episodes
from scoutbench.errors import InvalidError
from tests.analysis.anomalies.series import MONDAY, WEEK, counts, frame, gauge, shape


def hour(number):
    return MONDAY + timedelta(hours=number)


def changed(changes, length=400, **columns):
    values = gauge(length)
    values[list(changes)] = list(changes.values())
    return frame(values, **columns)


def test_a_quiet_or_empty_series_has_no_episode():
    assert not episodes(anomalies(changed({})))
    assert not episodes(anomalies(changed({}).clear()))


def test_an_episode_describes_its_flags():
    scored = anomalies(changed({300: 300, 301: 900, 302: 400}))
    (episode,) = episodes(scored)
    assert (episode.onset, episode.peak_at, episode.until) == (hour(300), hour(301), hour(303))
    assert (episode.direction, episode.segments, episode.observed) == ("up", [], 900)
    assert episode.expected == pytest.approx(100, abs=5)
    assert episode.magnitude == scored["score"].max()
    assert episode.recovered


@pytest.mark.parametrize(("second", "gap", "count"), [(307, None, 1), (308, None, 2), (302, 0, 2)])
def test_flags_further_apart_than_the_gap_are_two_episodes(second, gap, count):
    assert len(episodes(anomalies(changed({300: 500, second: 500})), gap=gap)) == count


def test_a_rise_and_a_fall_are_two_episodes_oldest_first():
    found = episodes(anomalies(changed({300: 500, 302: 5})))
    assert [episode.direction for episode in found] == ["up", "down"]


def test_segments_flagged_together_are_one_episode_with_the_worst_first():
    changes = {"free": {300: 300}, None: {302: 900}, "pro": {}}
    parts = (changed(c).with_columns(plan=pl.lit(plan, pl.String)) for plan, c in changes.items())
    scored = anomalies(pl.concat(parts).rename({"value": "orders"}), value="orders", by="plan")
    (episode,) = episodes(scored)
    assert episode.segments == [{"plan": None}, {"plan": "free"}]
    assert list(episodes(scored.reverse().to_pandas(), value="orders", by="plan")) == [episode]


@pytest.mark.parametrize(("length", "recovered"), [(301, False), (307, False), (308, True)])
def test_recovery_takes_longer_than_the_gap(length, recovered):
    (episode,) = episodes(anomalies(changed({300: 500}).head(length)))
    assert episode.recovered is recovered


def test_missing_values_are_no_recovery():
    data = changed({300: 500} | dict.fromkeys(range(301, 400), np.nan))
    assert not episodes(anomalies(data))[0].recovered


@pytest.mark.parametrize(
    ("days", "end", "recovered"), [(5, None, False), (21, None, False), (7, 96, True)]
)
def test_an_outage_that_is_no_longer_flagged_recovers_only_when_it_ends(days, end, recovered):
    values = counts(500 * shape(4 * WEEK + 24 * days))
    values[4 * WEEK :][:end] = 0
    (episode,) = episodes(anomalies(frame(values)))
    assert episode.until < hour(4 * WEEK + 96)
    assert episode.recovered is recovered


@pytest.mark.parametrize(
    ("every", "start", "until"),
    [
        ("1d", (2026, 1, 27), datetime(2026, 3, 9, 4, tzinfo=UTC)),
        ("1mo", (2022, 10, 1), datetime(2026, 3, 1, 5, tzinfo=UTC)),
    ],
)
def test_an_episode_ends_with_its_calendar_bucket(every, start, until):
    start = datetime(*start, tzinfo=ZoneInfo("America/New_York"))
    (episode,) = episodes(anomalies(frame([*gauge(40), 500], every, start)))
    assert episode.until == until


def test_a_wrong_call_is_refused_with_its_cause():
    with pytest.raises(InvalidError, match="no column 'expected'"):
        episodes(changed({}))
    with pytest.raises(InvalidError, match="whole number of buckets"):
        episodes(anomalies(changed({})), gap=-1)
