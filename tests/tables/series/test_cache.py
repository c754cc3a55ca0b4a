"""The cache reads ahead of the clock, and none of that may ever show."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from scoutbench.tables.overlay import Plant
from scoutbench.tables.reader import Reader
from scoutbench.tables.series import totals
from tests.tables.support import (
    DAY,
    HOUR,
    MINUTE,
    START,
    catalog_of,
    event_rows,
    every,
    new_bench,
    reader,
)

FIRST = START + 9 * DAY
SPIKE = Plant(kind="spike", size=2, start=FIRST + 2 * HOUR, end=FIRST + 9 * HOUR)


def rows():
    """A few come hours late; the plan `next` and a bad number first show on the twelfth day."""
    dice, times = random.Random(1), every(7 * MINUTE, 24 * DAY)
    lags = [dice.choice([1] * 20 + [50, 600]) * MINUTE for _ in times]

    def properties(n):
        late = times[n] > START + 11 * DAY
        plan = "next" if late and n % 5 == 0 else dice.choice(["free", "pro"])
        return {"plan": plan, "amount": dice.randrange(50), "code": "n/a" if late else "7"}

    return event_rows(times, properties, at=[t + lag for t, lag in zip(times, lags, strict=True)])


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    bench = new_bench(tmp_path_factory.mktemp("cache"))
    bench.load(rows(), arrived="at")
    return catalog_of(bench)


@pytest.mark.parametrize(
    ("question", "world"),
    [
        ({"dimensions": "plan"}, {}),
        ({"dimensions": "plan", "measure": "avg(properties.amount)"}, {}),
        ({"bucket": "1d", "measure": "uniq(distinct_id)"}, {"zone": "Asia/Tokyo"}),
        ({"dimensions": "plan"}, {"overlay": [SPIKE]}),
        ({"measure": "count(*) filter (timestamp > now() - interval 3 hour)"}, {}),
        ({"measure": "count(*) / sum(count(*)) over ()"}, {}),
        ({"where": "properties.amount > (select count(*) % 50 from events)"}, {}),
    ],
)
def test_cached_equals_uncached(catalog, monkeypatch, question, world):
    def slots():
        for minutes in (0, 60, 127, 300, 3000, 3060, 13000, 13060, 200):
            now = FIRST + minutes * MINUTE
            yield reader(catalog, now, since=now - HOUR, **world).series(history="8d", **question)

    monkeypatch.setattr(totals, "ROWS_A_QUERY", 2000)
    cached = list(slots())
    monkeypatch.setattr(Reader, "cache_key", lambda *_: None)
    for ours, fresh in zip(cached, slots(), strict=True):
        assert_frame_equal(ours, fresh)
        assert ours.closed_until == fresh.closed_until


def test_a_slot_equals_a_table_that_holds_only_what_had_arrived(catalog, tmp_path):
    now = FIRST + 5 * HOUR
    for earlier in (2, 1):
        reader(catalog, now - earlier * HOUR).series(dimensions="plan")
    bench = new_bench(tmp_path)
    bench.load(rows().filter(pl.col("at") < now), arrived="at")
    replayed = reader(catalog, now).series(dimensions="plan")
    assert_frame_equal(replayed, reader(bench, now).series(dimensions="plan"))
    assert set(replayed["plan"]) == {"free", "pro"}


def test_a_row_still_to_come_cannot_fail_a_slot(catalog):
    for hours in range(3):
        series = reader(catalog, FIRST + hours * HOUR).series(measure="max(properties.code::int)")
        assert set(series["value"]) == {7}


def test_later_slots_run_no_query(bench, monkeypatch):
    bench.load(rows())
    catalog = catalog_of(bench)

    def slot(hours):
        one = reader(catalog, FIRST + hours * HOUR)
        return one.series(measure="sum(properties.amount)", settle="0m").height, one.tables_read

    slot(0), slot(1)
    monkeypatch.setattr(Reader, "execute", lambda *_, **__: pytest.fail("It ran a query."))
    assert [slot(hours) for hours in (2, 3)] == [(218, {"events"}), (219, {"events"})]


def test_a_load_empties_the_cache(tmp_path):
    bench = new_bench(tmp_path)
    for total, event in ((24, "a"), (48, "b")):
        bench.load(event_rows(every(HOUR, 2 * DAY), event=event))
        assert bench.series(bucket="1d", now=START + 30 * HOUR)["value"].to_list() == [total]
