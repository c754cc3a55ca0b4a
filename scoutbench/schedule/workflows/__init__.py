"""From an event to a run: `matching` finds the events, `queue` coalesces them into orders."""

from scoutbench.schedule.workflows.service import Workflows

__all__ = ["Workflows"]
