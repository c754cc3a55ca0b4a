"""Where work runs: on this machine's cores, or on a Dask cluster that shares its storage."""

from scoutbench.cluster.pools import Pool, connect, live_executor
from scoutbench.cluster.workers import Workers

__all__ = ["Pool", "Workers", "connect", "live_executor"]
