"""A rewritten query gives what plain DuckDB gives on a table that holds only the visible rows."""

import json
from datetime import UTC, date, datetime

import duckdb
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.errors import InvalidError, QueryError
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.sql import literal, quote_name
from scoutbench.tables.sql.spelling import respell, tokens
from tests.helpers import make_scout
from tests.tables.support import DAY, HOUR, START, catalog_of, event_rows, every, new_bench, reader

NOW = START + 5 * DAY + 7 * HOUR


def properties(number):
    values = {
        "plan": ["free", "pro", "team"][number % 3],
        "amount": number % 11,
        "ok": number % 2 > 0,
    }
    values |= (
        {"$browser": "Chrome"} if number % 4 else {"a b": "x", "geo": {"city": "Oslo", "n": [2, 5]}}
    )
    return values | ({"rare": 1.5} if number == 3 else {})


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    """Four loads, so that there are files to skip."""
    bench = new_bench(tmp_path_factory.mktemp("rewrite"))
    for rows in event_rows(every(HOUR, 8 * DAY), properties).iter_slices(48):
        bench.load(rows)
    bench.load(pl.DataFrame({"plan": ["free", "pro"], "paid": [False, True]}), table="plans")
    return catalog_of(bench)


@pytest.fixture(scope="module")
def ours(catalog):
    return reader(catalog, NOW)


@pytest.fixture(scope="module")
def plain():
    """The visible rows, with `properties` as a struct, which DuckDB reads with dots by itself."""
    times = [time for time in every(HOUR, 8 * DAY) if time < NOW]
    keys = ("plan", "amount", "ok")
    structs = [{key: properties(number)[key] for key in keys} for number in range(len(times))]
    connection = duckdb.connect()
    connection.execute("set TimeZone = 'UTC'")
    connection.register("events", event_rows(times).with_columns(properties=pl.Series(structs)))
    return connection


BOUNDS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["timestamp", "timestamp::date", "date_trunc('day', timestamp)"]),
    st.sampled_from([">=", ">", "<", "<=", "=", "!="]),
    st.sampled_from([literal(START + hours * HOUR) for hours in (0, 47, 48, 96, 100, 500)]),
)
FACTS = st.sampled_from(
    [
        "properties.plan = 'pro'",
        "properties.amount > 4",
        "properties.ok",
        "properties.plan like 't%'",
    ]
)
CONDITIONS = st.recursive(
    BOUNDS | FACTS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "and", "or"]), inner)
        | st.builds("not ({})".format, inner)
    ),
    max_leaves=4,
)
WRAPPERS = [
    "(select * from {0} where {1})",
    "(select timestamp, distinct_id, properties from {0})",
    "(with e as (from {0} where {1}) select * from e)",
    "(with e as (from {0}) select * from e where {1} union all select * from e)",
    "(select distinct timestamp, distinct_id, properties from {0})",
    "(select * from {0} order by timestamp limit 60)",
    "(select * from {0} qualify row_number() over (order by timestamp) % 9 < 5)",
    "(select a.* from {0} a join (from events where {1}) b using (distinct_id))",
    "(select a.* from {0} a semi join (from events where {1}) b on a.timestamp = b.timestamp)",
    "(select b.* from {0} a left join (from events where {1}) b on a.timestamp = b.timestamp)",
    "(select distinct_id, max(timestamp) as timestamp, arg_max(properties, timestamp) as properties"
    " from {0} where {1} group by 1)",
    "(select * replace (timestamp + interval 2 day as timestamp) from {0})",
]
SOURCES = st.recursive(
    st.just("events"),
    lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), inner, CONDITIONS),
    max_leaves=2,
)


@given(st.builds(str.format, st.sampled_from(WRAPPERS), SOURCES, CONDITIONS), CONDITIONS)
def test_any_nesting_of_windows_and_properties_gives_what_duckdb_gives(ours, plain, source, where):
    query = (
        "select properties.plan, count(*), sum(properties.amount), max(timestamp) "
        f"from {source} where {where} group by 1 order by 1"
    )
    assert ours.sql(query).rows() == plain.sql(query).pl().rows()


def test_properties_have_real_types_and_a_missing_key_is_null(ours):
    query = """select properties.$browser, properties."a b", properties['plan'], properties.amount,
        properties.ok, properties.geo.city, properties.geo.n[1] + 1, properties.rare,
        properties.nope, properties.plan.upper(), properties.Plan as other_case
        from events order by timestamp limit 4"""
    frame = ours.sql(query)
    assert frame.row(0) == (None, "x", "free", 0, False, "Oslo", 3, None, None, "FREE", "free")
    assert frame.row(3) == ("Chrome", None, "free", 3, True, None, None, 1.5, None, "FREE", "free")
    assert frame.columns[:2] == ["$browser", "a b"]


def test_truth_values_have_an_average_and_a_number_is_not_the_empty_text(ours):
    query = "select avg(properties.ok), avg(paid), countIf(properties.amount != '')"
    joined = f"{query} from events, plans where timestamp < '2026-01-06'"
    assert ours.sql(joined).row(0) == (0.5, 0.5, 48)


