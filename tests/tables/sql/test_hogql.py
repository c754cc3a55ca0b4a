"""HogQL means here what it means in ClickHouse, whose embedded build gives the expected values."""

import hashlib
import json
import re
from datetime import date, datetime

import polars as pl
import pyarrow as pa
import pytest

from scoutbench.errors import QueryError, RefusedError
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.sql.hogql_forms import AGGREGATES, JSON_READERS, SCALARS
from tests.tables.hogql_cases import (
    AGGREGATE_CASES,
    COLUMNS,
    ROW_CASES,
    ROWS,
    ZONE,
    both,
    comparable,
)
from tests.tables.support import HOUR, START, event_rows, every, new_bench, reader

BATCH = 40

QUERIES = [
    "select arrayJoin(splitByChar(',', s)) as p, count() as c from t group by p order by p",
    "select id, arrayJoin([n, 1]) + arrayJoin([n, 1]) as twice from t order by 1, 2",
    "select id from t where arrayJoin([n, 5]) = 3 order by id",
    "select arrayJoin([1, 2]) as x order by x",
    "select id, countIf(n > 2) over (order by id) as c from t order by id",
    "select n, uniq(s) over (partition by n) as c from t order by 1",
    "select toDate(ts) as day, count() as c from t group by day having c > 1 order by day",
]

NOT_PUSHED_DOWN = {
    "toDate(ts, 'Asia/Tokyo')",
    "toStartOfDay(ts, 'UTC')",
    "formatDateTime(ts, '%F %H:%i %M')",
    "toJSONString([digits])",
    "toStartOfInterval(ts, INTERVAL 1 DAY)",
    "arraySlice([n, 1, 2], 2)",
    "arraySlice([n, 1, 2], 1, 2)",
    "length(groupArray(2)(n))",
    "JSONExtractArrayRaw(j, 'l')",
}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    bench = new_bench(tmp_path_factory.mktemp("hogql"), ZONE)
    bench.load(ROWS, table="t", time="ts")
    return reader(bench, "2027-01-01", ZONE)


@pytest.fixture(scope="module")
def remote(clickhouse):
    table = clickhouse.table("t", "t", COLUMNS, ROWS, time="ts")
    return reader(Catalog(tables={"t": table}), "2027-01-01", ZONE)


@pytest.fixture(scope="module")
def expected(clickhouse, remote):
    def ask(sql):
        result = clickhouse.session.query(
            f"{sql} settings session_timezone = '{ZONE}'", "ArrowTable"
        )
        columns = [  # Arrow gets a DateTime as its seconds
            c.cast(pa.int64()).cast(pa.timestamp("s", "UTC")) if c.type == pa.uint32() else c
            for c in result.columns
        ]
        return comparable(list(zip(*(column.to_pylist() for column in columns), strict=True)))

    return ask


def values(ask, side, skipped=()):
    """Each case's column. `side` is 0 for its HogQL, and 1 for its spelling in ClickHouse."""
    found = {}
    for cases, order in ((ROW_CASES, "order by id"), (AGGREGATE_CASES, "")):
        pairs = [pair for pair in map(both, cases) if pair[0] not in skipped]
        for batch in (pairs[at : at + BATCH] for at in range(0, len(pairs), BATCH)):
            items = ", ".join(f"{pair[side]} as c{at}" for at, pair in enumerate(batch))
            columns = zip(*ask(f"select {items} from t {order}"), strict=True)
            found |= dict(zip((pair[0] for pair in batch), columns, strict=True))
    return found


@pytest.fixture(scope="module")
def meanings(expected):
    return values(expected, 1)


def test_each_function_gives_what_clickhouse_gives(local, meanings):
    assert values(lambda sql: comparable(local.sql(sql).rows()), 0) == meanings


def test_each_function_pushed_down_gives_the_same_or_says_that_it_cannot(remote, meanings):
    found = values(lambda sql: comparable(remote.sql(sql).rows()), 0, NOT_PUSHED_DOWN)
    assert found == {case: meanings[case] for case in meanings.keys() - NOT_PUSHED_DOWN}
    for case in NOT_PUSHED_DOWN:
        with pytest.raises(QueryError, match="cannot be used on a table in ClickHouse"):
            remote.sql(f"select {case} from t")


