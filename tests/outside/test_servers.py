"""Mounted MCP servers."""

import socket
import sys
import threading
from types import SimpleNamespace

import pytest
import uvicorn

from scoutbench.errors import InvalidError
from tests.agent.support import FINISH, data, play, results
from tests.helpers import DAY, NOW, make_scout
from tests.models import add_section, call
from tests.outside import tracker
from tests.receivers import Answer

TOKEN = "loopback-token"


@pytest.fixture(scope="module")
def hosted():
    closed = []
    app = tracker.tracker(closed).streamable_http_app()
    web = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as line:
        url = f"http://127.0.0.1:{line.getsockname()[1]}/mcp"
        thread = threading.Thread(target=web.run, args=([line],), daemon=True)
        thread.start()
        yield SimpleNamespace(url=url, closed=closed)
        web.should_exit = True
        thread.join()


@pytest.fixture
def mounted(errors, hosted):
    hosted.closed.clear()
    return mount(errors, url=hosted.url)


def mount(bench, **settings):
    bench = add_section(bench, "mcp_servers.tracker", **settings)
    bench.scouts.configure("errors", mcp_gateway_server_ids=["tracker"])
    return bench


def theirs(asked):
    return [name for name in asked.tools if name.startswith("tracker")]


def close(run):
    run.mcp_call("tracker", "issue.close", number=7)


def test_none_is_mounted_by_default_and_an_unknown_one_is_refused(errors, hosted):
    bench = add_section(errors, "mcp_servers.tracker", url=hosted.url)
    assert "does not mount tracker" in play(bench, work=close).summary
    with pytest.raises(InvalidError, match="Did you mean 'tracker'"):
        bench.scouts.configure("errors", mcp_gateway_server_ids=["traker"])


def test_without_a_grant_only_reading_tools_are_offered(mounted, server, hosted):
    reads = [call("tracker__count_issues", label="bug"), call("tracker__count_issues")]
    server.replies += [reads, FINISH]
    play(mounted)
    assert theirs(server.asked[0]) == ["tracker__count_issues", "tracker__whoami"]
    counted, failed = map(data, results(server))
    assert counted == {"bug": 37}
    assert "count_issues failed" in failed
    assert "lacks the scope mcp:tracker:issue.close" in play(mounted, work=close).summary
    assert not hosted.closed


def test_a_granted_write_is_on_record_even_if_the_run_then_fails(mounted, server, hosted):
    mounted.scouts.configure("errors", write_scopes=["mcp:tracker:issue.close"])
    server.replies += [lambda asked: call(theirs(asked)[-1], number=7)]
    run = play(mounted)
    assert (run.status, hosted.closed) == ("failed", [7])
    assert "Called tracker.issue.close" in run.summary
    [logged] = [entry for entry in mounted.activity.list() if entry.run_id == run.id]
    assert (logged.name, logged.after) == ("tracker.issue.close", {"number": 7})


def test_writing_tools_are_absent_from_dry_runs_and_backtests(mounted, server, hosted):
    granted = {"write_scopes": ["mcp:tracker:write"], "mcp_gateway_server_ids": ["tracker"]}
    mounted.scouts.configure("errors", **granted)
    server.replies += [FINISH]
    play(mounted, ticket={"dry_run": True})
    assert len(theirs(server.asked[0])) == 2
    make_scout(mounted, "closer", "run.mcp_call('tracker', 'issue.close', number=7)", **granted)
    [run] = mounted.backtest("closer", NOW - DAY, NOW, every="1d", workers=1).runs
    assert (run.status, hosted.closed) == ("blocked", [])
    assert "never does" in run.summary


def test_the_settings_overrule_what_a_server_says_of_its_tools(errors, hosted):
    bench = mount(errors, url=hosted.url, tools=["whoami", "issue.close"], read_tools=[])
    assert (
        play(bench, work=lambda run: run.close(f"{len(run.mcp_tools('tracker'))}")).summary == "0"
    )


def test_a_program_gets_only_its_own_secret_and_the_model_none(errors, server, monkeypatch):
    monkeypatch.setenv("TRACKER_TOKEN", TOKEN)
    monkeypatch.setenv("MODEL_KEY", "loopback-key")
    bench = mount(
        errors, command=[sys.executable, "-P", tracker.__file__], pass_env=["TRACKER_TOKEN"]
    )
    server.replies += [call("tracker__whoami"), FINISH]
    play(bench)
    assert data(results(server)[0]) == "[secret] None"


def test_a_server_that_refuses_its_token_fails_the_run_by_name(errors, site, monkeypatch):
    monkeypatch.setenv("TRACKER_TOKEN", TOKEN)
    site.pages["/"] = Answer(401, "No.")
    run = play(mount(errors, url=site.url, token_env="TRACKER_TOKEN"))
    assert site.calls[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert run.status == "failed"
    assert "The MCP server tracker did not answer" in run.error
