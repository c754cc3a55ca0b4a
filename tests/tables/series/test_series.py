from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.analysis.charts import MIME_TYPE
from scoutbench.errors import InvalidError, QueryError, RefusedError
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.instants import micros, moment
from scoutbench.tables.series import grid, totals
from scoutbench.tables.series.buckets import Buckets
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

NOON = START + 2 * DAY + 12 * HOUR


def properties(number):
    """Six rows an hour. The plan `old` vanishes after the first day."""
    plan = None if number % 6 == 0 else "old" if number % 6 == 1 and number < 144 else "pro"
    return {"plan": plan, "amount": number % 6, "$os": "iOS", "value": 1}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    bench = new_bench(tmp_path_factory.mktemp("series"))
    bench.load(event_rows(every(10 * MINUTE, 3 * DAY), properties))
    bench.load(pl.DataFrame({"at": every(15 * MINUTE, 330 * DAY)}), table="year", time="at")
    bench.load(pl.DataFrame({"plan": ["pro"]}), table="plans")
    return catalog_of(bench)


def test_the_grid_is_complete_and_begins_with_the_table(catalog):
    series = reader(catalog, NOON).series(bucket="1d", dimensions="plan")
    assert series.columns == ["timestamp", "plan", "value", "weight", "new"]
    assert series.select("timestamp", "plan", "value").rows() == [
        *((START, "old", 24), (START + DAY, "old", 0)),
        *((START, "pro", 96), (START + DAY, "pro", 120)),
        *((START, None, 24), (START + DAY, None, 24)),
    ]
    assert (series.closed_until, series.dimensions) == (START + 2 * DAY, ("plan",))


@pytest.mark.parametrize(
    ("measure", "per", "values", "weighted"),
    [
        ("sum(properties.amount)", None, [24, 0], False),
        ("sum(properties.amount) filter (event = 'none') / 2", None, [0, 0], False),
        ("uniq(distinct_id)", None, [7, 0], False),
        ("avg(properties.amount)", None, [1, None], True),
        ("sum(properties.amount) / count(*)", None, [1, None], True),
        ("sum(properties.amount)", "2 * count(*)", [0.5, None], True),
    ],
)
def test_a_sum_of_no_rows_is_zero_and_an_average_is_null(catalog, measure, per, values, weighted):
    options = {"bucket": "1d", "where": "properties.plan = 'old'", "per": per}
    series = reader(catalog, NOON).series("events", measure, **options)
    assert series["value"].to_list() == values
    assert series["weight"].to_list() == [48 if per else 24, 0]
    assert series.weighted is weighted


def test_a_dimension_is_a_column_a_property_or_an_expression_and_keeps_its_spelling(catalog):
    written = ["event", "$os", "properties.$os", "properties.amount > 9"]
    series = reader(catalog, NOON).series(dimensions=written, history=1)
    assert series.select(written).rows() == [("$pageview", "iOS", "iOS", False)]
    assert reader(catalog, NOON).series(dimensions={"v": "value"}, history=1)["v"].to_list() == [1]


@pytest.mark.parametrize(("minutes", "closed"), [(0, -1), (14, -1), (15, 0)])
def test_a_bucket_closes_after_the_settle_delay(catalog, minutes, closed):
    series = reader(catalog, NOON + minutes * MINUTE).series(history="3h")
    assert series.closed_until == NOON + closed * HOUR
    assert series["value"].to_list() == [6, 6, 6]
    assert reader(catalog, NOON + minutes * MINUTE).series(settle="0m").closed_until == NOON


def test_days_are_local_and_have_23_or_25_hours(catalog):
    zone = "America/New_York"
    days = reader(catalog, "2026-11-20", zone).series("year", bucket="1d", history=300)
    odd = days.filter(pl.col("value") != 96)
    assert days.height == 300
    assert [(str(day.date()), rows) for day, rows in odd["timestamp", "value"].rows()] == [
        ("2026-03-08", 92),
        ("2026-11-01", 100),
    ]
    hours = reader(catalog, "2026-11-01T12:00", zone).series("year", history="1d")
    assert set(hours["value"]) == {4}
    assert hours["timestamp"].dt.hour().to_list().count(1) == 2


def test_weeks_begin_on_monday_and_months_on_the_first(catalog):
    year = reader(catalog, "2026-04-15", "Asia/Kolkata")
    assert set(year.series("year", bucket="1w")["timestamp"].dt.weekday()) == {1}
    months = year.series("year", bucket="1mo", history=2)
    assert months["value"].to_list() == [28 * 96, 31 * 96]


ZONES = ["America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu", "UTC"]


