from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.domain import slots
from scoutbench.domain.config import Config
from scoutbench.domain.cron import checked_cron
from scoutbench.domain.runs import Progress
from scoutbench.errors import InvalidError
from tests.helpers import DAY, HOUR, NOW

NEW_YORK = ZoneInfo("America/New_York")
CHANGES = [
    ("America/New_York", "2024-03-10"),
    ("America/New_York", "2024-11-03"),
    ("Europe/London", "2025-03-30"),
    ("Europe/London", "2025-10-26"),
    ("Australia/Lord_Howe", "2025-04-06"),
    ("Australia/Lord_Howe", "2025-10-05"),
    ("America/Santiago", "2025-09-07"),
]
changes = st.sampled_from(CHANGES).map(
    lambda pair: (ZoneInfo(pair[0]), datetime.fromisoformat(pair[1]).replace(tzinfo=UTC))
)
crons = st.builds(
    "{} {} * * {}".format,
    st.sampled_from(["0", "17", "0,30", "15,45"]),
    st.sampled_from(["*", "2", "1-3", "*/5", "0,23"]),
    st.sampled_from(["*", "0", "1-5"]),
)


def scout(cron=None, name="s", **settings):
    times = {"status_at": NOW, "enabled_at": NOW, "created_at": NOW}
    return Config(name=name, run_cron_schedule=cron, **times, **settings)


def between(config, start, end, zone):
    return list(takewhile(lambda slot: slot <= end, slots.slots_after(config, start, zone)))


@given(changes, st.integers(0, 3) | st.just(23), st.integers(0, 59))
def test_a_daily_cron_has_one_slot_on_each_local_day(change, hour, minute):
    zone, day = change
    found = between(scout(f"{minute} {hour} * * *"), day - 3 * DAY, day + 3 * DAY, zone)
    days = sorted(Counter(slot.astimezone(zone).date() for slot in found).items())
    assert {count for _, count in days} == {1}
    assert all(later - earlier == DAY for (earlier, _), (later, _) in pairwise(days))


@given(changes, crons, st.lists(st.integers(1, 900), min_size=1, max_size=25))
def test_however_ticks_fall_each_slot_is_run_or_counted_missed_once(change, cron, gaps):
    zone, day = change
    config, now = scout(cron), day - DAY
    start, ran, missed = now, [], 0
    progress = Progress(scout="s", next_slot=slots.planned_slot(config, None, now, zone))
    for gap in gaps:
        now += timedelta(minutes=gap)
        if due := slots.due_slot(config, progress, now, zone):
            ran.append(due[0])
            missed += due[1]
            progress = Progress(scout="s", next_slot=slots.slot_after(config, due[0], zone))
    passed = between(config, start, now - slots.offset(config), zone)
    assert len(set(ran)) + missed == len(ran) + missed == len(passed)
    assert ran[-1:] == passed[-1:]


@given(st.from_regex(r"[a-z]{1,12}", fullmatch=True))
def test_a_cron_starts_inside_its_window(name):
    config = scout("0 9 * * *", name)
    progress = Progress(scout=name, next_slot=slots.slot_after(config, NOW, NEW_YORK))
    for window in islice(slots.windows(config, progress, NOW, NEW_YORK), 8):
        assert window.describe(NEW_YORK).endswith("09:00 to 09:20")
        assert window.opens + slots.offset(config) == window.expected < window.closes


def test_years_of_downtime_still_end_at_the_latest_slot():
    config, first = scout("0,30 * * * *"), NOW - 3650 * DAY
    slot, missed = slots.latest_slot(config, first, NOW + slots.offset(config), ZoneInfo("UTC"))
    assert (slot, missed) == (NOW, 3650 * 48)


def test_a_tripped_breaker_probes_on_a_day_of_23_hours():
    config = scout("0 9 * * *", pause_reason=slots.FAILING)
    last = datetime(2024, 3, 9, 14, tzinfo=UTC)
    progress = Progress(scout="s", last_slot=last, next_slot=last + 23 * HOUR)
    assert slots.due_slot(config, progress, last + DAY, NEW_YORK) == (last + 23 * HOUR, 0)


@pytest.mark.parametrize(
    ("cron", "complaint"),
    [
        ("0 9 * * * *", "five fields"),
        ("@daily", "five fields"),
        ("0 0 30 2 *", "never comes"),
        ("*/15 * * * *", "30 minutes"),
        ("0,45 9,10 * * *", "30 minutes"),
        ("5,50 0,23 * * *", "30 minutes"),
        ("61 * * * *", "not valid"),
        ("R 9 * * *", "random"),
    ],
)
def test_a_bad_cron_is_refused(cron, complaint):
    with pytest.raises(InvalidError, match=complaint):
        checked_cron(cron)


@pytest.mark.parametrize(
    ("cron", "day", "back"),
    [("0 9 * * 1-5", 2, 3), ("0 9 * * 1-5", 5, 1), ("0 9 1 * *", 1, 28), ("0 9 29 2 *", 1, 1461)],
)
def test_a_first_cron_run_looks_back_to_the_slot_before_its_own(cron, day, back):
    times = dict.fromkeys(("status_at", "enabled_at", "created_at"), NOW)
    config = Config(name="a", run_cron_schedule=cron, **times)
    now = datetime(2026, 3, day, 9, 10, tzinfo=UTC)
    assert slots.first_since(config, now, ZoneInfo("UTC")) == now - back * DAY
