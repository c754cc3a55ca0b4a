"""The trigger endpoint: signed HTTP requests that `serve` hands to workflows."""

from scoutbench.endpoint.server import listening

__all__ = ["listening"]
