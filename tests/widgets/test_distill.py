import pytest

from scoutbench.widgets import Distill, Lab
from tests.distill.support import ALL, switched, workflow
from tests.widgets.support import HOSTILE, fill, press, text


def choose(panel, tab):
    panel.tabs.turn_to(tab)
    panel.tables[tab].select(0)


def test_it_says_how_to_begin_and_names_a_bad_setting(bench):
    assert "set observe = true" in text(Distill(bench))
    assert "Did you mean 'observe'" in text(Distill(switched(bench, "obsrve")))


def test_a_like_makes_a_draft_that_is_accepted_as_a_disabled_skill(bench):
    bench = switched(bench, *ALL)
    for week in range(5):
        bench.distill.observe(workflow(week), agent=HOSTILE)
    panel = Distill(bench)
    choose(panel, "Candidates")
    assert "No automatic draft yet: the user has not kept" in text(panel)
    choose(panel, "Observations")
    press(panel, "Like")
    choose(panel, "Drafts")
    fill(panel, Name="Not a name", What_it_is_for="Publishes the release notes.")
    press(panel, "Accept")
    assert "not a valid name" in text(panel)
    fill(panel, Name="notes")
    press(panel, "Accept")
    assert bench.scouts.skill("notes").description == "Publishes the release notes."
    assert not bench.scouts.get("notes").enabled
    assert not panel.tables["Drafts"].rows
    assert "<img" not in panel.static()


def test_a_repeated_query_becomes_an_approved_recipe(shop):
    shop = switched(shop, "observe")
    for least in (1, 2, 3):
        shop.sql(f"select count(*) from orders where amount > {least}")
    panel = Distill(shop)
    choose(panel, "Repeated queries")
    fill(panel, Name="large", Definition="Large orders.", **{"$amount": "40"})
    press(panel, "Save as recipe")
    press(panel, "Approve")
    assert shop.metrics.compute("large").equals(
        shop.sql("select count(*) from orders where amount > 40")
    )


@pytest.mark.parametrize(
    ("parameters", "kept"),
    [
        (
            {"measure": "sum(amount)", "per": "count(*)"},
            {"measure": "(sum(amount)) / nullif(count(*), 0)"},
        ),
        (
            {
                "query": "select placed::date as timestamp, count(*) as value from orders "
                "where region = 'north' group by 1"
            },
            {"parameters": {"region": "north"}},
        ),
    ],
)
def test_the_lab_saves_what_was_tested_as_a_recipe(shop, parameters, kept):
    lab = Lab(shop, parameters=parameters)
    fill(lab, Name="tested")
    press(lab, "Save as recipe")
    press(lab, "Save the recipe")
    assert "definition is empty" in text(lab)
    fill(lab, Definition="What the lab showed.")
    press(lab, "Save the recipe")
    assert not shop.metrics.list()
    press(lab, "Approve")
    assert shop.metrics.get("tested").body.items() >= (kept | {"grain": "1d"}).items()
    assert len(shop.metrics.compute("tested")) > 30
