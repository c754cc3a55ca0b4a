import pytest

import scoutbench as sb
from scoutbench import widgets
from scoutbench.domain.effects import Effects, Output
from scoutbench.skills import Skill
from scoutbench.widgets.kit import Chart, Table
from scoutbench.widgets.kit.layout import descendants
from tests.helpers import DAY, NOW, commit_run, finding
from tests.widgets.support import HOSTILE, SPIKE, fill, press, text


def every(panel, kind):
    return [widget for widget in descendants(panel.widget) if isinstance(widget, kind)]


@pytest.mark.parametrize(
    ("name", "advice"),
    {
        "Start": "scoutbench load",
        "Lab": "scoutbench load",
        "Explore": "scoutbench load",
        "Backtest": "scoutbench new",
        "Inbox": "Fleet notebook",
        "Fleet": "scoutbench new",
    }.items(),
)
def test_in_an_empty_workspace_each_panel_says_what_to_do(bench, name, advice):
    shown = getattr(widgets, name)(bench).static()
    assert advice in shown
    assert 'role="alert"' not in shown


def test_start_shows_the_schema_and_coverage_of_any_table(watched):
    watched.load(watched.sql("from orders limit 5"), table="refunds", time="placed")
    start = widgets.Start(watched)
    start.tabs.turn_to("Schema")
    fill(start, Find_a_field="REG")
    assert [field.name for field in every(start, Table)[-1].rows] == ["region"]
    start.tabs.turn_to("Coverage")
    gaps, covered = every(start, Table)[-2:]
    assert [gap.name for gap in gaps.rows] == ["refunds"]
    assert [(row["name"], row["scouts"]) for row in covered.rows] == [("orders", ["orders"])]


def test_explore_sees_every_tab_as_of_one_time(shop):
    explore = widgets.Explore(shop, as_of=(SPIKE + DAY).isoformat())
    fill(explore, SQL="select max(placed)::date as newest from orders")
    press(explore, "Run")
    assert every(explore, Table)[0].rows == [{"newest": SPIKE.date()}]
    explore.tabs.turn_to("Compare two windows")
    press(explore, "Compare")
    assert f"region = {HOSTILE}" in text(explore)
    explore.tabs.turn_to("Log templates")
    fill(explore, Text="note")
    press(explore, "Find templates")
    new, old = every(explore, Table)[-1].rows
    assert (new["template"], new["status"]) == ("Card declined by issuer", "new")
    assert (old["template"], old["recent"]) == ("Paid <*> dollars", 0)
    explore.tabs.turn_to("Text themes")
    fill(explore, Text="note", Window="1d")
    press(explore, "Find themes")
    assert every(explore, Table)[-1].rows[0].status == "new"
    explore.as_of.value = SPIKE.isoformat()
    assert every(explore, Table)[0].rows == [{"newest": (SPIKE - DAY).date()}]


def test_explore_starts_on_a_scouts_own_queries(watched):
    body = "## Explore\n\n```sql\nselect count(*) as n from orders where placed >= $since\n```\n"
    watched.scouts.save("orders", watched.scouts.skill("orders").with_body(body))
    [row] = every(widgets.Explore(watched, scout="orders"), Table)[0].rows
    assert 100 < row["n"] < 400


def test_backtest_scores_incidents_sweeps_and_plants_without_filing(watched):
    panel = widgets.Backtest(watched, start=(SPIKE - DAY / 2).isoformat(), end="2026-03-02T13:00")
    panel.tabs.turn_to("Known incidents")
    panel.bench.incidents.add("Sale", SPIKE, SPIKE + DAY)
    panel.bench.incidents.add("Rumour", SPIKE - DAY, SPIKE - DAY / 2)
    press(panel, "Backtest")
    assert "1 of 2 caught" in text(panel)
    panel.tabs.turn_to("Sweep")
    fill(panel, Values="0, 1")
    press(panel, "Sweep")
    assert [row["caught"] for row in panel.curve.content.children[1].rows] == [0, 1]
    panel.tabs.turn_to("Plant a change")
    fill(panel, Change="spike", Size_in_percent=400, **{"At (UTC)": (SPIKE - DAY).isoformat()})
    press(panel, "Plant this one")
    assert "3 of 3 caught" in text(panel)
    fill(panel, Sensitivity=2.0)
    assert "sb-stale" in panel.timeline.content._dom_classes
    assert not watched.inbox.list(status="all")


def test_backtest_says_what_a_model_would_cost_before_spending(shop):
    prices = "input_usd_per_million = 1\noutput_usd_per_million = 1"
    (shop.workspace.root / "scoutbench.toml").write_text(f'[model]\nname = "openai:x"\n{prices}')
    bench = sb.open(shop.workspace.root, now=NOW)
    manifest = "---\nname: asker\ndescription: Asks.\n---\n\nLook."
    bench.scouts.create("asker", source=Skill.of("asker", {"SKILL.md": manifest}))
    panel = widgets.Backtest(bench, start="2026-02-27", end="2026-03-02")
    press(panel, "What will it cost?")
    assert "The likely cost of 3 slots is $" in text(panel)


