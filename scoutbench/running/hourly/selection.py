"""The rows behind hourly figures, as SQL that can be narrowed and asked again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from scoutbench.tables.catalog import Table
from scoutbench.tables.sql import literal, quote_name

Segment = dict[str, str]

HOUR = "_hour"
MAX_LISTED = 200


@dataclass(frozen=True, kw_only=True)
class Selection:
    table: Table
    rows: str | None = None
    """A SELECT to read in place of the table."""
    where: str
    dimensions: Mapping[str, str]
    measures: Mapping[str, str]
    members: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)
    """For a dimension that was regrouped, the values that each group stands for."""

    @property
    def has_people(self) -> bool:
        return "distinct_id" in self.table.columns

    @property
    def time(self) -> str:
        return quote_name(self.table.time or "")

    def narrowed(self, condition: str) -> Self:
        return replace(self, where=f"{self.where}\n  and {condition}")

    def within(self, segment: Segment) -> Self:
        tests = []
        for name, value in segment.items():
            values = self.members[name][value][:MAX_LISTED] if name in self.members else [value]
            tests.append(f"{self.dimensions[name]} in ({', '.join(map(literal, values))})")
        return self.narrowed(" and ".join(tests)) if tests else self

    def select(self, *items: str, start: str = "$start", end: str = "$end") -> str:
        source = f"({self.rows})" if self.rows else quote_name(self.table.name)
        return (
            f"select {', '.join(items)}\nfrom {source}\n"
            f"where {self.time} >= {start} and {self.time} < {end}\n  and {self.where}"
        )

    @property
    def hourly(self) -> str:
        """Takes `$start` and `$end`. Hours are numbered from `$start`."""
        hour = f"(epoch_us({self.time}) - epoch_us($start)) // 3600000000 as {HOUR}"
        named = {**self.dimensions, **self.measures}
        items = [f"{sql} as {quote_name(name)}" for name, sql in named.items()]
        groups = ", ".join(map(str, range(1, len(self.dimensions) + 2)))
        return f"{self.select(hour, *items)}\ngroup by {groups}"
