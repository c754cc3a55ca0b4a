"""Watching the watchers: work that never ended, the health of the fleet, and tidying up."""
