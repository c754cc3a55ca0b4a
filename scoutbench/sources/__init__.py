"""Tables that are filled from elsewhere, or read where they are, as `[sources.*]` describes."""

from scoutbench.sources.service import Sources, SourceStatus, Synced

__all__ = ["SourceStatus", "Sources", "Synced"]
