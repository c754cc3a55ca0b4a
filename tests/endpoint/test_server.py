import json
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from standardwebhooks import Webhook

from scoutbench.endpoint import listening
from scoutbench.errors import ScoutbenchError
from tests.helpers import make_scout
from tests.receivers import SECRET
from tests.schedule.support import tick, with_settings

ON = '[endpoint]\nenabled = true\nport = 0\nsecret_env = "TRIGGER_SECRET"\nmax_bytes = 500'
BODY = json.dumps({"event": "issue", "properties": {"number": 7}})


@pytest.fixture
def post(bench, monkeypatch):
    monkeypatch.setenv("TRIGGER_SECRET", SECRET)
    make_scout(bench, "s", run_cron_schedule="0 0 1 1 *")
    bench.workflows.add("issue", scout="s", note="#{event.properties.number}")
    with listening(with_settings(bench, ON)) as address:
        url = urlsplit(address)
        assert url.hostname == "127.0.0.1"

        def send(body=BODY, *, key="msg_1", age=0, signed=None, path=url.path, **changes):
            at = datetime.now(UTC) - timedelta(minutes=age)
            headers = {
                "webhook-id": key,
                "webhook-timestamp": str(int(at.timestamp())),
                "webhook-signature": Webhook(SECRET).sign(key, at, signed or body),
            } | {f"webhook-{name}": value for name, value in changes.items()}
            connection = HTTPConnection(url.hostname, url.port, timeout=120)
            connection.request("POST", path, body, headers)
            with connection.getresponse() as response:
                assert json.load(response)
                return response.status

        yield send


def test_a_signed_request_starts_one_run_however_often_it_is_sent(bench, post):
    assert [post(), post()] == [202, 200]
    assert post(json.dumps({"type": "issue", "data": {"number": 8}}), key="msg_2") == 202
    assert [run.note for run in tick(bench)] == ["#7\n#8"]
    assert post() == 200
    assert [(t.source, t.events) for t in bench.workflows.triggers()] == [("http", 1)] * 2


def test_a_bad_request_triggers_nothing(bench, post):
    assert post(signature="") == post(signature="v1,é") == post(signed="{}") == 401
    assert post(age=6) == post(age=-6) == post(id="msg_2") == post(timestamp="nan") == 401
    assert post(BODY + " " * 500) == 413
    assert post("{") == post("[]") == post('{"event": "issue", "properties": [1]}') == 400
    assert post('{"event": "other"}') == post(path="/") == 404
    assert not bench.workflows.triggers()


def test_it_is_off_by_default_and_needs_a_real_secret(bench, monkeypatch):
    with listening(bench) as address:
        assert address is None
    bench = with_settings(bench, ON)
    for value, complaint in (("", "is not set"), ("password", "24 random bytes")):
        monkeypatch.setenv("TRIGGER_SECRET", value)
        with pytest.raises(ScoutbenchError, match=complaint), listening(bench):
            pass
