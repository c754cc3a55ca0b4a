"""What a run reads outside the workspace, and its writes to other systems."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoutbench.domain.records import Listing, plain
from scoutbench.errors import NotFoundError, RefusedError, suggest
from scoutbench.running.base import RunBase

if TYPE_CHECKING:
    from scoutbench.outside.audit import Audit
    from scoutbench.outside.fetch import Page
    from scoutbench.outside.network import Network
    from scoutbench.outside.repository import Repository
    from scoutbench.outside.servers import Connection, RemoteTool

MAX_FETCHES = 200
MAX_OUTSIDE_WRITES = 25
OUTSIDE_WRITE = "outside_write"
"""The question by which a run has its supervisor log a write before making it."""


class Reaching(RunBase):
    _fetches = _audits = _outside_writes = 0

    def fetch(self, url: str, *, headers: Mapping[str, str] | None = None) -> "Page":
        """GET a URL that `network_access` allows. Any HTTP status is a page: look at `ok`."""
        return self._fetch(url, self.request.config.network_access, headers)

    def audit(self, url: str) -> "Audit":
        """Lighthouse's lab measures of an allow-listed page, five a run."""
        from scoutbench.outside import audit
        from scoutbench.outside.network import Target

        if not audit.available():
            self._refuse("A page audit needs Lighthouse on the PATH: npm install -g lighthouse")
        if self._audits >= audit.MAX_AUDITS:
            self._refuse(f"A run may audit {audit.MAX_AUDITS} pages, and this one has none left.")
        # The browser would follow any redirect, so it is given the end of a checked chain.
        page = self._fetch(url, "trusted", None)
        self._audits += 1
        result = audit.audit(page.url)
        self.network.admit(Target.of(result.url), "trusted")
        return result

    def repository(self, name: str | None = None) -> "Repository":
        """One of the config's `repositories`, by its whole name or last part; or the only one."""
        from scoutbench.outside.clones import clone, locate
        from scoutbench.outside.repository import Repository

        listed, root = self.request.config.repositories, self.request.world.root
        short = [r for r in listed if name in (None, Path(r).name.removesuffix(".git"))]
        if name not in listed and len(short) != 1:
            self._refuse(
                f"Name one of the repositories of {self.scout}: {', '.join(listed)}."
                if listed
                else f"{self.scout} has no repositories. Set them with `scoutbench config`."
            )
        full = name if name in listed else short[0]
        if full not in self._repositories:
            # A backtest's many slots all read one state of it.
            refresh = not self.request.world.private
            folder = clone(locate(full, root, self.network), self.clones, refresh=refresh)
            self._repositories[full] = Repository(full, folder, self.zone, root)
        self.unrewindable.add(f"repository {full}")
        return self._repositories[full]

    def mcp_tools(self, server: str) -> "Listing[RemoteTool]":
        """The tools of a mounted server that this run may call."""
        tools = self._connection(server).tools
        return Listing(tool for tool in tools if not self._withheld(server, tool))

    def mcp_call(self, server: str, tool: str, /, **arguments: Any) -> Any:
        """Call a mounted server's tool. A writing tool needs a grant, and is logged first."""
        connection = self._connection(server)
        known = {remote.name: remote for remote in connection.tools}
        if tool not in known:
            raise NotFoundError(f"{server} has no tool {tool!r}.{suggest(tool, known)}")
        if why := self._withheld(server, known[tool]):
            self._refuse(why)
        if known[tool].writes:
            if self._outside_writes >= MAX_OUTSIDE_WRITES:
                self._refuse(f"A run may make {MAX_OUTSIDE_WRITES} writes to other systems.")
            self._lookup(OUTSIDE_WRITE, f"{server}.{tool}", plain(arguments))
            self._outside_writes += 1
            self.remarks.append(f"Called {server}.{tool}, which writes outside.")
        self.unrewindable.add(f"MCP server {server}")
        return connection.call(tool, plain(arguments))

    @cached_property
    def network(self) -> "Network":
        from scoutbench.outside.network import Network

        return self.request.world.settings.section("network", Network)

    @cached_property
    def clones(self) -> Path:
        """Where repositories are kept."""
        return self.request.world.root / "data" / "repositories"

    def _fetch(self, url: str, access: str, headers: Mapping[str, str] | None) -> "Page":
        from scoutbench.outside.fetch import fetch
        from scoutbench.outside.network import Target

        if self._fetches >= MAX_FETCHES:
            self._refuse(f"A run may make {MAX_FETCHES} fetches.")
        self._fetches += 1
        self.unrewindable.add(f"fetch from {Target.of(url).authority}")
        try:
            return fetch(url, self.network, access, headers)
        except RefusedError as refusal:
            self._refuse(str(refusal))

    def _withheld(self, server: str, tool: "RemoteTool") -> str | None:
        if not tool.writes:
            return None
        what = f"{server}.{tool.name} writes to another system"
        grants = (f"mcp:{server}:{tool.name}", f"mcp:{server}:write")
        if self.rehearsal:
            return f"{what}, which a preview, dry run, backtest or trial never does."
        if not any(grant in self.request.config.write_scopes for grant in grants):
            return f"{what}, and {self.scout} lacks the scope {' or '.join(grants)}."
        return None

    def _connection(self, server: str) -> "Connection":
        from scoutbench.outside.servers import Connection, server_settings

        if server not in self.request.config.mcp_gateway_server_ids:
            self._refuse(f"{self.scout} does not mount {server}. Add it to mcp_gateway_server_ids.")
        if server not in self._connections:
            world = self.request.world
            settings = server_settings(world.settings, server)
            self._connections[server] = Connection(server, settings, world.root, self.resources)
        return self._connections[server]

    @cached_property
    def _repositories(self) -> dict[str, "Repository"]:
        return {}

    @cached_property
    def _connections(self) -> dict[str, "Connection"]:
        return {}
