from datetime import timedelta

import pytest

from scoutbench.domain.state import RECORD_EVENT
from scoutbench.errors import ScoutbenchError
from scoutbench.schedule.workflows import matching, queue
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock
from tests.receivers import Receiver
from tests.schedule.support import tick

NEVER = {"run_cron_schedule": "0 0 1 1 *"}
NOTE = "Issue #{event.properties.number}"
MINUTE = timedelta(minutes=1)


@pytest.fixture(autouse=True)
def _triage(bench):
    make_scout(bench, "triage", "run.close(f'{run.triggered_by}: {run.note}')", **NEVER)


def issues(bench, *numbers, at=NOW - HOUR, action="opened"):
    count = len(numbers)
    times = [at + index * timedelta(seconds=1) for index in range(count)]
    bench.load(events(times, "issue", number=numbers, action=[action] * count))


def test_the_command_starts_a_run_with_a_note_that_leaves_since_alone(bench, cli):
    cli("workflow", "add", "issue", "--scout", "triage", "--note", NOTE)
    cli("workflow", "set", "issue", "where=properties.number > 9")
    assert "Nothing was triggered" in cli("trigger", "issue", "number=8").out
    output = cli("trigger", "issue", "number=42", "--key", "k", "--json").json
    [run], [trigger] = output["runs"], output["triggers"]
    assert (run["summary"], run["trigger_workflow_id"]) == ("workflow: Issue #42", "issue")
    assert (trigger["status"], trigger["run_id"]) == ("started", run["id"])
    assert bench.scouts.progress("triage").since is None
    assert not cli("trigger", "issue", "number=42", "--key", "k", "--json").json["triggers"]
    assert "Did you mean 'issue'" in cli("trigger", "isue", code=1).err
    assert "Issue #42" in cli("workflow", "log").out
    cli("workflow", "remove", "issue")
    assert [e.action for e in bench.activity.list(name="issue")] == ["delete", "update", "create"]


def test_properties_come_from_a_file_and_a_queued_run_waits_for_the_tick(bench, cli, tmp_path):
    bench.workflows.add("issue", scout="triage", note=NOTE)
    (path := tmp_path / "event.json").write_text('{"number": "é7"}', encoding="utf-16")
    assert "waiting" in cli("trigger", "issue", "--file", path, "--queue").out
    assert [run.note for run in tick(bench)] == ["Issue #é7"]
    path.write_text("[]")
    assert "one JSON object" in cli("trigger", "issue", "--file", path, code=1).err


def test_each_loaded_event_triggers_once_whenever_it_is_loaded(bench):
    issues(bench, 1)
    bench.workflows.add("issue", scout="triage", note=NOTE, where="properties.action = 'opened'")
    issues(bench, 2, 3, at=NOW - DAY)
    issues(bench, 4, action="closed")
    issues(bench, 5, at=NOW + 1.5 * HOUR)
    notes = [[run.note for run in tick(bench, NOW + hour * HOUR)] for hour in range(4)]
    assert notes == [["Issue #2\nIssue #3"], [], ["Issue #5"], []]


def test_a_burst_shares_runs_and_waits_out_the_cooldown(bench):
    bench.workflows.add("issue", scout="triage", note=NOTE)
    issues(bench, *range(1000, 1100), *[1000] * 50)
    [first] = tick(bench)
    assert not tick(bench, NOW + 4 * MINUTE)
    [second] = tick(bench, NOW + 5 * MINUTE)
    notes = f"{first.note}\n{second.note}".splitlines()
    assert notes == [f"Issue #{number}" for number in range(1000, 1100)]
    assert sum(trigger.events for trigger in bench.workflows.triggers()) == 150


def test_what_is_past_a_limit_is_counted_as_dropped(bench, monkeypatch):
    monkeypatch.setattr(matching, "MAX_LOADED", 10)
    monkeypatch.setattr(queue, "MAX_WAITING", 4)
    bench.workflows.add("issue", scout="triage", note=NOTE)
    issues(bench, *range(25))
    assert len(tick(bench)[0].note.splitlines()) == 4
    assert [trigger.events for trigger in bench.health().dropped_triggers] == [15, 6]


def test_a_verdict_starts_a_scout_and_calls_a_webhook_and_the_cycle_stops(bench, monkeypatch):
    records = "run.record([{'verdict': 'bad'}, {'verdict': 'good'}], subject='chat-7')"
    schema = {"structured_output_schema": {"type": "object"}}
    make_scout(bench, "judge", records, **schema)
    make_scout(bench, "digger", records, **schema, **NEVER)
    bad = "properties.output_verdict = 'bad' and properties.skill_name = '{}'".format
    rule = {"event": RECORD_EVENT, "cooldown_minutes": 0, "note": "{event.properties.subject}"}
    with Receiver() as hook:
        bench = hook.connect(bench, monkeypatch)
        bench.workflows.add("dig", scout="digger", where=bad("judge"), **rule)
        bench.workflows.add("back", scout="judge", destination="hook", where=bad("digger"), **rule)
        runs = bench.tick()
    assert [(run.scout, run.note) for run in runs] == [
        ("judge", None),
        ("digger", "chat-7"),
        ("judge", "chat-7"),
    ]
    assert "cycle" in bench.workflows.triggers("dig")[0].reason
    [call] = hook.accepted
    assert call.json["data"]["event"]["properties"]["output_verdict"] == "bad"
    assert not bench.tick()


def test_a_faulty_condition_holds_its_place_and_stops_no_other_workflow(bench):
    bench.workflows.add("faulty", event="issue", scout="triage", where="number > 0")
    bench.workflows.add("issue", scout="triage")
    issues(bench, 1)
    assert [run.trigger_workflow_id for run in tick(bench)] == ["issue"]
    assert "The workflow faulty is stuck" in bench.health().problems[0]
    assert [t.status for t in bench.workflows.trigger("issue")] == ["pending", "dropped"]
    bench.workflows.configure("faulty", where="properties.number > 0")
    assert [run.trigger_workflow_id for run in tick(bench)] == ["faulty"]


def test_nothing_is_saved_up_for_a_paused_scout_or_workflow(bench):
    bench.workflows.add("issue", scout="triage")
    bench.workflows.trigger("issue")
    bench.scouts.configure("triage", enabled=False)
    assert not tick(bench)
    assert "is paused" in bench.workflows.trigger("issue")[0].reason
    bench.workflows.configure("issue", enabled=False)
    issues(bench, 1)
    set_clock(bench, NOW + HOUR)
    bench.scouts.configure("triage", enabled=True)
    bench.workflows.configure("issue", enabled=True)
    assert not tick(bench)


def test_a_bad_workflow_is_refused(bench):
    bench.workflows.add("taken", scout="triage")
    bench.workflows.add("taken", scout="triage")
    for complaint, rule in {
        "needs a scout": {},
        "Did you mean 'triage'": {"scout": "triag"},
        "nowhere": {"destination": "nowhere"},
        "not one SQL expression": {"scout": "triage", "where": "true) or (true"},
        "cannot be used": {"scout": "triage", "where": "exists(from read_csv('a.csv'))"},
        "cannot hold": {"scout": "triage", "note": "{title}"},
        "cooldown_minutes": {"scout": "triage", "cooldown_minutes": -1},
        "no such field": {"scout": "triage", "filter": "true"},
        "already a workflow": {"scout": "triage", "event": "other"},
    }.items():
        with pytest.raises(ScoutbenchError, match=complaint):
            bench.workflows.add("taken", **rule)
