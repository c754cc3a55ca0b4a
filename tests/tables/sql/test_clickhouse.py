"""A table in ClickHouse answers as the same rows do in DuckDB, through the real HTTP client."""

import socket
from base64 import b64encode
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import scoutbench as sb
from scoutbench.errors import InvalidError, QueryError, RefusedError
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.sql import literal, quote_name
from scoutbench.tables.sql.clickhouse import describe
from tests.helpers import set_clock
from tests.tables.hogql_cases import comparable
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

ZONE = "Europe/Berlin"
NOW = START + 22 * DAY
COLUMNS = """timestamp DateTime64(6, 'UTC'), event LowCardinality(String), distinct_id String,
    properties String, uuid UUID, created_at DateTime"""


def rows():
    """Three weeks of calm, then a burst of one error in Safari. One row in 500 comes hours late."""
    calm, burst = every(10 * MINUTE, 24 * DAY), every(MINUTE / 2, 3 * HOUR, NOW - 5 * HOUR)
    times = calm + burst

    def properties(n):
        values = {"$browser": "Safari" if n % 3 == 0 or n >= len(calm) else "Chrome"}
        values |= {"amount": n % 9 / 2, "n": n, "ok": n % 4 > 0, "geo": {"tags": ["a", n % 2]}}
        issue = "checkout" if n >= len(calm) else "noise"
        values |= {"$exception_issue_id": issue, "$exception_type": "Error"}
        return values | ({"plan": "pro"} if n % 5 else {})

    return event_rows(
        times,
        properties,
        event=[
            "$exception" if n % 7 == 0 or n >= len(calm) else "$pageview" for n in range(len(times))
        ],
        uuid=[f"00000000-0000-0000-0000-{n:012}" for n in range(len(times))],
        created_at=[t + (MINUTE if n % 500 else 9 * HOUR) for n, t in enumerate(times)],
    ).with_columns(distinct_id=pl.format("u{}", pl.int_range(pl.len()) % 97))


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    bench = new_bench(tmp_path_factory.mktemp("local"), ZONE)
    bench.load(rows(), arrived="created_at")
    return bench


@pytest.fixture(scope="module")
def table(clickhouse):
    return clickhouse.table(
        "events", "events", COLUMNS, rows(), time="timestamp", arrived="created_at"
    )


@pytest.fixture(scope="module")
def pair(loaded, table):
    options = {"zone": ZONE, "since": NOW - DAY - 2 * HOUR}
    return [
        reader(c, NOW, **options) for c in (catalog_of(loaded), Catalog(tables={"events": table}))
    ]


@pytest.mark.parametrize(
    "query",
    [
        "select count(*), min(timestamp), max(timestamp), now(), current_date from events",
        "select uuid, timestamp, event, event = '$pageview' from events order by 2 desc, 1 limit 3",
        """select properties.$browser, properties.plan, sum(properties.amount), avg(properties.n),
            count(*) filter (properties.ok), count(distinct person_id), max(properties.nope)
            from events where timestamp >= now() - interval 7 day group by all order by all""",
        "select properties.geo.tags[2] as tag, count() from events group by tag order by tag",
        "select properties.n from events where timestamp >= $since order by 1 limit 3 offset 1",
        "select count(*) from events where timestamp < $since and timestamp > '2026-01-20 10:00'",
        """with days as (select timestamp::date as day, count(*) as n from events group by 1)
            select day, n - lag(n) over (order by day) as step,
            avg(n) over (order by day rows between 2 preceding and current row) as mean
            from days qualify row_number() over (order by n desc, day) < 4 order by day""",
        """select a.event, b.n from (select distinct event from events) a left join
            (select event, count(*) as n from events where event like '%view' group by 1) b
            on a.event = b.event order by 1""",
        """select date_trunc('week', timestamp) as week, -sum(properties.n) as n from events
            where distinct_id in (select distinct_id from events where properties.n < 5)
            group by 1 having n < 0 order by n""",
        """select 'a' as kind, median(properties.amount) as x from events union all
            select 'b', round(sum(properties.amount) / 7, 2) from events order by kind desc""",
        """select sum(properties.n), count(*), arg_max(event, timestamp), count(distinct event)
            from events where event = 'none'""",
        "select event, timestamp from events where event = 'none'",
        """select case when properties.plan is distinct from 'pro' then 'other' end as plan,
            concat(event, properties.plan), extract(hour from timestamp), properties.amount::int
            from events where properties.n in (10, 12, 16) order by timestamp""",
        """select least(properties.n, 12), greatest(properties.amount, NULL), abs(-properties.n),
            floor(properties.amount), ceil(properties.amount), sqrt(properties.n), properties.n ^ 2,
            exp(properties.amount), ln(properties.n), log(properties.n), epoch(timestamp),
            trim(' ' || event), right(event, 2), substring(event, 2, 3), contains(event, 'view'),
            split_part(event, 'e', 2), md5(event), json_extract(properties, '$.geo.tags'),
            date_diff('day', timestamp, now()), rank() over (order by event),
            dense_rank() over (order by event), lead(properties.n) over (order by timestamp),
            first_value(event) over (order by timestamp),
            last_value(event) over (order by timestamp)
            from events where properties.n between 11 and 14 order by timestamp""",
        """select mode(event), bool_or(properties.ok), bool_and(properties.ok),
            stddev(properties.n), quantile_disc(properties.n, 0.5),
            first(event) filter (properties.n = 7)
            from events where properties.n < 20""",
        """select e.event from (select distinct event from events) e
            semi join (values ('$pageview'), ('other')) v(name) on e.event = v.name""",
        """select distinct e.event from events e anti join (select '$pageview' as name) v
            on e.event = v.name""",
        "select event from events except select '$pageview' intersect select event from events",
        "select count(*) from events where event in $names and timestamp >= $start",
    ],
)
def test_a_query_gives_the_same_names_and_rows(pair, query):
    params = {"names": ["$exception", "it's"], "start": NOW - DAY}
    local, remote = (one.sql(query, params) for one in pair)
    assert remote.columns == local.columns
    assert comparable(remote.rows()) == comparable(local.rows())


