"""Getting rows into a table: all or nothing, and nothing twice."""

from scoutbench.tables.loading.first import Loaded, load

__all__ = ["Loaded", "load"]
