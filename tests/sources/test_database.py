import json
from datetime import timedelta

import pytest

from tests.helpers import HOUR, NOW, set_clock

ORDERS = """
[sources.orders]
kind = "postgres"
uri_env = "SHOP_URI"
time = "placed_at"
id = "id"
cursor = "changed_at"
"""


@pytest.fixture
def sql(postgres, monkeypatch):
    from adbc_driver_postgresql.dbapi import connect

    monkeypatch.setenv("SHOP_URI", postgres)
    with connect(postgres, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("drop table if exists orders")
        cursor.execute(
            "create table orders (id int, state text, changed_at timestamptz, "
            "placed_at timestamptz default '2026-03-01Z', total numeric(8, 2) default 9.95, "
            "token uuid default '018a981f-4b35-7c66-825e-8b0eeae65714', "
            """tags jsonb default '{"a": 1}', took interval default '90 seconds')"""
        )
        cursor.execute("insert into orders values (1, 'new', '2026-03-01 10:00Z')")
        yield cursor.execute


def states(bench):
    return bench.sql("select id, state from orders order by id").rows()


def test_postgres_types_arrive_as_their_plain_kin(configure, sql):
    bench = configure(ORDERS)
    assert bench.sources.sync()[0].error is None
    total, token, tags, took = bench.sql("select total, token::text, tags, took from orders").row(0)
    assert (total, token[:9], json.loads(tags), took) == (9.95, "018a981f-", {"a": 1}, 90)


def test_a_sync_takes_new_late_and_changed_rows_and_reads_no_further_back(configure, sql):
    sql("insert into orders values (0, 'old', '2026-02-01Z')")
    bench = configure(ORDERS)
    bench.sources.sync()
    sql("insert into orders values (2, 'late', '2026-03-01 09:30Z'), (3, 'undated', null)")
    sql("update orders set state = 'paid', changed_at = '2026-03-01 11:00Z' where id = 1")
    [second], [third] = bench.sources.sync(), bench.sources.sync()
    assert states(bench) == [(0, "old"), (1, "paid"), (2, "late"), (3, "undated")]
    assert [(one.added, one.skipped) for one in (second, third)] == [(3, 0), (0, 2)]


def test_a_row_from_the_future_does_not_make_the_cursor_skip(configure, sql):
    sql("insert into orders values (2, 'odd', '2999-01-01Z')")
    bench = configure(ORDERS)
    bench.sources.sync()
    sql("insert into orders values (3, 'new', now())")
    assert bench.sources.sync()[0].added == 1


def test_any_adbc_driver_reads_a_query_by_a_numeric_cursor(configure, sql):
    bench = configure("""
        [sources.orders]
        kind = "adbc"
        driver = "adbc_driver_postgresql"
        uri_env = "SHOP_URI"
        query = "select id, state from orders;"
        cursor = "id"
        overlap = 0
    """)
    bench.sources.sync()
    sql("insert into orders values (2, 'a'), (2, 'a')")
    assert [bench.sources.sync()[0].added for _ in range(2)] == [2, 0]


def test_a_failing_source_goes_stale_and_never_shows_its_password(
    configure, sql, monkeypatch, postgres
):
    bench = configure(ORDERS)
    bench.sources.sync()
    monkeypatch.setenv("SHOP_URI", postgres.removesuffix("postgres") + "hunter2")
    set_clock(bench, NOW + 2 * HOUR)
    [failed] = bench.sources.sync_due()
    assert "does not exist" in failed.error
    assert "hunter2" not in failed.error
    assert bench.sources.list()[0].status == "stale"
    table = bench.data.reader().catalog.tables["orders"]
    assert (table.synced_at, table.stale_after) == (NOW, timedelta(hours=1))
    assert states(bench) == [(1, "new")]
