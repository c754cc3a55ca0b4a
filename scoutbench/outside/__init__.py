"""What a run may touch outside the workspace: pages, repositories and MCP servers."""
