import json
import threading

import pytest
from standardwebhooks import Webhook

from scoutbench.delivery.destinations import check_destinations
from scoutbench.errors import InvalidError
from scoutbench.ledger.outbox import enqueue
from scoutbench.settings import Settings
from tests.helpers import DAY, NOW, finding, make_scout, set_clock
from tests.receivers import SECRET, Answer, Receiver, add_destination

SLACK = {"type": "slack", "token_env": "T"}
HOOK = {"type": "webhook", "secret_env": "S"}


@pytest.mark.parametrize(
    ("section", "overrides", "complaint"),
    [
        ({}, {}, "one of slack, webhook, apprise"),
        (SLACK, {}, "needs a channel or users"),
        (SLACK | {"chanel": "#a"}, {}, "Did you mean 'channel'"),
        (SLACK | {"channel": "#a", "users": ["U1"]}, {}, "not both"),
        (SLACK, {"users": [f"U{n}" for n in range(6)]}, "the limit is 5"),
        (SLACK, {"users": ["@ana"]}, "not a Slack member id"),
        (SLACK | {"channel": "#a"}, {"api_url": "x"}, "cannot override 'api_url'"),
        (SLACK | {"token_env": "xoxb-hunter2"}, {}, "not the secret"),
        (HOOK, {}, "either url or url_env"),
        (HOOK | {"url": "http://x.example/hunter2"}, {}, "unencrypted"),
        (HOOK | {"url": "ftp://x.example/hunter2"}, {}, "not an https"),
        (HOOK | {"url": "https://a:hunter2@x.example"}, {}, "user or password"),
    ],
)
def test_a_mistake_is_named_without_quoting_a_secret(section, overrides, complaint):
    with pytest.raises(InvalidError, match=complaint) as error:
        check_destinations(Settings(None, {"destinations": {"d": section}}), {"d": overrides})
    assert "hunter2" not in str(error.value)


def test_a_scout_can_name_only_a_destination_that_exists(bench, slack, monkeypatch):
    bench = slack.connect(bench, monkeypatch)
    with pytest.raises(InvalidError, match="Did you mean 'slack'"):
        make_scout(bench, "s", output_destinations="slak")


def test_the_test_command_sends_at_once_and_reports_refusals(bench, slack, monkeypatch, cli):
    add_destination(slack.connect(bench, monkeypatch), "broken", type="pager")
    cli("destination", "test", "slack", 'users=["U7"]')
    assert [post["channel"] for post in slack.posts] == ["U7"]
    monkeypatch.setenv("SLACK_TOKEN", "xoxb-old")
    assert "invalid_auth. Renew the token." in cli("destination", "test", "slack", code=1).err
    good, bad = cli("destination", "list", "--json").json
    assert (good["target"], good["error"], "pager" in bad["error"]) == ("#a", None, True)


def test_a_webhook_verifies_with_the_reference_verifier(connect, receiver, cli, monkeypatch):
    evidence = [{"text": "Ünusual.", "rows": [{"n": 1}]}]
    bench = connect(receiver, finding(evidence=evidence, charts=[{"mark": "bar"}]))
    secret = cli("destination", "secret").out.strip()
    monkeypatch.setenv("HOOK_SECRET", secret)
    bench.outbox.flush()
    [call] = receiver.accepted
    event = Webhook(secret).verify(call.body, call.headers)
    assert (event["type"], event["timestamp"]) == ("report.filed", NOW.isoformat())
    assert event["data"]["evidence"] == [{"text": "Ünusual."}]
    assert "charts" not in event["data"]


def test_a_workflows_event_reaches_a_webhook_whole(connect, receiver):
    bench = connect(receiver)
    with bench.workspace.store.transaction() as db:
        enqueue(db, {"there": {}}, "event", {"event": {"verdict": "<bad>"}}, NOW)
    bench.outbox.flush()
    event = Webhook(SECRET).verify(receiver.calls[0].body, receiver.calls[0].headers)
    assert (event["type"], event["data"]) == ("workflow.matched", {"event": {"verdict": "<bad>"}})


def test_a_redirect_is_a_failure_and_a_secret_address_is_not_stored(connect, receiver, monkeypatch):
    monkeypatch.setenv("HOOK_URL", f"{receiver.url}/hunter2")
    bench = connect(receiver, finding(), url=None, url_env="HOOK_URL")
    with Receiver() as elsewhere:
        receiver.script.append(Answer(307, "hunter2", {"Location": elsewhere.url}))
        [message] = bench.outbox.flush()
    assert not elsewhere.calls
    assert "Redirects are not followed" in message.error
    assert "hunter2" not in repr(bench.outbox.list()) + repr(bench.outbox.destinations())


def test_a_silent_receiver_is_given_up_on_for_now(connect, receiver, monkeypatch):
    monkeypatch.setattr("scoutbench.delivery.http.TIMEOUT_SECONDS", 0.05)
    bench, done = connect(receiver, finding()), threading.Event()
    receiver.fault = lambda _: done.wait(60) and Answer()
    [message] = bench.outbox.flush()
    done.set()
    assert (message.status, message.error) == ("pending", "No answer within 0.05 seconds.")


def test_apprise_sends_plain_text_to_each_address_once(connect, receiver, monkeypatch):
    pytest.importorskip("apprise")
    base = f"json://127.0.0.1:{receiver.port}"
    monkeypatch.setenv("ALERTS", f"{base}/one {base}/hunter2")
    report = finding(summary="**Broken** for @everyone", priority="P1")
    bench = connect(receiver, report, type="apprise", url_env="ALERTS", url=None, secret_env=None)
    receiver.script.extend([None, Answer(500)])
    assert bench.outbox.flush()[0].error == "Address 2 (JSON) did not take it."
    set_clock(bench, NOW + DAY)
    assert bench.outbox.flush()[0].status == "sent"
    assert [call.path for call in receiver.accepted] == ["/one", "/hunter2"]
    body = json.loads(receiver.accepted[0].body)
    assert (body["title"], body["type"]) == ("Problem k", "failure")
    assert "Broken for @\u2060everyone" in body["message"]
