import pytest

from tests.helpers import commit_run, make_scout
from tests.receivers import Receiver, SlackServer


@pytest.fixture
def slack():
    with SlackServer() as server:
        yield server


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def connect(bench, monkeypatch):
    """A workbench in which the scout `s` delivers to a server, and has made these findings."""

    def connected(server, *findings, **settings):
        ready = server.connect(bench, monkeypatch, "there", **settings)
        make_scout(ready, "s", output_destinations="there")
        commit_run(ready, *findings, scout=ready.scouts.get("s").name)
        return ready

    return connected
