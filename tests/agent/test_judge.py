import pytest

from scoutbench.agent.judge import ModelJudge
from tests.agent.support import results
from tests.models import COST, call

CRITERION = {"id": "reach", "pass_condition": "It says who is affected."}
SOURCE = {"description": "Watches errors.", "instructions": "Watch."}
TELLING = {"summary": 'It hit "Safari"\nusers <today>.'}
VAGUE = {"summary": "Something broke."}


def says(verdict, *quotes):
    return call("answer", reason="Because.", quotes=list(quotes), verdict=verdict)


@pytest.fixture
def judge(bench, server):
    return ModelJudge(server.connect(bench).workspace)


def test_a_verdict_follows_its_reason_and_is_paid_for_once(judge, server):
    server.replies += [says("pass", '"Safari" users <today>'), says("fail", "Something broke")]
    first, again = (judge.grade(CRITERION, TELLING, SOURCE) for _ in range(2))
    assert (first["verdict"], first["cost_usd"]) == ("pass", pytest.approx(COST))
    assert again == first | {"cost_usd": 0}
    assert judge.grade(CRITERION, VAGUE, SOURCE)["verdict"] == "fail"
    [tool] = server.asked[0].body["tools"]
    assert list(tool["function"]["parameters"]["properties"]) == ["reason", "quotes", "verdict"]


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (says("pass", "It hit Chrome"), "does not occur"),
        (says("pass"), "needs a quote"),
        (says("superb", "It hit"), "is not one of"),
    ],
)
def test_a_bad_verdict_gets_one_retry_and_is_then_unknown_and_not_cached(judge, server, bad, told):
    server.replies += [bad, bad, bad, says("pass", "It hit")]
    assert judge.grade(CRITERION, TELLING, SOURCE)["verdict"] == "unknown"
    assert told in results(server)[0]
    assert judge.grade(CRITERION, TELLING, SOURCE)["verdict"] == "pass"


def test_a_preference_must_hold_in_both_orders(judge, server):
    def fair(asked):
        telling_first = asked.prompt.index("It hit") < asked.prompt.index("Something")
        return says("A" if telling_first else "B", "It hit")

    server.policy = fair
    assert judge.prefer(CRITERION, VAGUE, TELLING, SOURCE)["verdict"] == "second"
    server.policy = lambda _: says("A", "It hit")
    biased = judge.prefer(CRITERION | {"id": "other"}, VAGUE, TELLING, SOURCE)
    assert (biased["verdict"], biased["orders"]) == ("unknown", ["first", "second"])


def test_a_model_drafts_criteria_for_a_rubric(errors, server):
    words = dict.fromkeys(("title", "description", "pass_condition", "applicability"), "Reach")
    server.replies += [call("answer", criteria=[{"id": "reach", "scope": "reports", **words}])]
    assert errors.rubrics.adopt("errors", model=True).criterion("reach").grader == "model"
    assert "Watch `$exception` events." in server.asked[0].prompt
