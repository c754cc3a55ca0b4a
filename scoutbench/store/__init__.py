"""The state database: one DuckDB file that nobody holds between transactions."""

from scoutbench.store.db import Db
from scoutbench.store.files import write_atomically
from scoutbench.store.store import Store

__all__ = ["Db", "Store", "write_atomically"]
