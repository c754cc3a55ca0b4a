"""Getting rows into a table: all or nothing, and nothing twice.

`inputs` opens each file as `raw` rows; `roles` and `shaping` give them their table's columns;
`duplicates` strikes those that are stored; `writer` commits the rest. `loader` runs these steps.
"""

from scoutbench.tables.loading.loader import load
from scoutbench.tables.loading.options import Loaded, Options
from scoutbench.tables.loading.small import SmallRow, read_small_table

__all__ = ["Loaded", "Options", "SmallRow", "load", "read_small_table"]
