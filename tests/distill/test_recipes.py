import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.distill.templates import parameterized, template_of
from scoutbench.errors import InvalidError, QueryError, RefusedError
from scoutbench.tables.sql import literal
from tests.distill.support import switched
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock

QUERY = "select count(*) as value from events where properties.plan = $plan and timestamp >= $since"


def load(bench, start, days, key="plan"):
    times = [start + HOUR * 6 * n for n in range(days * 4)]
    plans = [f'{{"{key}": "{"pro" if n % 4 else "free"}"}}' for n in range(len(times))]
    bench.load(events(times, "paid", properties=plans))


@pytest.fixture
def shop(bench):
    load(bench, NOW - 10 * DAY, 10)
    bench.recipes.save("payers", query=QUERY, parameters={"plan": "pro"}, definition="Who paid.")
    return bench


def test_a_recipe_joins_the_catalog_only_once_approved(shop, cli):
    [recipe] = cli("recipe", "list", "--json").json
    assert (recipe["status"], recipe["tables"]) == ("draft", ["events"])
    assert [*recipe["fields"]] == ["events.timestamp", "events.properties.plan"]
    assert not shop.metrics.list()
    cli("recipe", "approve", "payers")
    assert cli("metric", "show", "payers", "--json").json == [{"value": 3}]
    assert shop.metrics.compute("payers", plan="free").item() == 1
    assert cli("recipe", "check", "payers", "--json").json["status"] == "approved"


def test_a_revision_waits_for_approval_and_deleting_clears_the_catalog(shop):
    shop.recipes.approve("payers")
    revised = shop.recipes.save("payers", query=QUERY, parameters={"plan": "free"}, definition="F")
    assert (revised.status, shop.metrics.compute("payers").item()) == ("draft", 3)
    shop.recipes.approve("payers")
    assert shop.metrics.compute("payers").item() == 1
    shop.recipes.remove("payers")
    assert (shop.recipes.list(), shop.metrics.list()) == ([], [])


def test_a_failing_check_stops_approval(shop, cli):
    options = ["--measure", "count(*)", "--dimension", "plan", "--definition", "Payments."]
    cli("recipe", "add", "daily", *options, "--check", "value > 1", "--check", "sum(value) = 40")
    refusal = cli("recipe", "approve", "daily", code=1).err
    assert "`value > 1` fails in 11 of" in refusal
    assert "sum(value)" not in refusal
    cli("recipe", "check", "daily", code=1)
    assert not shop.metrics.list()


def test_a_renamed_property_flags_the_recipe_wherever_it_is_used(shop, caplog):
    shop.recipes.approve("payers")
    make_scout(shop, "reader", "run.close(str(run.metric('payers').item()))")
    load(shop, NOW, 2, key="tier")
    set_clock(shop, NOW + 2 * DAY)
    change = "events.properties.plan is empty in the latest day of rows."
    recipe = shop.recipes.get("payers")
    assert (recipe.status, recipe.problems) == ("flagged", [change])
    assert any(change in problem for problem in shop.health().problems)
    assert shop.metrics.compute("payers").item() == 0
    assert change in caplog.text
    assert change in shop.scouts.run("reader").summary
    assert shop.recipes.approve("payers").status == "approved"


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({"amount": [1], "note": [2], "new": [3]}, None),
        ({"amount": ["one"]}, "orders.amount was BIGINT, and is now VARCHAR."),
        ({"total": [1]}, "orders.amount is gone."),
        (None, "The table orders is gone."),
    ],
)
def test_only_a_change_to_a_field_that_it_reads_flags_it(bench, columns, problem):
    bench.load(pl.DataFrame({"amount": [1], "note": ["a"]}), table="orders")
    bench.views.save("sales", sql="select amount from orders")
    bench.recipes.save("top", query="select max(amount) from sales;", definition="The largest.")
    bench.recipes.approve("top")
    bench.tables.drop("orders")
    if columns:
        bench.load(pl.DataFrame(columns), table="orders")
    assert bench.recipes.check("top").problems == [problem] * bool(problem)


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ({"query": QUERY}, QueryError, "plan has no value"),
        ({"query": "select properties.plna from events"}, InvalidError, "properties.plna"),
        ({"query": "select 1"}, InvalidError, "must read a loaded table"),
        ({"query": "from read_csv('orders.csv')"}, RefusedError, "read_csv"),
        (
            {"measure": "count(*)", "checks": ["1) from t --"]},
            QueryError,
            "one SQL expression",
        ),
        ({"measure": "count(*)", "definition": " "}, InvalidError, "definition is empty"),
        ({}, InvalidError, "either a query or a measure"),
    ],
)
def test_a_bad_revision_is_refused_and_loses_nothing(shop, body, error, message):
    with pytest.raises(error, match=message):
        shop.recipes.save("payers", **{"definition": "Other.", **body})
    assert shop.recipes.get("payers").query == QUERY


def test_a_recipe_never_replaces_another_metric(shop):
    shop.metrics.save("payers", measure="count(*)", definition="Theirs.")
    with pytest.raises(RefusedError, match="another metric"):
        shop.recipes.approve("payers")
    shop.recipes.remove("payers")
    assert shop.metrics.get("payers").body["definition"] == "Theirs."


def test_a_repeated_query_is_suggested_until_a_recipe_covers_it(shop, cli):
    shop = switched(shop, "observe")
    for name in ("paid", "left", "came"):
        assert not shop.recipes.suggestions()
        shop.sql(f"select count(*)\n  from events where event = '{name}'")
    [found] = shop.recipes.suggestions()
    assert (found.seen, found.parameters) == (3, ["event"])
    cli("recipe", "add", "n", "--from", found.id, "-p", "event", "paid", "--definition", "Events.")
    assert not shop.recipes.suggestions()


def test_compared_values_become_parameters_and_the_querys_structure_stays():
    query = (
        "select date_trunc('day', t), j->>'k', n * 100 from x where t > date '2026-01-01' "
        "and n between 1 and 2.5 and properties.$os in ('it''s', 'b') "
        "and t < now() - interval '1 day' group by 1 limit 5"
    )
    assert parameterized(query) == (
        "select date_trunc('day', t), j->>'k', n * 100 from x where t > cast($t as date) "
        "and n between $n and $n_2 and properties.$os in ($os, $os_2) "
        "and t < now() - interval '1 day' group by 1 limit 5",
        {"t": "2026-01-01", "n": 1, "n_2": 2.5, "os": "it's", "os_2": "b"},
    )


@given(st.text(st.characters(exclude_characters="\0")), st.integers(0))
def test_a_template_is_the_same_whatever_the_values(words, number):
    query = f"from t where contains(a, {literal('x' + words)}) and b >= {number}"
    assert template_of(query) == "from t where contains(a, $a) and b >= $b"
