"""The real client, against servers that speak each provider's protocol."""

from threading import Event

import pytest

from scoutbench.agent.client import ModelError
from scoutbench.agent.meter import LimitError, Meter
from scoutbench.agent.model import Ending, Model, NoAnswerError
from scoutbench.agent.settings import ModelSettings
from scoutbench.agent.tool import Tool
from scoutbench.errors import InvalidError, RefusedError
from tests.agent.support import data, results
from tests.models import COST, INPUT_TOKENS, Say, call
from tests.receivers import Answer, throttle

protocols = pytest.mark.parametrize(
    "server", ["openai", "anthropic", "openai-responses"], indirect=True
)
KEY = "loopback-key-0123456789"


class Talk:
    def __init__(self, server, effort=None, budget_usd=None, **settings):
        settings = ModelSettings(**server.settings | settings)
        self.meter, self.doubled = Meter(settings, settings, budget_usd), []
        self._model = Model(self.meter, effort)

    def double(self, number: int) -> int:
        """Twice the number."""
        self.doubled.append(number)
        return number * 2

    def __call__(self):
        return self._model.converse("Be brief.", "Go.", Ending(text=str), [Tool.of(self.double)])


@protocols
def test_tools_are_called_and_usage_is_counted(server):
    server.replies += [[call("double", number=2), call("double", number=5)], "Done."]
    talk = Talk(server)
    assert talk() == "Done."
    asked = server.asked[0]
    assert (asked.system, asked.prompt, asked.tools) == ("Be brief.", "Go.", ["double"])
    assert list(map(data, results(server))) == [4, 10]
    usage = talk.meter.usage()
    assert (usage["requests"], usage["input_tokens"]) == (2, 2 * INPUT_TOKENS)
    assert usage["cost_usd"] == pytest.approx(2 * COST)


@protocols
def test_malformed_calls_go_back_to_the_model(server):
    broken = [("double", '{"number": '), ("double", {"number": "two"}), ("duoble", {})]
    server.replies += [Say(calls=broken), call("double", number=2), "Done."]
    talk = Talk(server)
    assert (talk(), talk.doubled) == ("Done.", [2])
    unparsed, mistyped, unknown, _ = results(server)
    assert "arguments" in unparsed
    assert "number: Input should be a valid integer" in mistyped
    assert "Did you mean 'double'?" in unknown


@protocols
def test_a_429_is_retried_until_the_retries_run_out(server):
    server.replies += [throttle(0.001), "Done.", throttle(0.001), throttle(0.001)]
    talk = Talk(server, retries=1)
    assert talk() == "Done."
    with pytest.raises(ModelError, match="429"):
        talk()
    assert (len(server.asked), talk.meter.requests) == (4, 1)


@protocols
def test_nothing_in_a_cut_off_reply_is_done(server):
    server.replies += [Say(calls=[("double", {"number": 1})], cut_off=True), "Done."]
    server.replies += [Say("All is w", cut_off=True)] * 2
    talk = Talk(server)
    assert (talk(), talk.doubled) == ("Done.", [])
    assert "cut off" in results(server)[0]
    with pytest.raises(LimitError, match="max_reply_tokens"):
        talk()


@protocols
def test_a_refused_key_is_masked_even_where_the_message_is_cut(server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    server.replies += [Answer(401, {"error": {"message": f"{KEY} " * 50}})]
    with pytest.raises(RefusedError, match="Check its name, key and credit") as refusal:
        Talk(server, api_key_env="MODEL_KEY")()
    assert KEY in str(server.asked[0].headers)
    assert "[secret]" in str(refusal.value)
    assert KEY[:4] not in str(refusal.value)


@protocols
def test_a_providers_own_key_is_not_sent_to_another_server(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    server.replies += ["Done."]
    Talk(server)()
    assert KEY not in str(server.asked[0].headers)


@pytest.mark.parametrize(
    ("server", "name", "field"),
    [
        ("openai", "openai:scripted", "reasoning_effort"),
        ("openai-responses", "openai-responses:gpt-5", "reasoning"),
        ("anthropic", "anthropic:claude-sonnet-4-6", "output_config"),
    ],
    indirect=["server"],
)
def test_the_reasoning_effort_reaches_the_server(server, name, field):
    server.replies += ["Done."]
    Talk(server, "low", name=name)()
    assert "low" in str(server.asked[0].body[field])


@pytest.mark.parametrize("body", ["<html>A proxy's page</html>", {"choices": []}])
def test_an_answer_that_is_not_the_protocol_is_an_error(server, body):
    server.replies += [Answer(200, body)]
    with pytest.raises(ModelError, match="did not answer"):
        Talk(server, retries=0)()


def test_a_server_that_counts_nothing_is_not_free(server):
    server.replies += [Say("Done.", counted=False)]
    talk = Talk(server)
    talk()
    assert talk.meter.cost_usd > 0


def test_empty_replies_are_no_answer(server):
    server.replies += ["", " "]
    with pytest.raises(NoAnswerError, match="empty"):
        Talk(server)()


@pytest.mark.parametrize(
    ("limit", "requests"),
    [({"max_requests": 2}, 2), ({"max_tokens": 3_500}, 3), ({"max_cost_usd": 0.007}, 3)],
)
def test_a_limit_stops_the_model_before_it_is_passed(server, limit, requests):
    server.policy = lambda _: call("double", number=1)
    talk = Talk(server, **limit)
    with pytest.raises(LimitError, match=next(iter(limit))):
        talk()
    assert len(server.asked) == requests


def test_the_time_limit_ends_a_request_that_hangs(server):
    released = Event()
    server.replies += [lambda _: released.wait(60) and "Late."]
    with pytest.raises(LimitError, match="time limit"):
        Talk(server, max_minutes=0.005)()
    released.set()


def test_a_budget_needs_a_price(server):
    unpriced = {"input_usd_per_million": None, "output_usd_per_million": None}
    assert Talk(server, **unpriced).meter.usage()["cost_usd"] is None
    assert (
        Talk(server, budget_usd=1, name="openai:gpt-5", **unpriced).meter.usage()["cost_usd"] == 0
    )
    with pytest.raises(RefusedError, match="input_usd_per_million"):
        Talk(server, budget_usd=1, **unpriced)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "gpt-5"}, "openai:NAME"),
        ({"base_url": "localhost:8000"}, "not an http"),
        ({"input_usd_per_million": 1}, "Give both"),
        ({"max_requests": 0}, "above 0"),
        ({"reasoning_effort": "hgih"}, "high"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InvalidError, match=message):
        ModelSettings(**settings)
