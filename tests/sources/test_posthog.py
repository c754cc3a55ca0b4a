import json
import threading
import uuid
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import duckdb
import pytest

from tests.helpers import DAY, HOUR, NOW, set_clock

TODAY = datetime.now(UTC)


class QueryApi(BaseHTTPRequestHandler):
    """PostHog's query endpoint, answered from a DuckDB table."""

    def do_POST(self):
        server = self.server
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
        server.asked += 1
        if self.headers["Authorization"] != "Bearer phx_secret":
            return self.answer(401, {"detail": "Invalid key."})
        if server.asked == server.throttled_at:
            return self.answer(429, {"detail": "Throttled."})
        assert (self.path, query["kind"]) == ("/api/projects/7/query/", "HogQLQuery")
        assert "offset" not in query["query"].lower()
        return self.answer(200, {"results": server.events.execute(query["query"]).fetchall()})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Retry-After", "3600")
        self.end_headers()
        self.wfile.write(json.dumps(body, default=lambda time: time.isoformat()).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def posthog(monkeypatch):
    monkeypatch.setenv("POSTHOG_KEY", "phx_secret")
    with HTTPServer(("127.0.0.1", 0), QueryApi) as server, duckdb.connect() as server.events:
        server.asked, server.throttled_at = 0, None
        server.events.execute(
            "create table events (uuid text, timestamp timestamptz, event text, distinct_id text, "
            "properties text, created_at timestamptz, person_id text); "
            "create macro toString(x) as x::text; "
            "create macro toDateTime64(x, digits, zone) as timezone(zone, x::timestamp)"
        ).fetchall()
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def bench(configure, posthog):
    return configure(f"""
        [sources.posthog]
        kind = "posthog"
        url = "http://127.0.0.1:{posthog.server_port}"
        project = 7
        key_env = "POSTHOG_KEY"
        page_rows = 2
    """)


def capture(posthog, count, time, received=None):
    for _ in range(count):
        posthog.events.execute(
            """insert into events values (?, ?, 'buy', 'u', '{"n": 1}', ?, 'p')""",
            [str(uuid.uuid4()), time, received or time],
        ).fetchall()


def total(bench):
    return bench.sql("select sum(properties.n) from events", now=TODAY + DAY).item()


def test_pages_lose_no_event_of_one_instant_and_later_pulls_take_only_late_ones(bench, posthog):
    capture(posthog, 5, TODAY - DAY)
    assert bench.sources.sync()[0].added == 5
    capture(posthog, 1, TODAY - 2 * DAY, received=datetime.now(UTC))
    [second] = bench.sources.sync()
    assert (second.added, second.skipped, total(bench)) == (1, 0, 6)


def test_a_rate_limit_is_waited_out_and_the_pull_goes_on_where_it_stopped(bench, posthog):
    capture(posthog, 3, TODAY - DAY)
    posthog.throttled_at = 2
    [first] = bench.sources.sync_due()
    assert (first.added, "rate limit" in first.error) == (2, True)
    set_clock(bench, NOW + HOUR / 2)
    assert bench.sources.sync_due() == []
    set_clock(bench, NOW + HOUR)
    [second] = bench.sources.sync_due()
    assert (second.added, second.skipped, second.error) == (1, 0, None)


def test_a_refused_key_is_named_by_its_variable(bench, monkeypatch):
    monkeypatch.setenv("POSTHOG_KEY", "phx_wrong")
    assert "refused the key in POSTHOG_KEY" in bench.sources.sync()[0].error
