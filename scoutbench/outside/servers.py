"""`[mcp_servers.*]`: other systems' tools, reached over MCP."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from scoutbench.domain.records import Json, Listing
from scoutbench.errors import InvalidError, ScoutbenchError, describe_error, import_extra, suggest
from scoutbench.outside.network import ReachError, Target
from scoutbench.settings import FILE_NAME, Settings, secret

if TYPE_CHECKING:
    from mcp import Client

MAX_TOOLS = 100


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    command: list[str] = field(default_factory=list)
    pass_env: list[str] = field(default_factory=list)
    """The variables that `command` gets, beyond PATH and HOME."""
    url: str | None = None
    token_env: str | None = None
    tools: list[str] | None = None
    """The only tools to mount; by default, all."""
    read_tools: list[str] | None = None
    """The tools that change nothing; by default, those that the server marks as read-only."""
    timeout_seconds: float = 60

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise InvalidError("Give either command, as a list of words, or url.")
        if (self.command and self.token_env) or (self.url and self.pass_env):
            raise InvalidError("token_env goes with url, and pass_env with command.")
        if not 0 < self.timeout_seconds <= 3_600:
            raise InvalidError("timeout_seconds is above 0, up to 3,600.")
        if self.url:
            Target.of(self.url)


@dataclass(frozen=True, kw_only=True)
class RemoteTool:
    HEADLINE: ClassVar[tuple[str, ...]] = ("name", "writes", "description")

    name: str
    description: str
    schema: Json
    writes: bool


def server_settings(settings: Settings, name: str) -> ServerSettings:
    servers = settings.entries("mcp_servers", ServerSettings)
    if name not in servers:
        raise InvalidError(f"{FILE_NAME} has no [mcp_servers.{name}].{suggest(name, servers)}")
    return servers[name]


class Connection:
    """An open session, usable from plain code and from a notebook's event loop alike."""

    def __init__(self, name: str, settings: ServerSettings, root: Path, owner: ExitStack) -> None:
        """`owner` closes it."""
        import_extra("mcp", "agent")
        from anyio.from_thread import start_blocking_portal

        self.name, self._settings = name, settings
        with self._explained():
            self._portal = owner.enter_context(start_blocking_portal())
            session = self._portal.wrap_async_context_manager(_session(settings, root))
            self._client = session.__enter__()
            owner.callback(self._close, session)
            self.tools = self._list()

    def call(self, tool: str, arguments: Json) -> Any:
        """The tool's structured result, or else its text."""
        with self._explained():
            result = self._portal.call(self._client.call_tool, tool, arguments)
        words = "\n".join(getattr(part, "text", f"[{part.type}]") for part in result.content)
        if result.is_error:
            raise ReachError(f"{self.name}'s {tool} failed: {words[:2_000]}")
        return words if result.structured_content is None else result.structured_content

    def _list(self) -> Listing[RemoteTool]:
        wanted, reading = self._settings.tools, self._settings.read_tools
        tools: Listing[RemoteTool] = Listing()
        cursor: str | None = None
        for _ in range(MAX_TOOLS):
            page = self._portal.call(lambda at: self._client.list_tools(cursor=at), cursor)
            for tool in (tool for tool in page.tools if wanted is None or tool.name in wanted):
                marked = bool(tool.annotations and tool.annotations.read_only_hint)
                tools.append(
                    RemoteTool(
                        name=tool.name,
                        description=tool.description or "",
                        schema=tool.input_schema,
                        writes=not (marked if reading is None else tool.name in reading),
                    )
                )
            if not (cursor := page.next_cursor):
                break
        if len(tools) > MAX_TOOLS:
            raise InvalidError(
                f"{self.name} has more than {MAX_TOOLS} tools. Name those to mount in its `tools`."
            )
        return tools

    @staticmethod
    def _close(session: Any) -> None:
        # The call that met a broken connection has said so; closing must not fail the run.
        with suppress(Exception):
            session.__exit__(None, None, None)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if isinstance(error, ScoutbenchError):
                raise error from None
            reason = describe_error(error)[:400]
            raise ReachError(f"The MCP server {self.name} did not answer. {reason}") from None


@asynccontextmanager
async def _session(settings: ServerSettings, root: Path) -> AsyncIterator["Client"]:
    import httpx2
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    seconds = settings.timeout_seconds
    async with AsyncExitStack() as stack:
        if settings.url:
            token = settings.token_env and secret(settings.token_env)
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            http = httpx2.AsyncClient(headers=headers, timeout=seconds)
            await stack.enter_async_context(http)
            transport = streamable_http_client(settings.url, http_client=http)
        else:
            program = StdioServerParameters(
                command=settings.command[0],
                args=settings.command[1:],
                env={name: secret(name) for name in settings.pass_env},
                cwd=root,
            )
            # A notebook's stderr is no real file, and a server's log may hold its token.
            log = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
            transport = stdio_client(program, log)
        yield await stack.enter_async_context(Client(transport, read_timeout_seconds=seconds))
