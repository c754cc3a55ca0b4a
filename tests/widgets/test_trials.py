from scoutbench import widgets
from tests.trials.support import WEEK, open_shop
from tests.widgets.support import fill, press, text


def test_the_editor_saves_a_draft_and_refuses_a_stale_one(bench):
    bench.scouts.create("s", source="anomaly")
    panel, other = widgets.Rubric(bench), widgets.Rubric(bench)
    press(panel, "Suggest criteria")
    press(panel, "Add a criterion")
    fill(panel, Title="Has a segment", Passes_when="It does.", Graded_by="sql", Rule="select (")
    press(panel, "Done")
    assert "The rule of has-a-segment" in panel.editor.error
    fill(panel, Rule="select segments != '[]' as verdict from reports")
    press(panel, "Done")
    panel.table.select(1)
    fill(panel, Enabled=False)
    assert bench.rubrics.get("s").revision == 0

    press(panel, "Save")

    saved = bench.rubrics.get("s")
    assert saved.source
    assert saved.criterion("has-a-segment").sql
    assert not saved.criterion("clarity").enabled
    press(other, "Save")
    assert "is at revision 1" in other.work.error


def test_a_trial_is_started_from_the_form_and_read_in_each_tab(bench):
    panel = widgets.Trials(open_shop(bench), start=WEEK["start"].isoformat(), end="2026-02-08")
    fill(panel, Vary="advice", Values="null", Probes="0")
    press(panel, "Check")
    assert "Ready: 12 runs and 1 incident" in text(panel)
    press(panel, "Run trial")
    assert "Inconclusive" in text(panel)

    for title in panel.tabs.titles:
        panel.tabs.turn_to(title)
        assert panel.page.error is None
    assert "The rush" in text(panel)
    assert "+parameters.advice = null" in text(panel)
    assert widgets.Trials(bench, trial=panel.trial.id).trial.sentence == panel.trial.sentence
