"""A segment that left its usual rate, and what more can be asked about it."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl

from scoutbench.analysis.departures import Departure
from scoutbench.analysis.results import Result, number, percent
from scoutbench.domain.records import Json
from scoutbench.running.hourly.figures import Hourly, one_segment
from scoutbench.running.hourly.production import field as field_sql
from scoutbench.running.hourly.selection import Segment, Selection
from scoutbench.tables.sql import literal

if TYPE_CHECKING:
    from scoutbench.running.hourly.comparison import Comparison

TOGETHER = timedelta(hours=6)
HEAVY_USERS = 3
LONG_AGO = timedelta(days=150)


@dataclass(frozen=True, kw_only=True)
class Change(Result):
    HEADLINE: ClassVar[tuple[str, ...]] = ("key", "figures", "onset", "until", "score")

    comparison: "Comparison" = field(repr=False)
    departure: Departure
    segment: Segment
    crowded: bool = False
    """Several other segments moved the same way at the same time."""
    driver: Segment = field(default_factory=dict)
    searched: tuple[str, ...] = ()
    """The properties in which a driver was looked for."""
    cause: str | None = None
    follows: "Change | None" = None
    """The change that accounts for this one. `run.vet` sets these four."""

    @property
    def name(self) -> str:
        return self.comparison.name

    @property
    def key(self) -> str:
        return self.comparison.key(self.segment, self.departure.sign)

    @property
    def entity(self) -> str:
        return [self.name, *self.segment.values()][-1]

    @property
    def siblings(self) -> list[str]:
        """The other values of the dimension that names it."""
        values = (self.comparison.hourly.values(name) for name in list(self.segment)[-1:])
        return [value for listed in values for value in listed if value != self.entity]

    @property
    def rose(self) -> bool:
        return self.departure.sign > 0

    @property
    def observed(self) -> float:
        """A ratio, or a count for each hour."""
        return self.departure.observed / self._base

    @property
    def expected(self) -> float:
        return self.departure.expected / self._base

    @property
    def ratio(self) -> float:
        return self.departure.ratio

    @property
    def count(self) -> float:
        """The sum of the value over the change's hours."""
        return self.departure.observed

    @property
    def samples(self) -> float:
        """The sum of `per` over the change's hours."""
        return self.departure.exposure

    @property
    def score(self) -> float:
        return self.departure.score

    @property
    def onset(self) -> datetime:
        return self.comparison.hourly.time(self.departure.start)

    @property
    def until(self) -> datetime:
        return self.comparison.hourly.time(self.departure.end)

    @property
    def is_fresh(self) -> bool:
        hours = self.comparison.hourly.hours
        return self.departure.end > len(hours) - hours.fresh

    @cached_property
    def history(self) -> str:
        """`new` if it had all but never been seen, `returned` after days without, else `grown`."""
        before = self.comparison.scan.value[self.departure.row, : self.departure.start]
        negligible = max(self.count / 20, 2)
        if before[:-12].sum() <= min(negligible, 10):
            return "returned" if self._seen_long_ago() >= 10 else "new"
        quiet = before[-84:-12].sum() <= min(negligible, before.sum() / 20)
        return "returned" if quiet and before.sum() >= 10 else "grown"

    @property
    def is_unheard_of(self) -> bool:
        """Whether these hours would usually have held not one."""
        return self.comparison.scan.kind != "mean" and self.departure.expected < 0.5

    @property
    def figures(self) -> str:
        """Observed against expected, in words."""
        unit = self.comparison.unit
        if unit == "%":
            usual = "none" if self.is_unheard_of else percent(self.expected)
            return f"{percent(self.observed)}, against {usual} expected"
        sign = unit.partition("{")[0]
        usual = "none" if self.is_unheard_of else sign + number(self.expected)
        return f"{unit.format(number(self.observed))}, against {usual} expected"

    @property
    def people(self) -> int | None:
        """How many were in the segment during the change; None where rows name nobody."""
        return len(self._people) if self.selection.has_people else None

    @property
    def selection(self) -> Selection:
        return self.comparison.hourly.selection.within(self.segment)

    def moved(self, measure: str, hourly: Hourly | None = None, by: str | None = None) -> float:
        """A count over the same hours as a multiple of its usual, or 1 if it has none.

        It is taken from these figures or from others, in as much of the segment as they have.
        """
        hourly, found = hourly or self.comparison.hourly, self.departure
        names = [by] if by else [n for n in self.segment if n in hourly.selection.dimensions]
        values = hourly.matrix(measure, one_segment(self.segment), names)
        size = len(self.comparison.hourly.hours)
        values, clock = values[:, :size], np.ones((1, size))
        scan = replace(self.comparison.scan, value=values, exposure=clock, kind="count")
        return scan.measure(0, found.start, found.end, found.sign).ratio if values.any() else 1

    def commonest(self, expression: str) -> str | None:
        """The most frequent value of a SQL expression among the change's rows."""
        query = self.selection.select(f"cast({expression} as varchar) as value", "count(*) as n")
        rows = self.sql(f"{query}\ngroup by 1 order by 2 desc, 1 limit 2").drop_nulls()
        return rows["value"][0] if len(rows) else None

    def sql(self, query: str) -> pl.DataFrame:
        """Run a query with `$start` and `$end` bound to the change's hours."""
        return self.comparison.hourly.run.sql(query, {"start": self.onset, "end": self.until})

    def coincides(self, other: "Change") -> bool:
        """Whether it began with `other`, or lies mostly inside it."""
        shared = min(self.until, other.until) - max(self.onset, other.onset)
        lag = abs(self.onset - other.onset)
        inside = shared >= 0.7 * (self.until - self.onset) and lag <= 3 * TOGETHER
        return shared > timedelta() and (lag <= TOGETHER or inside)

    def depends_on(self, other: "Change") -> bool:
        """Whether they overlap, and it does not stand out in its hours before or after `other`."""
        hourly, found, scan = self.comparison.hourly, self.departure, self.comparison.scan
        start, end = hourly.hour(other.onset), hourly.hour(other.until)
        if start >= found.end or end <= found.start:
            return False
        spans = [(a, b) for a, b in ((found.start, start), (end, found.end)) if a < b]
        rest = (scan.measure(found.row, *span, found.sign) for span in spans)
        return not any(one.score >= scan.bar and one.times >= scan.factor for one in rest)

    def holds_without(self, segment: Segment) -> bool:
        """Whether most of the move remains when another segment's rows are left out."""
        hourly = self.comparison.hourly
        if any(self.segment.get(name, value) != value for name, value in segment.items()):
            return True
        if segment.items() <= self.segment.items():
            return False
        if segment.keys() <= hourly.selection.dimensions.keys():
            other = (pl.col(name).ne_missing(value) for name, value in segment.items())
            kept = hourly.filter(pl.any_horizontal(other))
            rest = self.comparison.remeasure(self.departure, kept)
        else:
            fields = {field_sql(hourly.selection.table, n): v for n, v in segment.items()}
            if None in fields or hourly.selection.rows:
                return True
            tests = (f"{sql} is distinct from {literal(value)}" for sql, value in fields.items())
            rest = self._remeasured(f"({' or '.join(tests)})")
        return rest.score > 1.5 and rest.times**2 > min(self.departure.times, 20)

    def is_widespread(self) -> bool:
        """Whether it still stands out without its few busiest people."""
        people = self._people
        weight = "value" if self.rose and self.comparison.scan.kind != "count" else "rows"
        heavy = people.sort(-pl.col(weight), "who").head(HEAVY_USERS)
        if heavy[weight].sum() <= 0.15 * float(people[weight].sum()):
            return True
        listed = ", ".join(map(literal, heavy["who"]))
        rest = self._remeasured(f"cast(distinct_id as varchar) not in ({listed})")
        scan = self.comparison.scan
        return rest.score >= 0.6 * scan.bar and rest.times >= scan.factor**0.7

    @property
    def description(self) -> str:
        return f"{self.key}: {self.figures}."

    @property
    def chart(self) -> Json:
        from scoutbench.running.hourly.wording import chart

        return chart(self, self.key)

    def _seen_long_ago(self) -> int:
        """Its rows in the months before the hours that were compared."""
        hourly = self.comparison.hourly
        window = {"start": hourly.time(0) - LONG_AGO, "end": hourly.time(0)}
        return int(hourly.run.sql(self.selection.select("count(*)"), window).item())

    def _remeasured(self, condition: str) -> Departure:
        comparison = self.comparison
        kept = comparison.among if comparison.per == "total" else self.segment
        selection = comparison.hourly.selection.within({n: self.segment[n] for n in kept})
        other = replace(comparison.hourly, selection=selection.narrowed(condition))
        return comparison.remeasure(self.departure, other)

    @cached_property
    def _people(self) -> pl.DataFrame:
        value = self.selection.measures[self.comparison.value]
        items = "cast(distinct_id as varchar) as who", 'count(*) as "rows"', f"{value} as value"
        people = self.sql(f"{self.selection.select(*items)}\ngroup by 1 order by 1")
        people = people.drop_nulls("who").with_columns(pl.col("value").cast(float).fill_null(0))
        # A rise is about those who met the thing, not about all who might have.
        return people.filter(pl.col("value") > 0) if self.rose else people

    @property
    def _base(self) -> float:
        found = self.departure
        return max(found.exposure, 1) if self.comparison.per else found.end - found.start