def test_a_star_shows_no_hidden_column(ours):
    for source in ("events", "(select * from events)", "events e join plans on true"):
        frame = ours.sql(f"select * from {source} where properties.amount = 1")
        assert not [name for name in frame.columns if name.startswith("_")]
    assert json.loads(frame["properties"][0])["amount"] == 1


def test_texts_and_comments_are_left_alone(ours):
    query = "select 'properties.$x now() $since' -- from nowhere.$y\n, $$a.$b$$"
    assert ours.sql(query).row(0) == ("properties.$x now() $since", "a.$b")


@given(st.text("ab$.'\"`()-/*\n\\ e1,", max_size=30))
def test_tokens_join_back_into_the_text(text):
    assert "".join(tokens(text)) == text
    assert respell(f"select {literal(text.replace(chr(0), ''))}").endswith(literal(text))


@given(st.text(max_size=20), st.text(min_size=1, max_size=10).filter(lambda name: "\0" not in name))
def test_any_text_survives_as_a_constant_and_as_a_name(ours, text, name):
    frame = ours.sql(f"select {literal(text)} as {quote_name(name)}")
    assert frame.to_dicts() == [{name: text}]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *(
            (call, NOW)
            for call in ("now()", "current_timestamp", "$now", "transaction_timestamp()")
        ),
        ("get_current_timestamp()", NOW),
        ("current_date", date(2026, 1, 9)),
        ("today()", date(2026, 1, 9)),
        ("localtimestamp", datetime(2026, 1, 9, 23)),
        ("ago(interval 1 hour)", NOW - HOUR),
        ("age(timestamp '2026-01-07')", 2 * DAY),
    ],
)
def test_every_way_to_ask_the_time_gives_the_clock_in_its_zone(catalog, expression, expected):
    assert (
        reader(catalog, NOW, "America/Los_Angeles").sql(f"select {expression}").item() == expected
    )


@given(st.integers(-5, 200), st.sampled_from(["events", "EVENTS", "main.events", "everything"]))
def test_no_table_or_view_shows_a_row_from_now_on(catalog, hours, name):
    viewed = Catalog(tables=catalog.tables, views={"everything": "from events"})
    query = f"select count(*) from {name} where timestamp < '2030-01-01'"
    assert reader(viewed, START + hours * HOUR).sql(query).item() == min(max(hours, 0), 192)


def test_a_query_opens_only_the_files_of_its_window(tmp_path):
    bench = new_bench(tmp_path)
    bench.load(event_rows(every(HOUR, DAY)))
    [old] = catalog_of(bench).tables["events"].files
    bench.load(event_rows(every(HOUR, DAY, START + 40 * DAY)))
    recent = reader(bench, START + 41 * DAY)
    type(tmp_path)(old.path).unlink()
    assert (
        recent.sql("select count(*) from events where timestamp > now() - interval 2 day").item()
        == 24
    )
    with pytest.raises(QueryError):
        recent.sql("select count(*) from events")


def test_parameters_are_values_and_never_sql(ours):
    query = "select count(*) from events where properties.plan = $plan and timestamp >= $start"
    assert ours.sql(query, {"plan": "pro", "start": NOW - 3 * HOUR}).item() == 1
    assert ours.sql(query, {"plan": "' or true --", "start": START}).item() == 0
    assert ours.sql("select ? + ?", [1, 2]).item() == 3


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from event", "Did you mean 'events'"),
        ("select plan from events", r"properties\.plan"),
        ("select $browser from events", r"properties\.\$browser"),
        ("select evnt from events", "Did you mean 'event'"),
        ("select from where", "does not parse"),
        ("select ?, $now", "Name all its parameters"),
        ("select $since", "only in a scout's run"),
    ],
)
def test_a_mistake_says_what_to_do(ours, query, message):
    with pytest.raises(QueryError, match=message):
        ours.sql(query)
    assert ours.log[-1]["error"]


def test_a_view_of_itself_and_a_parameter_named_now_are_refused(catalog, ours):
    with pytest.raises(QueryError, match="selects from itself|nested too deeply"):
        reader(Catalog(views={"v": "from v"}), NOW).sql("from v")
    with pytest.raises(InvalidError, match="clock's time"):
        ours.sql("select $now", {"now": datetime(2020, 1, 1, tzinfo=UTC)})


def test_a_scouts_records_are_events_to_a_query_that_names_them(bench):
    bench.load(event_rows(every(HOUR, DAY)))
    schema = {"type": "object", "properties": {"score": {"type": "number"}}}
    cell = "run.record([{'score': 2}, {'score': 3}], subject='x')"
    make_scout(bench, "judge", cell, structured_output_schema=schema)
    assert bench.scouts.run("judge").status == "ok"
    later = bench.data.reader(bench.workspace.now() + HOUR)
    where = "event = '$scout_structured_output'"
    assert later.sql(f"select sum(properties.output_score) from events where {where}").item() == 5
    assert later.sql("select count(*) from events").item() == 24


def test_an_empty_workspace_has_an_empty_events_table():
    query = "select count(*), max(properties.x) from events"
    assert reader(Catalog(), NOW).sql(query).row(0) == (0, None)