@pytest.fixture
def inbox(watched):
    watched.scouts.configure("orders", tags=["shop"])
    query = "select count(*) as n from orders where placed >= $since"
    piece = {"text": "Orders", "query": query, "now": SPIKE.isoformat()}
    piece["since"] = (SPIKE - DAY).isoformat()
    urgent = finding("a", title=HOSTILE, priority="P1", evidence=[piece], charts=[{"url": "x"}])
    commit_run(watched, urgent, scout="orders")
    commit_run(watched, finding("b"), scout="other")
    return widgets.Inbox(watched)


@pytest.mark.parametrize(
    "wanted", [{"Scout": "orders"}, {"Tag": "shop"}, {"Priority": "P1"}, {"Search": "ONERROR"}]
)
def test_the_inbox_filters(inbox, wanted):
    assert len(inbox.table.rows) == 2
    fill(inbox, **wanted)
    assert [row["title"] for row in inbox.table.rows] == [HOSTILE]


def test_a_report_is_read_by_opening_it_and_every_action_is_saved(inbox):
    store, report_id = inbox.bench.inbox, inbox.table.rows[0]["id"]
    widgets.Inbox(inbox.bench, report=report_id)
    assert store.get(report_id).report.opened_at is None
    inbox.table.select(0)
    assert store.get(report_id).report.opened_at == NOW
    assert "cannot be drawn" in text(inbox)
    assert "<img" not in inbox.static()

    counts = []
    for label in ("As of the run", "As of now"):
        press(inbox, label)
        counts += [every(inbox, Table)[-1].rows[0]["n"]]
    assert 100 < counts[0] < counts[1]

    press(inbox, "Dismiss")
    assert "reason for dismissing" in inbox.feedback.error
    steps = ("Comment", "Useful", "Leave the scout a note", "Snooze", "Reopen", "Resolve", "Reopen")
    for label in (*steps, "Dismiss"):
        fill(inbox, **{"Reason, comment or note": f"Said at {label}"})
        press(inbox, label)
    kinds = " ".join(event.kind for event in store.get(report_id).timeline)
    assert kinds == "filed comment rated snoozed reopened resolved reopened dismissed"
    assert "Said at Leave the scout a note" in [n.text for n in inbox.bench.notes.list("orders")]
    assert report_id not in [row["id"] for row in inbox.table.rows]


def test_the_fleet_edits_only_what_was_touched_and_runs_a_scout(watched):
    fleet = widgets.Fleet(watched, scout="orders")
    assert "No scheduler has run yet" in text(fleet)
    fleet.page.tabs.turn_to("Config")
    watched.scouts.configure("orders", owner="someone")
    fill(fleet, Minutes_apart=5)
    press(fleet, "Save config")
    assert "from 30 to" in text(fleet)
    fill(
        fleet,
        Minutes_apart=1500,
        Sensitivity=1.5,
        **{"Other settings, as JSON": '{"kernel": true}'},
    )
    press(fleet, "Save config")
    config = watched.scouts.get("orders")
    assert (config.run_interval_minutes, config.kernel, config.owner) == (1500, True, "someone")
    assert config.parameters["sensitivity"] == 1.5
    watched.scouts.configure("orders", kernel=False)
    press(fleet, "Pause")
    press(fleet, "Run now")
    [row] = fleet.table.rows
    assert (row["status"], row["reports"]) == ("paused", 1)


def test_the_fleet_shows_mishaps_suggestions_notes_and_records(watched):
    def output(n, **payload):
        known = {"run_id": "r", "scout": "orders", "subject": None, "created_at": NOW - n * DAY}
        return Output(id=str(n), payload=payload, **known)

    records = [output(0, verdict="good", score=1), output(1, verdict=HOSTILE, score=3)]
    commit_run(watched, scout="orders", effects=Effects(records=records))
    commit_run(watched, scout="orders", status="failed")
    watched.memory.remember("improve:orders:floor", "Raise the floor.")
    watched.memory.remember("pattern:orders:usual", "Fifty a day.")
    fleet = widgets.Fleet(watched, scout="orders")
    fleet.tabs.turn_to("Monitor")
    assert "Not ok" in text(fleet)
    fleet.tabs.turn_to("Suggestions")
    assert [entry.content for entry in every(fleet, Table)[-1].rows] == ["Raise the floor."]
    fleet.page.tabs.turn_to("Notes")
    fill(fleet, A_note_for_this_scout="Ignore the north.")
    press(fleet, "Add")
    assert [note.audience for note in watched.notes.list()] == ["orders"]
    fleet.page.tabs.turn_to("Records")
    [chart] = every(fleet, Chart)
    assert HOSTILE in chart.spec["data"]["values"][0]["series"]
    fill(fleet, Field="score")
    assert chart.spec["data"]["values"][0]["value"] == [3, 1]
