"""Any query only reads, and a guarded one reads only the tables."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.errors import QueryError, RefusedError
from scoutbench.tables.sql import check_expression, check_select, engine
from tests.tables.support import DAY, HOUR, START, event_rows, every, new_bench, reader


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    (folder / "private.csv").write_text("word\nhush\n")
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    bench = new_bench(folder)
    bench.load(event_rows(every(HOUR, 2 * DAY)))
    return reader(bench, START + DAY)


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        "copy (select 1) to '{out}'",
        "with w as (copy (select 1) to '{out}' (use_tmp_file false)) select 1",
        "select 1; copy (select 1) to '{out}'",
        "create table t as select 1",
        "delete from events",
        "attach '{out}'",
        "set threads = 1",
        "select * from query('select now()')",
        "select * from enable_logging()",
    ],
)
def test_no_query_writes_or_changes_a_setting(tables, folder, query, guarded):
    with pytest.raises((RefusedError, QueryError)):
        tables.sql(query.format(out=folder / "out.csv"), guarded=guarded)
    assert not (folder / "out.csv").exists()


READS = [
    "'{private}'",
    "read_csv('{private}')",
    "read_text('{private}')",
    "glob('{private}')",
    "read_parquet('{data}')",
    "'{data}'",
    "duckdb_settings()",
    "information_schema.tables",
    "(select current_setting('temp_directory'))",
    "(describe '{private}')",
]
PLACES = [
    "(select * from {})",
    "(with c as (from {}) from c)",
    "(select (select count(*) from {}))",
    "(select 1 from events where exists (from {}))",
    "(select 1 from events order by (select count(*) from {}))",
    "(select 1 union all select count(*) from {})",
    "(select 1 from events, lateral (from {}))",
    "(select list_transform([1], lambda x: x) from range((select count(*) from {})))",
    "(select countIf(exists (from {})) from events)",
]


@given(st.sampled_from(READS), st.lists(st.sampled_from(PLACES), max_size=3))
def test_guarded_sql_reaches_no_file_however_it_is_nested(tables, folder, read, places):
    data = tables.catalog.tables["events"].files[0].path  # which holds rows from after now
    source = read.format(private=folder / "private.csv", data=data)
    for place in places:
        source = place.format(source)
    with pytest.raises((RefusedError, QueryError), match="cannot|no table or view|only from"):
        tables.sql(f"select * from {source}", guarded=True)


def test_an_author_may_read_a_file_and_a_guarded_query_the_tables(tables, folder):
    assert tables.sql(f"select word from '{folder / 'private.csv'}'").item() == "hush"
    assert tables.sql("select count(*) from events, range(2)", guarded=True).item() == 48


def test_a_long_query_is_stopped(tables):
    with pytest.raises(QueryError, match="stopped after"):
        tables.sql("select sum(hash(range)) from range(1e13::bigint)", timeout=0.05)


def test_a_huge_guarded_result_is_refused_and_a_limit_cuts_it(tables):
    query = f"from range({engine.GUARDED_ROWS + 1})"
    with pytest.raises(QueryError, match="Aggregate it"):
        tables.sql(query, guarded=True)
    assert tables.sql(query, guarded=True, limit=3).height == 3


def test_a_huge_or_deep_query_is_refused(tables):
    with pytest.raises(RefusedError, match="longer than"):
        tables.sql("select 1" + " " * 1_000_000)
    with pytest.raises(QueryError):
        tables.sql(f"select {'abs(' * 400}1{')' * 400}")


@pytest.mark.parametrize(
    "text",
    ["1) from events union select (1", "1, 2", "1 from events", "*", "1; select 2", "1 as x", ""],
)
def test_an_expression_cannot_leave_its_place(text):
    with pytest.raises((QueryError, RefusedError)):
        check_expression(text)


PIECES = ["1", "x", "(", ")", "[", "]", ",", "'", "--", "/*", "*/", "\n", " from t ", " or ", "$$"]


@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_an_expression_that_passes_stays_one_item_of_its_query(tables, pieces):
    try:
        checked = check_expression("1" + "".join(pieces))
    except (QueryError, RefusedError):
        return
    assert "AS after" in tables.compile(f"select {checked} as one, 2 as after").sql.replace('"', "")


def test_a_select_can_be_checked_before_its_tables_exist():
    assert check_select("from not_loaded_yet") == "from not_loaded_yet"
    with pytest.raises(RefusedError):
        check_select("from read_csv('x')")
