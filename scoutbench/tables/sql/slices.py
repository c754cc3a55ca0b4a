"""A stretch of a table's rows, cut into buckets, for the queries behind a series."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from scoutbench.tables.sql.quoting import literal

BUCKET_COLUMN = "__sb_bucket"
"""Where the row's bucket begins, in microseconds since 1970."""

STAMP_COLUMNS = ("__sb_arrived", "__sb_load")
"""When the row became visible: its arrival in microseconds, and the number of its load."""


@dataclass(frozen=True, kw_only=True)
class Slice:
    """Limits a query's first table to its rows from `start` up to `end`, with these columns."""

    start: datetime
    end: datetime
    runs: Sequence[tuple[int, int]]
    """Each stretch of equal buckets, as its start and their length, in microseconds."""

    def holds(self, clock: str) -> str:
        return f"{clock} >= {literal(self.start)} and {clock} < {literal(self.end)}"

    def bucket(self, clock: str) -> str:
        """Whole-number arithmetic, which is many times faster than a calendar's functions."""
        floors = [f"{clock} - ({clock} - ({start})) % {length}" for start, length in self.runs]
        ends = [start for start, _ in self.runs[1:]]
        cases = [f"when {clock} < {end} then {at}" for end, at in zip(ends, floors, strict=False)]
        return f"case {' '.join(cases)} else {floors[-1]} end" if cases else floors[0]
