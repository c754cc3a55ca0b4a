from threading import Event, RLock

import pytest

from scoutbench.errors import InvalidError
from scoutbench.replay.plan import Scout
from scoutbench.widgets.kit import Html, Panel, Region, Table, Tabs, controls
from scoutbench.widgets.parameters import ParameterForm
from tests.helpers import skill
from tests.widgets.support import HOSTILE


@pytest.fixture
def region():
    return Region("old", live=True, lock=RLock())


def stale(region):
    return "sb-stale" in region.content._dom_classes


def test_a_failure_shows_in_place_over_stale_results_until_work_succeeds(region):
    region.start("Dividing", lambda _: 1 / 0, region.set).finished.wait()
    assert "ZeroDivisionError" in region.static()
    assert "old" in region.static()
    assert stale(region)
    region.start("Trying", lambda _: "new", region.set).finished.wait()
    assert region.static() == "new"
    assert not stale(region)


def test_slow_work_that_was_overtaken_shows_nothing(region):
    release = Event()
    slow = region.start("Slow", lambda _: release.wait() and "slow", region.set)
    region.start("Quick", lambda _: "quick", region.set).finished.wait()
    release.set()
    slow.finished.wait()
    assert slow.cancel.is_set()
    assert region.static() == "quick"


@pytest.mark.parametrize(("partial", "shown"), [(False, "Cancelled."), (True, "half")])
def test_cancelled_work_shows_what_it_has_only_if_that_is_of_use(region, partial, shown):
    job = region.start("Long", lambda j: j.cancel.wait() and "half", region.set, partial=partial)
    region.cancel()
    job.finished.wait()
    assert shown in region.static()
    assert ("half" in region.static()) == partial


def test_a_result_is_stale_if_its_inputs_changed_while_it_was_made(region):
    release = Event()
    job = region.start("Long", lambda _: release.wait() and "late", region.set)
    region.outdate()
    release.set()
    job.finished.wait()
    assert region.static() == "late"
    assert stale(region)


def test_replacing_closes_only_the_widgets_that_leave(region):
    kept, gone = Html("kept"), Html("gone")
    region.set(kept, gone)
    region.replace(kept)
    assert kept.comm
    assert not gone.comm


def test_a_table_sends_one_page_and_keeps_the_chosen_row_through_sorting():
    chosen = []
    table = Table([{"n": n or None, "_key": n} for n in range(10_000)], on_select=chosen.append)
    assert table.page["html"].count("<tr>") == 11
    assert "_key" not in table.page["html"]
    for message in ({"sort": 0}, {"sort": 0}, {"select": 12}, {"select": -1}):
        table._receive(table, message, [])
    assert [row["n"] for row in chosen] == [9_987]
    assert (table.page["first"], table.page["selected"]) == (10, 2)
    assert table.rows[-1]["n"] is None


def test_with_no_browser_a_panel_is_static_html_in_which_data_stays_text(bench):
    panel = Panel(bench)
    pages = {"One": HOSTILE, "Two": lambda: Table([{HOSTILE: HOSTILE}]), "Three": lambda: 1 / 0}
    panel.body.set(controls.text("Name", HOSTILE), Tabs(pages))
    bundle = panel._repr_mimebundle_()
    assert set(bundle) == {"text/html", "text/plain"}
    assert bundle["text/html"].count("&lt;img") == 4
    assert "<img" not in bundle["text/html"]
    assert "ZeroDivisionError" in bundle["text/html"]


def test_a_form_changes_only_what_was_touched_and_keeps_types(bench):
    declared = """
    ratio = 0.123456789012
    floor = 20
    side = "up"  # up, down or both
    names = ["a"]
    note = None
    code = "42"
    strict = True
    computed = 2 * 3
    """
    config = bench.backtests.draft("anomaly").config
    form = ParameterForm(Scout(config, skill(parameters=declared)))
    assert form.changes() == {}
    typed = {"ratio": 0.1 + 0.2, "floor": 30, "side": "both", "names": '["b"]', "code": "7"}
    for name, value in (typed | {"note": "plain words"}).items():
        form.controls[name].value = value
    assert form.changes() == typed | {"ratio": 0.3, "names": ["b"], "note": "plain words"}
    form.controls["names"].value = "b"
    with pytest.raises(InvalidError, match="names must be JSON"):
        form.changes()