@pytest.mark.parametrize(
    "question",
    [
        {"dimensions": ["$browser", "event"]},
        {"measure": "avg(properties.amount)", "bucket": "1d", "dimensions": "plan"},
        {"measure": "countIf(properties.ok)", "per": "count()", "where": "event = '$exception'"},
    ],
)
def test_a_series_is_the_same(pair, question):
    assert_frame_equal(*(one.series(**question) for one in pair))


def test_drivers_the_profile_and_the_schema_are_the_same(pair):
    local, remote = pair
    assert remote.drivers(dimensions="$browser") == local.drivers(dimensions="$browser")
    assert remote.profile() == local.profile()
    assert {(f.name, f.share) for f in remote.schema("$exception")} == {
        (f.name, f.share) for f in local.schema("$exception")
    }


def test_a_row_is_hidden_until_it_arrives_and_then_seen_once(table):
    catalog, late = Catalog(tables={"events": table}), START + 5000 * MINUTE
    query = "select count(*) from events where timestamp >= $since and properties.n = 500"
    slots = [late + hours * HOUR for hours in (4, 8, 12, 16)]
    assert [reader(catalog, t, since=t - 4 * HOUR).sql(query).item() for t in slots] == [0, 0, 1, 0]


def test_only_the_result_comes_back_and_the_request_is_read_only(pair, clickhouse):
    clickhouse.requests.clear()
    pair[1].sql("select count(distinct distinct_id) from events", guarded=True)
    [(_, sent, _, size)] = clickhouse.requests
    assert (sent["readonly"], float(sent["max_execution_time"])) == ("1", 60)
    assert size < 2000


def test_the_clock_reaches_the_tables_index(pair, clickhouse):
    pair[1].sql("select count(*) from events where timestamp >= now() - interval 1 hour")
    sent = clickhouse.requests[-1][0].rpartition("\n FORMAT")[0]
    plan = str(clickhouse.session.query(f"explain indexes = 1 {sent}", "TSVRaw"))
    bound = str(int((NOW - HOUR).timestamp()))
    assert any("Condition" in line and bound in line for line in plan.splitlines()), plan


@settings(max_examples=25)
@given(st.text("\\'`\"{}%\n;-é ", min_size=1, max_size=8))
def test_any_text_stays_text(pair, text):
    name = quote_name(f"c{text}")
    query = f"select {literal(text)} as {name}, $p as p from events limit 1"
    assert pair[1].sql(query, {"p": text}).to_dicts() == [{f"c{text}": text, "p": text}]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select file(event) from events", "The function file cannot be used"),
        ("select 1 from events, read_csv('x')", "cannot be used on a table in ClickHouse"),
        ("select nope from events", "ClickHouse refused the query: .*nope"),
        ("drop table events", "read-only"),
    ],
)
def test_what_cannot_be_pushed_down_gets_a_clear_error(pair, query, message):
    with pytest.raises((QueryError, RefusedError), match=message):
        pair[1].sql(query)


def test_a_local_table_cannot_be_joined_to_it(pair, table):
    tables = {"events": table, "here": replace(pair[0].catalog.tables["events"], name="here")}
    with pytest.raises(QueryError, match="join the frames"):
        reader(Catalog(tables=tables), NOW).sql("select count(*) from events, here")


def test_the_password_comes_from_the_environment(table, clickhouse, monkeypatch):
    home = table.home | {"user": "scout", "password_env": "TEST_CLICKHOUSE_PASSWORD"}
    with pytest.raises(RefusedError, match="TEST_CLICKHOUSE_PASSWORD is not set"):
        describe(home)
    monkeypatch.setenv("TEST_CLICKHOUSE_PASSWORD", "hush")
    describe(home)
    assert (
        clickhouse.requests[-1][2]["Authorization"] == f"Basic {b64encode(b'scout:hush').decode()}"
    )


def test_bad_settings_say_what_is_wrong(table):
    with pytest.raises(InvalidError, match="Did you mean 'timestamp'"):
        describe(table.home | {"time": "time_stamp"})
    with pytest.raises(InvalidError, match="looks like https://"):
        describe(table.home | {"url": table.home["url"].replace("//", "//user:hush@")})
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(QueryError, match="did not answer"):
            describe(table.home | {"url": f"http://127.0.0.1:{closed.getsockname()[1]}"})


@pytest.mark.parametrize(
    ("source", "parameters"),
    [
        ("anomaly", {"dimensions": ["properties.$browser"], "bucket": "1h"}),
        ("signals-scout-error-tracking", {}),
    ],
)
def test_a_shipped_scout_files_the_same_reports(loaded, table, tmp_path, source, parameters):
    root = new_bench(tmp_path, ZONE).workspace.root
    lines = [f'{key} = "{value}"' for key, value in table.home.items()]
    with (root / "scoutbench.toml").open("a") as file:
        file.write("\n".join(["[sources.events]", *lines]))
    remote = sb.open(root)
    remote.sources.sync()

    def reports(bench):
        set_clock(bench, NOW)
        bench.scouts.create(name := f"my-{source}", source=source, parameters=parameters)
        run = bench.scouts.run(name)
        assert run.status == "ok", run.error
        return bench.sql(
            "select key, title, summary from reports where run_id = ?", [run.id]
        ).rows()

    assert reports(remote) == reports(loaded) != []
