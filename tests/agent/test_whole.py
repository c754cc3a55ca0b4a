"""Through papermill: on a schedule, in a backtest and in a trial."""

from pathlib import Path

import pytest

from scoutbench.domain.records import plain
from scoutbench.errors import RefusedError
from tests.agent.support import COUNT, FINISH, data, load_errors, manifest, model_scout, report
from tests.helpers import DAY, HOUR, NOW, make_scout
from tests.models import COST, call
from tests.receivers import Answer

KEY = "loopback-key-0123456789"
RANGE = {"start": NOW - 2 * HOUR, "end": NOW + HOUR, "every": "1h", "workers": 1}


def scripted(asked):
    """Counts, and reports any errors. It gives a next step only if its body says to."""
    if "answer" in asked.tools:
        advised = "Roll back" in asked.prompt
        quote, verdict = ("Roll back", "pass") if advised else ("Checkout is failing", "fail")
        return call("answer", reason="Read it.", quotes=[quote], verdict=verdict)
    if not asked.results:
        return call("sql", query=COUNT)
    [[count]] = data(asked.results[0])["rows"]
    advice = "Roll back." if "Say what to do" in asked.system else None
    return [*[report(title=f"{count} exceptions", next_step=advice)] * bool(count), FINISH]


def test_a_skill_alone_runs_on_schedule_and_files_one_report(bench, server, cli):
    load_errors(server.connect(bench))
    server.policy = scripted
    (folder := bench.workspace.skills / "signals-scout-errors").mkdir()
    (folder / "SKILL.md").write_text(manifest(folder.name))

    cli("tick")
    dry = cli("run", "errors", "--dry-run", "--json").json
    [second] = cli("tick", "--json", now=(NOW + 2 * DAY).isoformat()).json

    assert (second["status"], second["triggered_by"]) == ("ok", "schedule")
    assert [run["findings"][0]["state"] for run in (dry, second)] == ["covered", "covered"]
    assert [filed["title"] for filed in cli("inbox", "--json").json] == ["37 exceptions"]
    assert "# Your open problems" in server.asked[-1].system
    assert "requests 2, tokens 2,200, $0.0040" in cli("show", second["id"]).out
    transcript = Path(second["notebook"]).read_text()
    for said in ("Watch `$exception` events.", "Call sql", COUNT, "Call emit_report"):
        assert said in transcript
    assert "&lt;b&gt;marks" in transcript


def test_with_no_model_it_is_blocked_and_other_scouts_run(bench):
    model_scout(bench)
    make_scout(bench, "plain", "pass")
    bench.tick()
    runs = {run.scout: run for run in bench.runs.list()}
    assert (runs["errors"].status, runs["plain"].status) == ("blocked", "ok")
    assert "set name under [model]" in runs["errors"].summary


def test_a_key_reaches_no_file_even_if_the_server_repeats_it(bench, server, cli, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    bench = load_errors(server.connect(bench, api_key_env="MODEL_KEY"))
    model_scout(bench)
    leaks = [report(summary=KEY), call("remember", key="pattern:a:b", content=KEY)]
    server.replies += [
        call("sql", query=f"{COUNT} -- {KEY}"),
        [*leaks, call("finish", summary=KEY)],
    ]
    server.replies += [Answer(401, {"error": {"message": f"Wrong key: {KEY}"}})]

    printed = cli("run", "errors", "--json").out + cli("run", "errors", "--json", code=1).out

    assert server.asked[0].headers["authorization"] == f"Bearer {KEY}"
    assert bench.memory.recall("pattern:a:b") == "[secret]"
    state = bench.workspace.store.dump("runs", "reports", "query_logs", "timeline", "activity")
    assert KEY not in printed + str([table.to_pylist() for table in state.values()])
    files = [path for path in bench.workspace.root.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]


def test_a_backtest_states_its_cost_and_needs_a_budget(errors, server, cli):
    server.policy = scripted
    span = "--from", NOW - 2 * HOUR, "--to", NOW + HOUR, "--every", "1h", "--workers", 1
    refusal = cli("backtest", "errors", *span, code=1).err
    assert "--budget-usd" in refusal
    assert "The likely cost of 3 slots is $0.36." in refusal
    assert not server.asked

    done = cli("backtest", "errors", *span, "--budget-usd", 1, "--json")
    assert "likely cost" in done.err
    assert [run["status"] for run in done.json["runs"]] == ["ok"] * 3
    assert (len(done.json["reports"]), done.json["cost_usd"]) == (1, pytest.approx(6 * COST))
    assert not errors.inbox.list()


def test_a_run_that_the_budget_cuts_short_stops_the_backtest_and_is_made_again(errors, server):
    server.policy = lambda _: call("sql", query=COUNT)
    short = errors.backtest("errors", budget_usd=0.01, **RANGE)
    assert (short.stopped, [run.status for run in short.runs]) == ("budget", ["partial"])
    assert 0 < short.cost_usd <= 0.01

    server.policy = lambda _: FINISH
    resumed = errors.backtest("errors", budget_usd=1, saved=short.outcomes, **RANGE)
    assert (resumed.stopped, {run.status for run in resumed.runs}) == (None, {"ok"})


def test_a_hybrid_asks_in_a_backtest_only_with_a_budget(errors, server):
    make_scout(errors, "hybrid", "run.investigate('Why?')")
    [run] = errors.backtest("hybrid", **RANGE | {"start": NOW}).runs
    assert (run.status, server.asked) == ("blocked", [])
    assert "--budget-usd" in run.summary
    server.replies += ["No reason."]
    [run] = errors.backtest("hybrid", budget_usd=1, **RANGE | {"start": NOW}).runs
    assert "No reason." in Path(run.notebook).read_text()


def test_two_bodies_are_compared_in_a_trial_by_a_blind_judge(errors, server):
    server.policy = scripted
    errors.rubrics.adopt("errors")
    advice = {"title": "Advice", "pass_condition": "It gives a next step.", "grader": "model"}
    errors.rubrics.set("errors", "advice", **advice)
    variants = [{"label": "bossy", "skill_body": "Watch errors. Say what to do."}]
    terms = {"repeats": 2, "workers": 1}
    assert errors.trials.setup("errors", variants, repeats=2).cost_usd > 0
    with pytest.raises(RefusedError, match="--budget-usd"):
        errors.trials.run("errors", variants, **terms)

    trial = errors.trials.run("errors", variants, budget_usd=1, **terms)

    baseline, bossy = plain(trial.variants)
    assert (baseline["criteria"]["advice"]["fail"], bossy["criteria"]["advice"]["pass"]) == (2, 2)
    assert bossy["score"] > baseline["score"]
    assert trial.cost_usd == pytest.approx(len(server.asked) * COST)
    judged = [str(asked.body) for asked in server.asked if "answer" in asked.tools]
    assert judged
    assert not [body for body in judged if "bossy" in body or "baseline" in body]
    for item in trial.queue(trial.plan.rubric.criterion("advice")):
        errors.trials.score(trial.id, item, "advice", "pass")
    assert "agree on 50% of 2 cases" in errors.trials.get(trial.id)._repr_html_()
