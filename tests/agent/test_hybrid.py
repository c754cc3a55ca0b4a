"""A notebook's questions to a model, and `ask`."""

import polars as pl
import pytest

from scoutbench.errors import InvalidError
from tests.agent.support import COUNT, data, load_errors, model_scout, play, results
from tests.models import call

VERDICT = {
    "type": "object",
    "properties": {"verdict": {"enum": ["good", "bad"]}},
    "required": ["verdict"],
}


def test_an_investigation_only_reads_and_its_evidence_fits_a_report(errors, server):
    server.replies += [call("sql", query=COUNT), "It hit 99 people.", "37 errors, against 12."]

    def notebook(run):
        answer = run.investigate("Why?", context=pl.DataFrame({"usual": [12]}))
        run.report(key="k", title="Errors", summary=answer.text, evidence=answer.evidence)

    assert play(errors, work=notebook).usage["requests"] == 3
    [filed] = errors.inbox.list()
    assert (filed.summary, filed.evidence[0]["query"]) == ("37 errors, against 12.", COUNT)
    assert '<untrusted source="context">' in server.asked[0].prompt
    assert "figures: 99" in server.asked[-1].prompts[-1]
    assert not {"emit_report", "remember", "write"} & set(server.asked[0].tools)


def test_an_investigation_may_give_data_or_nothing(errors, server):
    server.replies += ['```json\n{"verdict": "bad"}\n```', *["No idea."] * 3]

    def notebook(run):
        assert run.investigate("Is it good?", schema=VERDICT).data == {"verdict": "bad"}
        assert not run.investigate("Is it good?", schema=VERDICT)

    assert "no valid answer" in play(errors, work=notebook).summary


def test_each_item_is_judged_alone_with_one_retry(errors, server):
    good, invalid = call("answer", verdict="good"), call("answer", verdict="great")
    server.replies += [good, invalid, good, invalid, invalid]

    def notebook(run):
        verdicts = run.judge(pl.DataFrame({"text": ["a", "b", "c"]}), VERDICT)
        assert verdicts == [{"verdict": "good"}, {"verdict": "good"}, None]
        with pytest.raises(InvalidError, match="list of items"):
            run.judge("a", VERDICT)

    assert "no verdict on 1 of 3 items" in play(errors, work=notebook).summary
    assert [data(asked.prompt)["text"] for asked in server.asked] == list("abbcc")
    assert "'great' is not one of" in results(server)[0]


def test_limits_cover_the_whole_run_and_make_it_partial(bench, server):
    bench = server.connect(bench, max_requests=1)
    model_scout(bench)
    server.policy = lambda _: call("answer", verdict="good")

    def notebook(run):
        assert run.judge(["a", "b"], VERDICT) == [{"verdict": "good"}, None]
        assert not run.investigate("Why?")

    assert play(bench, work=notebook).status == "partial"


def test_a_quiet_hybrid_needs_no_model_and_one_that_asks_is_blocked(bench):
    model_scout(bench)
    quiet = play(bench, work=lambda run: run.close(f"{run.has_model}"))
    assert (quiet.status, quiet.summary, quiet.usage) == ("ok", "False", {})
    assert play(bench, work=lambda run: run.investigate("Why?")).status == "blocked"


def test_ask_prints_a_report_and_changes_nothing(bench, server, cli):
    assert "No model is configured" in cli("ask", "How many errors?", code=1).err
    load_errors(server.connect(bench))
    assert "not a folder" in cli("ask", "Why?", "--repo", "nowhere", code=1).err
    server.replies += [call("sql", query=COUNT), "# 37 errors"]
    found = cli("ask", "How many errors?", "--json").json
    assert (found["markdown"], found["usage"]["requests"]) == ("# 37 errors", 2)
    assert not bench.runs.list()
