"""From a measure to one report for each of its episodes."""

from scoutbench.running.watching.watch import Subject, Watch

__all__ = ["Subject", "Watch"]
