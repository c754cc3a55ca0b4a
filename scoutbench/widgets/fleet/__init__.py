"""The fleet: `panel` is the monitor and the list, `scout` one scout, and `steering` its memory."""

from scoutbench.widgets.fleet.panel import Fleet

__all__ = ["Fleet"]
