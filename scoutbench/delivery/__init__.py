"""Sending what waits in the outbox to Slack, webhooks and apprise's services."""

from scoutbench.delivery.outbox import Outbox

__all__ = ["Outbox"]
