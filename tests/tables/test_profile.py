import polars as pl
import pytest

from tests.helpers import DAY, HOUR, NOW, commit_run, finding, make_scout, set_clock
from tests.tables.support import event_rows, every

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def loaded(bench):
    def properties(number):
        return {"$browser": "Safari" if number % 4 else MARKUP} | (
            {"a b": 1.5} if number % 2 else {}
        )

    views = event_rows(every(HOUR, 15 * DAY, NOW - 15 * DAY), properties)
    burst = event_rows(every(HOUR / 2, DAY, NOW - DAY), event="$exception")
    bench.load(pl.concat([views, burst, event_rows([NOW - 2 * DAY], event=MARKUP)]))
    bench.load(pl.DataFrame({"plan": ["free", "pro", None, "pro"]}), table="plans")
    return bench


def test_the_profile_gives_tables_events_surfaces_and_the_inbox(loaded, cli):
    commit_run(loaded, finding())
    profile = cli("profile", "--json").json
    assert [(t["name"], t["rows"], t["status"]) for t in profile["tables"]] == [
        ("events", 409, "fresh"),
        ("plans", 4, "untimed"),
    ]
    assert [list(event.values()) for event in profile["events"][:2]] == [
        ["$pageview", 360, 7, 24, 24, 1],
        ["$exception", 48, 7, 48, 0, None],
    ]
    assert profile["surfaces"] == ["error-tracking", "product-analytics", "web-analytics"]
    assert profile["inbox"] == {"ready": 1}
    assert "Reports: 1 ready." in cli("profile").out


def test_an_old_export_is_profiled_up_to_its_last_row(loaded):
    set_clock(loaded, NOW + 400 * DAY)
    profile = loaded.profile()
    assert (profile.tables[0].status, profile.events[0].count) == ("stale", 360)


def test_an_empty_workspace_says_what_to_do(cli):
    assert "scoutbench load" in cli("profile").out


def test_the_schema_gives_each_property_as_sql_spells_it(loaded, cli):
    fields = cli("schema", "$pageview", "--json").json
    assert [(f["name"], f["type"], f["share"], f["distinct"]) for f in fields] == [
        ("properties.$browser", "VARCHAR", 1, 2),
        ('properties."a b"', "DOUBLE", 0.5, 1),
    ]
    assert fields[0]["common"][0] == {"value": "Safari", "share": 0.75}
    assert loaded.sql(f"select count({fields[1]['name']}) from events").item() == 180
    assert "pro (50%), free (25%)" in cli("schema", "plans").out
    assert "Did you mean '$pageview'" in cli("schema", "pageview", code=1).err


def test_data_stays_text_in_a_notebook(loaded):
    for result in (loaded.profile(), loaded.schema("$pageview")):
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()


def test_a_run_has_the_same_views_of_the_data(loaded):
    cell = """parts = run.profile().events[0].event, run.schema("$pageview")[0].name
run.close(f"{parts} {run.drivers(dimensions='event').segments}")"""
    make_scout(loaded, "look", cell)
    assert loaded.scouts.run("look").summary == (
        "('$pageview', 'properties.$browser') [{'event': '$exception'}]"
    )


def test_sql_prints_a_table_json_or_csv(loaded, cli):
    query = "select plan, '=1+1' as formula from plans where plan = 'free'"
    assert cli("sql", query, "--json").json == [{"plan": "free", "formula": "=1+1"}]
    assert cli("sql", query).out.split() == ["plan", "formula", "free", "=1+1"]
    assert cli("sql", query, "--csv").out.splitlines()[1] == "free,'=1+1"
    assert "read-only" in cli("sql", "drop table plans", code=1).err
