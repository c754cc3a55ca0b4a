import subprocess
import sys

import pytest

from scoutbench.agent.research import research
from scoutbench.distill import observe
from scoutbench.errors import QueryError, ScoutbenchError
from scoutbench.skills import Skill
from tests.distill.support import ALL, step, stored_text, switched
from tests.helpers import DAY, HOUR, NOW, events, make_scout
from tests.models import ModelServer, call

MANIFEST = "---\nname: x\ndescription: Looks.\nallowed-tools: emit_report\n---\nLook.\n"


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def agent(bench, server):
    bench = switched(server.connect(bench), *ALL)
    bench.load(events(NOW - HOUR * n for n in range(1, 50)))
    bench.scouts.create("looker", source=Skill.of("x", {"SKILL.md": MANIFEST}))
    return bench


def test_workbench_queries_are_observed_with_their_errors(bench, cli):
    bench = switched(bench, "observe")
    assert bench.sql("select count(*) from runs").item() == 0
    bench.explore.run("select id from reports")
    cli("sql", "select id from notes")
    with pytest.raises(QueryError):
        bench.sql("select nothing from runs")
    failed, *fine = bench.distill.observations(source="workbench")
    assert failed.reasons == ["data_query_tool", "unmatched_field", "query_error"]
    assert [len(seen.templates) for seen in (failed, *fine)] == [0, 1, 1, 1]
    assert not bench.distill.candidates()


def test_a_live_agent_run_is_observed_and_its_reports_rating_is_feedback(agent, server):
    report = {"key": "k", "title": "A gap", "summary": "It is there.", "evidence": ["Seen."]}
    server.replies += [call("inbox"), call("emit_report", **report), call("finish", summary="One.")]
    run = agent.scouts.run("looker")
    [seen] = agent.distill.observations()
    assert (seen.source, seen.ref, seen.agent) == ("agent", run.id, "looker")
    assert (seen.tools, seen.decision) == (["inbox", "emit_report", "finish"], "observe")
    agent.inbox.rate(agent.inbox.list()[0].id, "useful")
    assert agent.distill.observations()[0].decision == "allow"
    agent.inbox.dismiss(agent.inbox.list()[0].id, "Noise after all.")
    assert agent.distill.observations()[0].reasons == ["user_correction"]


def test_an_agents_sql_feeds_recipes_but_rehearsals_are_never_observed(agent, server):
    query = call("sql", query="select count(*) from events where event = 'x'")
    server.replies += [query, call("finish", summary="Quiet.")] * 3
    make_scout(agent, "plain", f"sb.open({str(agent.workspace.root)!r}).sql('from runs')")
    assert agent.scouts.run("plain").status == "ok"
    assert agent.scouts.run("looker", dry_run=True).status == "ok"
    replayed = agent.backtest("looker", NOW - DAY, NOW, every="1d", budget_usd=1)
    assert [run.status for run in replayed.runs] == ["ok"]
    assert not agent.distill.observations()
    agent.tick()
    [seen] = agent.distill.observations()
    assert seen.templates == ["select count(*) from events where event = $event"]


def test_a_failure_to_observe_leaves_the_work_alone(bench, monkeypatch, caplog):
    assert switched(bench, "obsrve").sql("select 7").item() == 7
    assert "Did you mean 'observe'" in caplog.text
    bench = switched(bench, "observe")

    def full():
        raise ScoutbenchError("The disk is full.")

    monkeypatch.setattr(bench.workspace.store, "transaction", full)
    assert bench.sql("select 7").item() == 7
    observe(bench.workspace, "mcp", {"steps": [step("")]})
    assert "The disk is full" in caplog.text
    assert not bench.distill.observations()


def test_while_off_no_trace_is_built_and_no_policy_is_loaded(bench):
    program = (
        "import sys, scoutbench as sb; from scoutbench.distill import observe\n"
        "bench = sb.open(sys.argv[1]); bench.sql('select 1')\n"
        "observe(bench.workspace, 'mcp', lambda: sys.exit('built'))\n"
        "assert 'scoutbench.distill.policy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, bench.workspace.root], check=True)
    assert not bench.distill.observations()


def test_a_question_put_to_the_model_is_observed_without_its_words(agent, server):
    server.replies += [call("inbox"), "It is probably nothing."]
    research(agent.workspace, "Is Zebulon worried?")
    [seen] = agent.distill.observations(source="agent")
    assert seen.reasons == ["hedged_answer"]
    assert "Zebulon" not in stored_text(agent)
