import pytest

from scoutbench.analysis.charts import wall_millis
from scoutbench.widgets import Lab
from tests.helpers import DAY, make_scout, set_clock
from tests.widgets.support import HOSTILE, SPIKE, fill, find, press, text

QUERY = """select date_trunc('day', placed) as timestamp, region, count(*) as value
from orders group by all; -- it's "quoted" {and braced}"""


def send(chart, **message):
    chart._receive(chart, message, [])


@pytest.mark.parametrize(
    "given", [{"dimensions": ["region"], "where": "amount >= 0"}, {"query": QUERY}]
)
def test_the_saved_scout_is_what_was_tested_and_files_what_was_shown(shop, given):
    lab = Lab(shop, parameters={"bucket": "1d", **given})
    fill(lab, Sensitivity=0.7000000000000001, Direction="up", Runs=360, Name="surge")
    [candidate] = lab.results.reading.candidates
    assert "about 1 report" in text(lab)
    press(lab, "Save as scout")
    saved, tested = shop.backtests.scout("surge"), lab.tested()
    assert saved.parameters == tested.parameters
    assert saved.parameters.items() >= {**given, "sensitivity": 0.7}.items()
    assert (saved.skill.notebook, saved.config.run_interval_minutes) == (tested.skill.notebook, 360)

    set_clock(shop, SPIKE + 1.1 * DAY)
    press(lab, "Run it now")
    [report] = shop.inbox.list()
    assert (report.onset, report.until) == (candidate.onset, candidate.until)
    assert {"region": HOSTILE} in report.segments
    assert HOSTILE in shop.inbox.rerun(report.evidence[-1])["region"]


def test_a_slider_judges_again_without_reading(shop):
    lab = Lab(shop, parameters={"bucket": "1d"})
    rows = lab.results.reading.watch.series
    fill(lab, Sensitivity=0.0)
    assert "no reports in the last 34 days" in text(lab)
    assert lab.results.reading.watch.series is rows


def test_what_was_not_tested_cannot_be_saved(shop):
    lab = Lab(shop, parameters={"bucket": "1d", "query": QUERY})
    lab.form.controls["query"].value = "select nonsense from orders"
    fill(lab, Name="surge")
    for _ in ("edited", "failed"):
        press(lab, "Save as scout")
        assert "have not been tested" in text(lab)
        press(lab, "Run")
    assert "nonsense" in lab.output.error
    assert "sb-stale" in lab.output.content._dom_classes
    assert not shop.scouts.list()


def test_saving_back_shows_the_diff_first_and_never_overwrites_a_later_edit(watched):
    lab = Lab(watched, scout="orders")
    fill(lab, Sensitivity=2.0)
    press(lab, "Save as scout")
    assert "-parameters.sensitivity = 1.0+parameters.sensitivity = 2.0" in text(lab)
    assert "sensitivity" not in watched.scouts.get("orders").parameters
    watched.scouts.configure("orders", parameters={"direction": "up"})
    press(lab, "Save these changes")
    assert "has changed since" in text(lab)
    press(lab, "Save as scout")
    press(lab, "Save these changes")
    assert watched.backtests.scout("orders").parameters == lab.tested().parameters


def test_a_flag_shows_its_drivers_and_rows_and_a_range_becomes_an_incident(watched):
    lab = Lab(watched, scout="orders")
    start, end = (wall_millis(moment, lab.zone) for moment in (SPIKE, SPIKE + DAY))
    send(lab.results.chart, click={"time": start})
    [tabs] = lab.results.detail.content.children
    tabs.turn_to("Sample rows")
    assert f"driven by region = {HOSTILE}" in text(lab)
    assert "Card declined" in text(lab)
    send(lab.results.chart, brush=[start, end])
    fill(lab, Incident="Sale")
    press(lab, "Mark as incident")
    [incident] = watched.incidents.list()
    assert (incident.name, incident.start, incident.end) == ("Sale", SPIKE, SPIKE + DAY)
    assert "flags 1 of 1 known incident" in text(lab)


def test_the_as_of_date_hides_what_came_later(watched):
    assert "no reports" in text(Lab(watched, scout="orders", as_of=SPIKE.isoformat()))


def test_data_that_ended_long_ago_is_judged_and_backtested_to_its_end(watched):
    set_clock(watched, SPIKE + 900 * DAY)
    lab = Lab(watched, scout="orders")
    assert "about 1 report" in text(lab)
    fill(lab, Runs=10_080)
    press(lab, "Backtest it")
    assert "Backtested: this would have filed 1 report" in text(lab)


def test_a_scout_with_its_own_code_gets_sliders_and_a_real_run(shop):
    cell = "if floor < 15: run.report(key='k', title='Low floor', summary='s', evidence=['e'])"
    make_scout(shop, "own", cell, parameters="floor = 20")
    lab = Lab(shop, scout="own")
    assert "would file 0 reports" in text(lab)
    fill(lab, Floor=10)
    assert "Low floor" in text(lab)
    assert not shop.inbox.list()


def test_another_table_gets_its_own_form(shop):
    shop.load(shop.sql("from orders").rename({"region": "depot"}), table="parcels", time="placed")
    lab = Lab(shop, parameters={"dimensions": ["region"]})
    fill(lab, Table="parcels")
    assert find(lab, "Split by").value == []
    assert lab.tested().parameters["table"] == "parcels"
