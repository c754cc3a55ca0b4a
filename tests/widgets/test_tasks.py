from types import SimpleNamespace

import pytest

from scoutbench import widgets
from tests.helpers import commit_run, finding
from tests.tasks.support import commit, make_project, scout
from tests.widgets.support import HOSTILE, fill, press, text


@pytest.fixture
def source(bench):
    commit_run(bench, finding(title=HOSTILE))
    return bench.inbox.list()[0].id


def test_a_report_in_the_inbox_becomes_a_task_in_two_clicks(bench, source):
    panel = widgets.Inbox(bench, report=source)
    press(panel, "Make a task…")
    press(panel, "Make the task")
    [task] = bench.tasks.list(report=source)
    assert f"Made task {task.id}" in text(panel)


def test_a_task_goes_from_a_report_to_a_merge_in_the_panel(bench, source, tmp_path, monkeypatch):
    project = make_project(tmp_path, monkeypatch)
    panel = widgets.Tasks(bench, report=source[:6])
    fill(panel, Repository=str(project.repo))
    press(panel, "Make the task")
    fill(panel, Worker="person")
    press(panel, "Start")
    bench.tasks.finish(panel.shown, report=f"Raise it. {HOSTILE}")
    press(panel, "Refresh")
    assert "<img" not in panel.static()
    press(panel, "No decisions are open")
    press(panel, "Promote")
    assert "needs its mode" in panel.feedback.error
    for label, value in (("Mode", "local-only"), ("Merge", "attended")):
        fill(SimpleNamespace(widget=panel.detail), **{label: value})
    press(panel, "Promote")
    fill(panel, Worker="person")
    press(panel, "Start")
    commit(bench.tasks.get(panel.shown).task.worktree)
    for label in ("Hand in", "Merge", "Tear down"):
        press(panel, label)
        assert panel.feedback.error is None
    assert bench.inbox.get(source).report.status == "resolved"
    assert not panel.table.rows


def test_a_closed_tasks_decision_can_still_be_answered(bench):
    task = scout(bench)
    bench.tasks.declare(task.id, {"size": "20, or 50?"})
    bench.tasks.cancel(task.id)
    panel = widgets.Tasks(bench)
    panel.tabs.turn_to("Open decisions")
    fill(panel, Answer="20")
    press(panel, "Save the answer")
    assert [one.answer for one in bench.tasks.decisions(answered=True)] == ["20"]
    assert "No decisions are open" in text(panel)