@pytest.mark.parametrize("query", QUERIES)
def test_whole_queries_give_what_clickhouse_gives(query, local, remote, expected):
    assert comparable(local.sql(query).rows()) == expected(query)
    assert comparable(remote.sql(query).rows()) == expected(query)


def test_every_listed_function_has_a_case():
    cases = " ".join(both(case)[0] for case in (*ROW_CASES, *AGGREGATE_CASES))
    tried = set(re.findall(r"(\w+?)(?:If)?\(", cases))
    assert {*SCALARS, *JSON_READERS, *AGGREGATES} - tried == {"yesterday"}


def test_days_count_back_from_the_clock(local):
    assert local.sql("select today() - 7, yesterday(), toStartOfDay(now())").row(0) == (
        date(2026, 12, 25),
        date(2026, 12, 31),
        datetime(2027, 1, 1, tzinfo=local.zone),
    )


def test_a_hash_is_the_same_on_both_engines_and_in_every_version(local, remote):
    query = "select cityHash64(s, n) % 1000 as h from t order by id"
    assert local.sql(query).rows() == remote.sql(query).rows()
    half = int.from_bytes(hashlib.md5(b"a").digest()[8:], "little")
    assert local.sql("select cityHash64('a')").item() == half


def test_a_star_does_not_show_the_column_behind_an_array_join(local):
    assert local.sql("select *, arrayJoin([1, 2]) as x from t").columns == [*ROWS.columns, "x"]


def test_a_result_column_is_named_as_it_was_written(local):
    assert local.sql("select uniq(s), countIf(n > 2) as big from t").columns == ["uniq(s)", "big"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("windowFunnel(s)", "docs/sql.md"),
        ("toDate()", "toDate takes 1 or 2"),
        ("multiIf(true, 1)", "pairs of a condition"),
        ("sumIf(n)", "needs more arguments"),
        ("JSONExtractString(j, s)", "constant texts"),
        ("JSONExtract(j, 'l', 'Array(String)')", "reads String"),
        ("person.properties.email", "export of persons"),
        ("arrayJoin()", "one array"),
        ("(from (pivot t on s using count(*)))", "values listed"),
        ("n > 1 ? 'a' : 'b'", r"Write `if\(a, b, c\)`"),
        ("(select x from t ARRAY JOIN [1] AS x)", "arrayJoin"),
        ("(select s from t order by n LIMIT 1 BY s)", "QUALIFY"),
        ("(WITH now() - interval 1 day AS cut select cut)", "WITH names only subqueries"),
    ],
)
def test_what_is_not_covered_gets_a_clear_error(local, expression, message):
    with pytest.raises(QueryError, match=message):
        local.sql(f"select {expression} from t")


def test_person_properties_come_from_the_table_of_persons(bench):
    bench.load(event_rows(every(HOUR, 3 * HOUR)))

    def load_seats(*seats):
        about = [json.dumps({"seats": count}) for count in seats]
        people = pl.DataFrame({"distinct_id": ["u0", "u1"], "properties": about})
        bench.load(people, table="persons", id="distinct_id", update=True)

    load_seats(2, 5)
    grouped = "select person.properties.seats, count() from events group by all order by all"
    assert bench.sql(grouped).rows() == [(2, 1), (5, 1), (None, 1)]
    assert bench.sql(grouped).columns[0] == "seats"
    found = bench.sql("from events e where e.person.properties.seats > 2")
    assert (found.columns, found["distinct_id"].item()) == (bench.sql("from events").columns, "u1")
    for seats in (5, 6):  # no cached bucket outlives a change to the persons
        load_seats(2, seats)
        series = bench.series(measure="sum(person.properties.seats)", now=START + 2.5 * HOUR)
        assert series["value"].sum() == 2 + seats


def test_a_dollar_name_is_a_column_only_of_a_table_that_has_it(bench):
    bench.load(pl.DataFrame({"$channel": ["a", "a"], "$bounce": [True, False]}), table="sessions")
    query = "select $channel, avg($bounce) from sessions where $channel = $wanted group by 1"
    assert bench.sql(query, {"wanted": "a"}).rows() == [("a", 0.5)]
    assert bench.sql("select $channel", {"channel": "b"}).item() == "b"


def test_forms_that_multiply_when_nested_are_refused(local):
    with pytest.raises(RefusedError, match="nested too deeply"):
        local.sql(f"select {'toString(' * 20}1{')' * 20}")
