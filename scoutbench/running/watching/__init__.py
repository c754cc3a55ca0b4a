"""From a measure to one report for each of its episodes."""

from scoutbench.running.watching.subject import Subject
from scoutbench.running.watching.watch import Watch

__all__ = ["Subject", "Watch"]
