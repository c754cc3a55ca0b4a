"""Tools that reach outside the workspace."""

import re
from functools import partial
from typing import Any

from scoutbench.agent.tool import MAX_RESULT, Tool
from scoutbench.agent.tools.desk import Toolbox
from scoutbench.domain.records import Json, stable_id
from scoutbench.outside import audit, sandbox

PAGE = MAX_RESULT * 3 // 4
"""Characters of a page or an output, which grow when they are written as JSON."""
MAX_LINES = 200
_LONGEST_NAME = 64


class Outside(Toolbox):
    def tools(self, *, writing: bool) -> list[Tool]:
        config, network = self.run.request.config, self.run.network
        listed = bool(network.allow or network.private)
        own: list[Any] = [self.fetch] * (listed or config.network_access == "full")
        own += [self.audit_page] * (listed and audit.available())
        if config.repositories:
            own += [self.repo_files, self.repo_search, self.repo_read, self.repo_log]
            own += [self.repo_blame, *[self.shell] * sandbox.available()]
        mounted = (
            Tool(
                _name(server, tool.name),
                f"From the MCP server {server}. {tool.description[:2_000]}",
                tool.schema,
                partial(self._call, server, tool.name),
            )
            for server in config.mcp_gateway_server_ids
            for tool in self.run.mcp_tools(server)
            if writing or not tool.writes
        )
        return [*map(Tool.of, own), *mounted]

    def fetch(self, url: str, offset: int = 0) -> Any:
        """GET a URL, and read its text from the character at `offset`."""
        page, start = self.run.fetch(url), max(offset, 0)
        text = page.readable
        more = {"next_offset": start + PAGE} if len(text) > start + PAGE else {}
        shown = {"url": page.url, "status": page.status, **more, "text": text[start : start + PAGE]}
        return self.desk.fact(shown)

    def audit_page(self, url: str) -> Json:
        """Load an allow-listed page in Lighthouse; five a run. This is lab evidence, which can
        explain a problem that users' own data shows. Call it lab evidence wherever you cite it."""
        result = self.run.audit(url)
        return {"result": self.desk.keep(result.evidence), **self.desk.fact(result)}

    def repo_files(self, path: str = "", repository: str | None = None) -> list[str]:
        """List a repository's files, or those under a folder or matching a glob."""
        return self.run.repository(repository).files(path)

    def repo_search(
        self, pattern: str, path: str = "", regex: bool = False, repository: str | None = None
    ) -> Any:
        """Find up to 100 lines that hold a text or match a regular expression."""
        found = self.run.repository(repository).search(pattern, path, regex=regex, limit=100)
        return self.desk.fact({"lines": len(found), "matches": found})

    def repo_read(self, path: str, start: int = 1, repository: str | None = None) -> Any:
        """Read 200 lines of a file, from line `start`."""
        text = self.run.repository(repository).read(path, start, start + MAX_LINES - 1)
        lines = enumerate(text.removesuffix("\n").split("\n") if text else (), start)
        return self.desk.fact("\n".join(f"{number} {line}" for number, line in lines))

    def repo_log(
        self,
        path: str = "",
        since: str | None = None,
        touching: str | None = None,
        repository: str | None = None,
    ) -> Any:
        """The latest commits: to a path, since an ISO time, or that added or removed a text."""
        log = self.run.repository(repository).log(path, since=since, touching=touching, limit=30)
        return self.desk.fact([vars(commit) | {"paths": commit.paths[:10]} for commit in log])

    def repo_blame(self, path: str, start: int, end: int, repository: str | None = None) -> Any:
        """Who last changed each of these lines, and when."""
        return self.desk.fact(self.run.repository(repository).blame(path, start, end))

    def shell(self, command: str, repository: str | None = None) -> Any:
        """Run a command, such as the repository's tests, in a fresh scratch checkout. There is no
        network, and nothing is kept between calls."""
        seconds = max(min(sandbox.SECONDS, self.run.model.meter.seconds_left()), 1)
        done = self.run.repository(repository).shell(command, seconds=seconds)
        tails = {name: getattr(done, name)[-PAGE // 2 :] for name in ("output", "errors")}
        return self.desk.fact(vars(done) | tails)

    def _call(self, server: str, tool: str, arguments: Json) -> Any:
        return self.desk.fact(self.run.mcp_call(server, tool, **arguments))


def _name(server: str, tool: str) -> str:
    """A name that every provider takes, and that no tool of ours has."""
    name = f"{server}__{tool}"
    clean = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if clean == name and len(name) <= _LONGEST_NAME:
        return name
    return f"{clean[: _LONGEST_NAME - 7]}_{stable_id(server, tool)[:6]}"
