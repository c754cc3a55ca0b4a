"""From hourly figures to one report for each cause: what the canonical scouts share."""

from scoutbench.running.hourly.change import Change
from scoutbench.running.hourly.figures import Hourly

__all__ = ["Change", "Hourly"]
