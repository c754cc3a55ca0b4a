"""Silence is judged by a table's own weeks: it closes a bucket if usual, and is stale if not."""

import random
from dataclasses import replace

import polars as pl
import pytest

from scoutbench.errors import StaleError
from scoutbench.tables.catalog import Catalog
from tests.helpers import make_scout, set_clock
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

END = START + 28 * DAY
CUT = END + 2 * DAY + 11 * HOUR + 30 * MINUTE
"""The busy tables were last loaded at half past eleven on a Wednesday."""


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    bench, dice = new_bench(tmp_path_factory.mktemp("freshness")), random.Random(0)
    busy = every(MINUTE, CUT - START)
    tables = {
        "busy": busy,
        "shop": [t for t in busy if 9 <= t.hour < 17 and t.weekday() != 5 and dice.random() < 0.3],
        "sparse": [t for t in busy if dice.random() < 0.004],
        "hourly": every(HOUR, 28 * DAY),
        "daily": every(DAY, 28 * DAY),
        "young": [t for t in busy if t < START + 3 * DAY and 9 <= t.hour < 17],
    }
    for name, times in tables.items():
        bench.load(pl.DataFrame({"at": times}), table=name, time="at")
    for name, lag in (("prompt", MINUTE), ("tardy", 100 * MINUTE)):
        times = pl.DataFrame({"at": busy[::5]}).with_row_index()
        came = pl.col("at") + pl.when(pl.col("index") % 2 == 0).then(lag).otherwise(MINUTE)
        bench.load(times.with_columns(came=came), table=name, time="at", arrived="came")
    return catalog_of(bench)


@pytest.mark.parametrize(
    ("table", "hours"),
    [("shop", range(7 * 24, 30 * 24)), ("sparse", range(7 * 24, 30 * 24)), ("young", range(1, 81))],
)
def test_nights_closed_saturdays_and_chance_are_not_stale(catalog, table, hours):
    verdicts = (reader(catalog, START + hour * HOUR).freshness(table) for hour in hours)
    assert [verdict.description for verdict in verdicts if verdict.stale] == []


@pytest.mark.parametrize(
    ("table", "fresh", "stale"),
    [
        ("busy", CUT + HOUR, CUT + 3 * HOUR),
        ("shop", CUT + HOUR, CUT + 4 * HOUR),
        ("sparse", CUT + 6 * HOUR, CUT + 4 * DAY),
        ("hourly", END + HOUR, END + 5 * HOUR),
        ("daily", END + 12 * HOUR, END + 2 * DAY),
        ("young", START + 3 * DAY + 8 * HOUR, START + 3 * DAY + 13 * HOUR),
    ],
)
def test_a_table_that_stops_goes_stale_at_its_own_pace(catalog, table, fresh, stale):
    assert reader(catalog, fresh).freshness(table).status == "fresh"
    for now in (stale, stale + 400 * DAY):
        with pytest.raises(StaleError, match=f"{table} is stale: its newest row is from 2026"):
            reader(catalog, now).series(table)


@pytest.mark.parametrize(
    ("table", "bucket", "now", "closed"),
    [
        ("busy", "1h", CUT + HOUR, CUT - 30 * MINUTE),
        ("busy", "1d", CUT + 9 * DAY, END + 2 * DAY),
        ("hourly", "1h", END + 2 * HOUR, END),
        ("daily", "1d", END + 30 * HOUR, END),
        ("shop", "1d", END + HOUR, END),
        ("shop", "1d", END - DAY + HOUR, END - DAY),
        ("shop", "1h", END + 5 * HOUR, END + 4 * HOUR),
    ],
)
def test_only_a_usual_silence_closes_a_bucket(catalog, table, bucket, now, closed):
    assert reader(catalog, now).series(table, bucket=bucket, fresh=False).closed_until == closed


def test_a_silence_to_allow_replaces_the_history(catalog):
    late = reader(catalog, CUT + 9 * HOUR)
    assert set(late.series("busy", fresh="12h")["value"]) == {60}
    with pytest.raises(StaleError, match="8 hours is allowed"):
        late.series("busy", fresh="8h")


def test_late_arrivals_lengthen_the_settle_delay(catalog):
    one = reader(catalog, END + 20 * MINUTE)
    assert one.series("prompt").closed_until == END
    assert one.series("tardy").closed_until == END - 2 * HOUR
    assert set(one.series("tardy")["value"]) == {12}


def changed(catalog, **fields):
    return Catalog(tables={"busy": replace(catalog.tables["busy"], **fields)})


def test_a_table_that_is_loaded_daily_may_be_a_day_behind(catalog):
    nightly = changed(catalog, loaded_at=(CUT - 2 * DAY, CUT - DAY, CUT))
    assert not reader(nightly, CUT + 23 * HOUR).freshness("busy").stale
    assert reader(nightly, CUT + 28 * HOUR).freshness("busy").stale


def test_a_lagging_sync_is_stale(catalog):
    synced = changed(catalog, synced_at=CUT, stale_after=30 * MINUTE)
    assert "last synced 1 hour ago" in str(reader(synced, CUT + HOUR).freshness("busy"))
    assert not reader(synced, CUT + HOUR, replay=True).freshness("busy").stale


def test_a_stale_table_blocks_its_scouts_with_one_report_until_rows_come(bench):
    bench.load(event_rows(every(10 * MINUTE, 9 * DAY)))
    make_scout(bench, "series", "run.series()")
    make_scout(bench, "careful", "run.require_fresh()")
    make_scout(bench, "plain", "run.sql('from events'); assert run.freshness().stale")
    set_clock(bench, START + 10 * DAY)
    runs = [bench.scouts.run(name) for name in ("series", "careful", "plain")]
    assert [run.status for run in runs] == ["blocked", "blocked", "ok"]
    assert bench.sql("select key, status from reports").rows() == [("stale:events", "ready")]
    bench.load(event_rows(every(10 * MINUTE, 2 * DAY, START + 9 * DAY)))
    set_clock(bench, START + 11 * DAY)
    assert bench.scouts.run("series").status == "ok"
    assert bench.sql("select status from reports").item() == "recovered"