@given(
    st.sampled_from(ZONES).map(ZoneInfo),
    st.sampled_from(["15m", "1h", "6h", "1d", "3d", "1w", "3mo"]),
    st.sampled_from(["2026-03-08", "2026-04-05", "2026-09-06", "2026-10-04", "2026-12-31"]),
)
def test_edges_rise_cover_the_window_and_keep_to_the_wall_clock(zone, bucket, day):
    buckets, middle = Buckets.parse(bucket, zone), datetime.fromisoformat(day).replace(tzinfo=zone)
    start, end = micros(middle - 2 * DAY), micros(middle + 2 * DAY)
    edges = buckets.edges(start, end)
    longest = buckets.length + micros(HOUR)
    assert start - longest < edges[0] <= start
    assert end - longest < edges[-1] <= end
    assert all(0 < step <= longest for step in np.diff(edges))
    local = [moment(edge).astimezone(zone) for edge in edges]
    odd = [t for t in local if micros(timedelta(hours=t.hour, minutes=t.minute)) % buckets.length]
    # Only a start that the clocks skipped moves, to the moment at which they jumped.
    assert all(t.utcoffset() != moment(micros(t) - 1).astimezone(zone).utcoffset() for t in odd)


def test_new_marks_what_closed_since_the_last_run_and_what_gained_rows(tmp_path):
    bench = new_bench(tmp_path)
    bench.load(event_rows(every(10 * MINUTE, 3 * DAY)))
    seen = catalog_of(bench).load

    def new(**options):
        one = reader(bench, NOON, since=NOON - HOUR, seen_load=seen)
        return one.series(**options).filter("new")["timestamp"].dt.hour().to_list()

    assert new() == [10]
    assert new(closed_before=NOON - 3 * HOUR) == [9, 10]
    bench.load(event_rows([NOON - 7 * HOUR], event="late"))
    assert new() == [5, 10]


def test_a_scout_judges_each_bucket_once_across_its_runs(bench):
    bench.load(event_rows(every(10 * MINUTE, 3 * DAY)))
    cell = (
        "run.series(); run.close(str(run.series().filter('new')['timestamp'].dt.hour().to_list()))"
    )
    make_scout(bench, "hours", cell, run_interval_minutes=60)
    summaries = []
    for minutes in (0, 5, 20, 200):
        set_clock(bench, NOON + minutes * MINUTE)
        summaries.append(bench.scouts.run("hours").summary)
    assert summaries == ["[10]", "[]", "[11]", "[12, 13, 14]"]


def test_too_many_segments_are_refused_and_top_keeps_the_largest(catalog, monkeypatch):
    monkeypatch.setattr(grid, "MAX_SEGMENTS", 2)
    with pytest.raises(RefusedError, match="events by plan has 3 segments.*top=100"):
        reader(catalog, NOON).series(dimensions="plan")
    assert set(reader(catalog, NOON).series(dimensions="plan", top=2)["plan"]) == {"pro", None}
    monkeypatch.setattr(totals, "MAX_COMBINATIONS", 2)
    with pytest.raises(RefusedError, match="more than 2 combinations"):
        reader(catalog, NOON).series(dimensions="distinct_id", top=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "plans"}, "no clock"),
        ({"measure": "properties.amount"}, "must be an aggregate"),
        ({"measure": "max(event)"}, "must be a number"),
        ({"measure": "count(*) from events --"}, "not one SQL expression"),
        ({"where": "exists (from read_text('x'))"}, "cannot be used"),
        ({"dimensions": ["plam"]}, "Did you mean 'plan'"),
        ({"dimensions": ["value"]}, "Rename the dimension"),
        ({"dimensions": ["[event]"]}, "Cast it"),
        ({"dimensions": [3]}, "SQL text"),
        ({"bucket": "7h"}, "divide a day"),
        ({"bucket": "1m", "history": "9000d"}, "A history holds"),
        ({"top": 0}, "from 1 up"),
    ],
)
def test_a_bad_question_says_what_is_wrong(catalog, options, message):
    with pytest.raises((InvalidError, QueryError, RefusedError), match=message):
        reader(catalog, NOON).series(**options)


def test_a_table_without_rows_gives_an_empty_series(catalog):
    for tables in (catalog, Catalog()):
        series = reader(tables, START - DAY).series(dimensions="plan")
        assert (series.shape, series.closed_until) == ((0, 5), None)


def test_a_series_draws_itself_and_a_frame_made_from_it_is_a_table(catalog):
    from IPython.core.formatters import DisplayFormatter

    series = reader(catalog, NOON).series(dimensions=["plan", "event"])
    assert DisplayFormatter().format(series)[0].keys() == {MIME_TYPE, "text/plain"}
    assert DisplayFormatter().format(series.head())[0].keys() == {"text/html", "text/plain"}
