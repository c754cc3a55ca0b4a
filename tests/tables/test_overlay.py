"""A plant changes what is read in its window and segment, and nothing else."""

import pytest

from scoutbench.errors import InvalidError
from scoutbench.tables.overlay import Plant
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

WINDOW = {"start": START + 6 * HOUR, "end": START + 18 * HOUR}
INSIDE = "timestamp >= '2026-01-05 06:00' and timestamp < '2026-01-05 18:00'"
PRO = {"segment": {"plan": "pro"}}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    bench = new_bench(tmp_path_factory.mktemp("overlay"))
    times = every(MINUTE / 4, DAY)
    bench.load(event_rows(times, lambda n: {"plan": "pro" if n % 2 else "free", "amount": 10}))
    return catalog_of(bench)


def totals(catalog, *plants, measure="count(*)", now=START + DAY):
    """Of the planted segment in the window, and of everything else."""
    query = f"""select {measure} filter (hit), {measure} filter (not hit)
        from (select *, {INSIDE} and properties.plan = 'pro' as hit from events)"""
    return reader(catalog, now, overlay=plants).sql(query).row(0)


@pytest.mark.parametrize(
    ("kind", "size", "expected"), [("drop", 0.5, 720), ("spike", 1.5, 3600), ("outage", 1, 0)]
)
def test_a_plant_has_its_size_and_stays_in_its_place(catalog, kind, size, expected):
    inside, outside = totals(catalog, Plant(kind=kind, size=size, **WINDOW, **PRO))
    assert inside == pytest.approx(expected, abs=70)
    assert (outside, totals(catalog)) == (4320, (1440, 4320))


def test_a_larger_drop_takes_every_row_that_a_smaller_one_took(catalog):
    def left(size):
        planted = reader(catalog, START + DAY, overlay=[Plant(kind="drop", size=size, **WINDOW)])
        return set(planted.sql("select timestamp from events").to_series())

    assert left(0.6) < left(0.3) == left(0.3)


def test_a_plant_can_scale_a_number_and_keep_the_rows(catalog):
    plant = Plant(kind="drop", size=0.5, column="amount", **WINDOW, **PRO)
    assert totals(catalog, plant, measure="sum(properties.amount)") == (7200, 43200)


def test_a_new_value_shows_in_a_property_that_no_stored_row_has(catalog):
    plant = Plant(kind="new_value", values={"$browser": "Nova"}, **WINDOW, **PRO)
    assert totals(catalog, plant, measure="count(properties.$browser)") == (1440, 0)


def test_a_plant_shows_nothing_before_its_time(catalog):
    spike = Plant(kind="spike", size=3, **WINDOW, **PRO)
    assert totals(catalog, spike, now=WINDOW["start"]) == totals(catalog, now=WINDOW["start"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "dip"}, "cannot be a 'dip'"),
        ({"kind": "drop", "size": 30}, "0.3 means 30%"),
        ({"kind": "new_value"}, "`values`"),
        ({"kind": "drop", "segment": {"plam": "pro"}}, "Did you mean 'plan'"),
        ({"kind": "drop", "table": "evnts"}, "Did you mean 'events'"),
    ],
)
def test_a_bad_plant_says_what_is_wrong(catalog, options, message):
    with pytest.raises(InvalidError, match=message):
        totals(catalog, Plant(**WINDOW, **options))
