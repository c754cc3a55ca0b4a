"""What a watch looks at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from scoutbench.analysis.frames import column_names
from scoutbench.tables.catalog import Table
from scoutbench.tables.series.question import dimension
from scoutbench.tables.sql import check_expression, literal, quote_name


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What is watched, in the terms of `series`."""

    table: str = "events"
    measure: str = "count(*)"
    bucket: str = "1h"
    dimensions: Sequence[str] = ()
    per: str | None = None
    where: str | None = None
    history: str | int | None = None
    top: int | None = None
    settle: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "dimensions", column_names(self.dimensions))

    def without(self, table: Table, segment: Mapping[str, str]) -> Self:
        """The same, leaving out the rows of one segment."""
        other = " or ".join(
            f"cast({dimension(table, name)} as text) is distinct from {literal(text)}"
            for name, text in segment.items()
        )
        return replace(self, where=f"{check_expression(self.where or 'true')} and ({other})")

    def window_query(self, table: Table) -> str:
        """The measure in its largest segments, from `$onset` to `$until`."""
        time, names = quote_name(table.time or ""), [*map(quote_name, self.dimensions)]
        value = " / ".join(map(check_expression, filter(None, (self.measure, self.per))))
        items = [f"{dimension(table, name)} as {quote_name(name)}" for name in self.dimensions]
        where = f" and {check_expression(self.where)}" if self.where else ""
        return (
            f"select {', '.join([*items, value])} as value\nfrom {quote_name(table.name)}\n"
            f"where {time} >= $onset and {time} < $until{where}\n"
            f"group by all order by {', '.join(['value desc', *names])} limit 20"
        )
