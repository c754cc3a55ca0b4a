import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.domain.records import to_json
from scoutbench.mcp import replies
from scoutbench.mcp.scopes import BACKTEST, SCOPES, SCOUT, SKILL
from tests.helpers import HOUR, NOW, commit_run, events, finding, make_scout

REPORT = "run.report(key='k', title='It broke', summary='Badly.', evidence=[run.sql('select 1')])"


def test_a_report_is_followed_from_its_run_to_its_fix_and_every_write_is_logged(shop, connect):
    make_scout(shop, "mine", REPORT)
    call, earlier = connect(shop, *SCOPES), len(shop.activity.list())
    run = call("scout-run", name="mine")
    assert [r["id"] for r in call("scout-run-list", name="mine")["items"]] == [run["id"]]
    assert call("scout-run-get", id=run["id"])["queries"][0]["sql"] == "select 1"
    [report] = call("inbox-list")["reports"]
    assert call("inbox-get", id=report["id"])["evidence"][0]["query"] == "select 1"
    assert shop.inbox.list()[0].opened_at is None

    check = call("inbox-check-add", id=report["id"], claim="Gone", query="select 0", lte=1)
    call("inbox-assign", id=report["id"], reviewers=["bo"])
    assert call("inbox-act", id=report["id"], action="resolve")["status"] == "resolved"
    assert call("inbox-check-cancel", id=check["id"])["status"] == "cancelled"
    call("scout-memory-remember", key="noise:mine:k", content="Harmless.")
    assert len(call("scout-memory-search", words="harmless")["items"]) == 1
    call("scout-memory-forget", key="noise:mine:k")
    note = call("scout-note-add", text="Prices changed.", audience="mine")
    assert note in call("scout-note-list")["items"]
    call("scout-note-remove", id=note["id"])
    call("scout-remove", name="mine")

    logged = call("activity-list")["items"][:-earlier][::-1]
    kinds = "run check report report check memory memory note note config"
    assert [entry["kind"] for entry in logged] == kinds.split()
    assert {entry["actor"] for entry in logged} == {f"{shop.workspace.actor} (mcp:test-bot)"}


def test_a_trial_of_a_notebook_variant_is_run_read_and_applied(shop, connect):
    make_scout(shop, "mine", REPORT)
    call = connect(shop, *SCOPES)
    cells = call("scout-skill-get", name="mine")["cells"]
    cells[-1]["source"] = REPORT.replace("Badly.", "It gave 1 row.")
    trial = {"name": "mine", "variants": [{"label": "clear", "cells": cells}]}
    assert not call("scout-trial-start", **trial, estimate=True)["ready"]
    call("scout-rubric-adopt", name="mine")
    trial_id = call("scout-trial-start", **trial)["id"]
    assert call("scout-trial-list")["items"][0]["labels"] == ["baseline", "clear"]
    assert call("scout-trial-get", id=trial_id) == call("scout-trial-resume", id=trial_id)
    for label, verdict in (("baseline", "fail"), ("clear", "pass")):
        found = call("scout-trial-evidence", id=trial_id, label=label, criterion="clarity")
        assert found["verdicts"][0]["verdict"] == verdict
    assert "code:write" in connect(shop, SCOUT).refusal(
        "scout-trial-apply", id=trial_id, label="clear"
    )
    call("scout-trial-apply", id=trial_id, label="clear")
    assert "+run.report" in call("scout-version-list", name="mine", diff="1")["diff"]


def test_an_edit_of_an_old_version_is_refused_and_parameters_survive_one(bench, connect):
    make_scout(bench, "mine", parameters="bar = 1")
    bench.scouts.configure("mine", parameters={"bar": 2})
    call = connect(bench, SKILL)
    edit = {"name": "mine", "based_on": call("scout-skill-get", name="mine")["version"]}
    call("scout-skill-update", **edit, description="New.", files={"references/a.md": "Ünï"})
    assert "has changed since" in call.refusal("scout-skill-update", **edit, body="Late.")
    assert call("scout-skill-get", name="mine", file="references/a.md") == {"text": "Ünï"}
    assert call("scout-config-get", name="mine")["parameters"] == {"bar": 2}


def test_creating_a_scout_again_does_not_pause_it(bench, connect):
    call = connect(bench, SCOUT)
    call("scout-create", name="views", source="anomaly", settings={"enabled": True})
    assert call("scout-create", name="views", source="anomaly")["enabled"]
    assert [scout["name"] for scout in call("scout-config-list")["items"]] == ["views"]


