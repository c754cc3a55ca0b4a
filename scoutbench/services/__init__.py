"""What a `Workbench` hands out. The command line, the widgets and MCP all call these."""
