"""The authoring loop as tools for a coding assistant. Only `server` needs the `mcp` extra."""