def test_a_slow_call_becomes_a_job_that_can_be_waited_for_or_cancelled(shop, connect, tmp_path):
    gate = tmp_path / "gate"
    wait = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.01)"
    make_scout(shop, "slow", wait)
    call = connect(shop, BACKTEST, wait=0.2)

    def finish(answer, tool):
        while "job" in answer:
            answer = call(tool, job=answer["job"])
        return answer

    short = call("scout-backtest", name="slow", start="-2h", every="1h")
    long = call("scout-backtest", name="slow", start="-20d", every="1h")
    assert call("job-wait", job=short["job"])["status"] == "running"
    assert finish(long, "job-cancel")["figures"]["stopped"] == "interrupted"
    gate.touch()
    assert "2 runs" in finish(short, "job-wait")["scope"]
    assert "no job" in call.refusal("job-wait", job="nope")


def test_the_data_can_be_explored(shop, connect):
    call = connect(shop)
    assert "$pageview" in to_json(call("data-profile"))
    assert "Safari" in to_json(call("data-schema", name="$pageview"))
    assert call("data-coverage")["items"][0]["scouts"] == []
    counted = "select count(*) as n from events where timestamp >= $since"
    found = call("execute-sql", query=counted, params={"since": "2026-02-20"}, now="2026-02-21")
    assert found == {"columns": ["n"], "rows": [[24 * 40]], "more_rows": False}


def test_patterns_are_listed_and_lint_runs_a_notebook_only_with_the_scope(bench, connect):
    bench.load(events([NOW - HOUR]))
    bench.scouts.create("broken", source="anomaly", parameters={"measure": "sum(misspelt)"})
    reader = connect(bench)
    assert reader("scout-pattern-list")["items"][0]["name"] == "anomaly"
    assert "a SQL aggregate" in to_json(reader("scout-pattern-list", name="anomaly"))
    assert "misspelt" not in to_json(reader("scout-lint", name="broken"))
    assert "misspelt" in to_json(connect(bench, BACKTEST)("scout-lint"))


def test_a_session_is_one_observation_once_observing_is_switched_on(bench, connect):
    call = connect(bench)
    call("execute-sql", query="select 1")
    assert bench.distill.observations() == []
    with (bench.workspace.root / "scoutbench.toml").open("a") as settings:
        settings.write("[distill]\nobserve = true\n")
    call.refusal("execute-sql", query="select nothing")
    call("execute-sql", query="select 2")
    [seen] = bench.distill.observations()
    assert (seen.source, seen.agent) == ("mcp", "test-bot")


def test_results_are_capped_and_say_so(bench, connect):
    call = connect(bench)
    found = call("execute-sql", query="select * from range(1000000000)")
    assert (len(found["rows"]), found["more_rows"]) == (100, True)
    found = call("execute-sql", query="select repeat('x', 9000) from range(500)", limit=500)
    assert "cut" in found
    assert found["rows"][-1].endswith("more items]")
    assert len(to_json(found)) <= replies.MAX_REPLY
    commit_run(bench, finding(evidence=[{"text": "Rows.", "rows": [{"n": n} for n in range(90)]}]))
    assert call("inbox-get", id=bench.inbox.list()[0].id)["evidence"][0]["more_rows"] == 70


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("scout-config-lst", {}, "Did you mean 'scout-config-list'"),
        ("execute-sql", {"sql": "select 1"}, "query: Missing"),
        ("execute-sql", {"query": "select 1", "limit": -1}, "limit"),
        ("execute-sql", {"query": "x" * 1_000_001}, "Send less"),
        ("scout-config-get", {"name": "nope"}, "no scout named"),
    ],
)
def test_a_wrong_call_says_what_to_change(bench, connect, tool, arguments, words):
    assert words in connect(bench).refusal(tool, **arguments)


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=600),
    lambda inner: st.lists(inner, max_size=30) | st.dictionaries(st.text(max_size=40), inner),
)


@given(VALUES)
def test_any_result_fits_and_one_that_fits_already_is_whole(value):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replies, "MAX_REPLY", 200)
        shown = replies.reply({"value": value})
    assert len(to_json(shown)) <= 200
    assert shown == {"value": value} if len(to_json({"value": value})) <= 200 else "cut" in shown
