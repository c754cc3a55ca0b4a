"""The discriminator lab: `form` makes a draft, `results` shows it, and `saving` keeps it."""

from scoutbench.widgets.lab.panel import Lab

__all__ = ["Lab"]
