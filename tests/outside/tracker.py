"""An issue tracker as an MCP server. Run as a program, it speaks over stdio."""

import os

from mcp.server import MCPServer
from mcp.types import ToolAnnotations


def tracker(closed):
    server, reading = (
        MCPServer("tracker", log_level="CRITICAL"),
        ToolAnnotations(read_only_hint=True),
    )

    @server.tool(annotations=reading)
    def count_issues(label: str) -> dict[str, int]:
        """How many issues are open."""
        return {label: 37}

    @server.tool(annotations=reading, structured_output=False)
    def whoami() -> str:
        return f"{os.environ.get('TRACKER_TOKEN')} {os.environ.get('MODEL_KEY')}"

    @server.tool(name="issue.close")
    def close(number: int) -> None:
        closed.append(number)

    return server


if __name__ == "__main__":
    tracker([]).run()
