import sys
from contextlib import ExitStack, contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types

import scoutbench as sb
from scoutbench.mcp.desk import Desk
from scoutbench.mcp.scopes import SCOPES
from scoutbench.mcp.server import make_server
from tests.helpers import DAY, HOUR, NOW, events


class Assistant:
    """The official client, called without `await`."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def connected(server, **options):
    client = Client(
        server, client_info=types.Implementation(name="Test Bot", version="1"), **options
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


@pytest.fixture
def shop(tmp_path):
    """Three steady weeks of page views, but for none on the morning of 1 March."""
    bench = sb.init(tmp_path / "shop", fleet=False, now=NOW)
    times = [NOW - HOUR * (n + 1) / 40 for n in range(21 * 24 * 40)]
    times = [t for t in times if not NOW - DAY - 6 * HOUR <= t < NOW - DAY - 3 * HOUR]
    browsers = [f'{{"$browser": "{("Chrome", "Safari")[n % 2]}"}}' for n in range(len(times))]
    bench.load(events(times, properties=browsers))
    return bench


@pytest.fixture
def connect():
    """A client of a server in this process, with these scopes or with `all_but` one."""
    with ExitStack() as stack:

        def start(bench, *scopes, all_but=None, wait=600):
            desk = Desk(bench.workspace, set(SCOPES) - {all_but} if all_but else scopes)
            stack.callback(desk.jobs.close)
            return stack.enter_context(connected(make_server(desk, wait)))

        yield start


@pytest.fixture
def stdio():
    """A client of the real command."""
    with ExitStack() as stack:

        def start(config, **options):
            arguments = list(config["args"])
            arguments.insert(arguments.index("mcp"), f"--now={NOW.isoformat()}")
            assert config["command"] == sys.executable
            server = StdioServerParameters(
                command=sys.executable, args=arguments, env={"USER": "ann"}
            )
            return stack.enter_context(connected(server, **options))

        yield start
