from functools import partial

import pytest
from polars.testing import assert_frame_equal

from scoutbench.errors import ScoutbenchError
from scoutbench.running.querying import watch_query
from scoutbench.workbench import Workbench
from scoutbench.workspace import Workspace
from tests.helpers import DAY, NOW
from tests.widgets.support import load_orders

DAILY = "date_trunc('day', placed) as timestamp"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """In a zone whose days are not UTC's."""
    folder = tmp_path_factory.mktemp("shop")
    return load_orders(Workbench(Workspace.create(folder, "America/New_York", NOW)))


def watch(shop, query, bucket="1d", **options):
    reader = shop.data.reader()
    series = partial(reader.series, fresh=False)
    return watch_query(reader, series, query, bucket=bucket, name="n", **options)


@pytest.mark.parametrize(
    ("items", "measure", "options"),
    [
        (f"{DAILY}, count(*) as value", "count(*)", {}),
        ("placed::date as timestamp, sum(1) as value", "count(*)", {}),
        ("placed as timestamp, count(*) as value", "count(*)", {}),
        (f"{DAILY}, sum(amount) as value", "sum(amount)", {"combine": "sum"}),
        (f"{DAILY}, avg(amount) as value, count(*) as weight", "avg(amount)", {}),
    ],
)
def test_a_query_is_judged_as_the_same_measure_is(shop, items, measure, options):
    ours = watch(shop, f"select region, {items} from orders group by all", **options)
    theirs = shop.watch("orders", measure, bucket="1d", dimensions=["region"])
    columns = ["_cut", "region", "timestamp", "value", "expected", "anomaly"]
    sides = (side.scored.select(columns) for side in (ours, theirs))
    assert_frame_equal(*sides, check_row_order=False, check_dtypes=False)


def test_the_bucket_that_a_window_cuts_and_the_open_one_are_left_out(shop):
    query = f"select {DAILY}, count(*) as value from orders where placed > now() - interval 5 day"
    days = watch(shop, f"{query} group by all").series["timestamp"]
    assert NOW - 5 * DAY < days.min() < days.max() < NOW - DAY


def test_a_query_with_no_rows_is_quiet(shop):
    query = f"select {DAILY}, region, count(*) as value from orders where false group by all"
    assert not watch(shop, query).episodes


@pytest.mark.parametrize(
    ("query", "bucket", "message"),
    [
        ("select placed, amount from orders", "1d", "time named `timestamp`"),
        ("select now() as timestamp, 1 as value", "1d", "must read a table"),
        (f"select {DAILY}, 1 as value from orders", "1h", "further apart"),
        (f"select {DAILY}, 1 as value from orders where placed > $since", "1d", "its history"),
        ("select placed as timestamp, 1 as value, random() from orders", "15m", "too many"),
        ("select * from orders, read_csv('orders.csv')", "1d", "read_csv"),
    ],
)
def test_a_query_that_is_no_series_is_refused(shop, query, bucket, message):
    with pytest.raises(ScoutbenchError, match=message):
        watch(shop, query, bucket)
