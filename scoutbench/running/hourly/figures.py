"""Measures by hour and segment, and the changes in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.departures import Hours
from scoutbench.analysis.departures.usual import Floats
from scoutbench.analysis.results import Result, plural
from scoutbench.domain.records import Json, Listing
from scoutbench.running.hourly.selection import HOUR, Segment, Selection

if TYPE_CHECKING:
    from scoutbench.running.comparing import Comparing
    from scoutbench.running.hourly.change import Change

AN_HOUR = timedelta(hours=1)
ROW = "_row"


@dataclass(frozen=True, kw_only=True)
class Hourly(Result):
    run: "Comparing"
    selection: Selection
    traffic: pl.DataFrame
    """For each closed hour, its `timestamp` and the count of the table's other rows as `value`."""
    fresh: int

    @cached_property
    def frame(self) -> pl.DataFrame:
        """`_hour`, the dimensions and the measures, where an hour has rows."""
        query, measures = self.selection.hourly, pl.col(*self.selection.measures)
        rows = self.run.sql(query, {"start": self.time(0), "end": self.time(len(self.traffic))})
        texts = (pl.col(name).cast(pl.String) for name in self.selection.dimensions)
        rows = rows.with_columns(measures.cast(pl.Float64).fill_nan(0).fill_null(0), *texts)
        for name, groups in self.selection.members.items():
            group_of = {value: group for group, values in groups.items() for value in values}
            rows = rows.with_columns(pl.col(name).replace(group_of))
        return rows

    def changes(self, name: str, value: str | None = None, **options: Any) -> "Listing[Change]":
        """The segments whose `value` has left its usual rate. Options are those of `Comparison`.

        Open reports under this `name` whose segment is back to normal are marked recovered.
        """
        from scoutbench.running.hourly.comparison import Comparison

        first = next(iter(self.selection.measures))
        comparison = Comparison(hourly=self, name=name, value=value or first, **options)
        return comparison.changes()

    def values(self, dimension: str) -> list[str]:
        """A dimension's values, the most frequent first."""
        size = pl.col(next(iter(self.selection.measures))).sum().alias(ROW)
        sizes = self.frame.drop_nulls(dimension).group_by(dimension).agg(size)
        return sizes.sort(-pl.col(ROW), dimension)[dimension].to_list()

    def regrouped(self, dimension: str, groups: Mapping[str, str]) -> Self:
        """The same, with each value of a dimension replaced by its group."""
        members: dict[str, list[str]] = {}
        for value in self.values(dimension):
            members.setdefault(groups.get(value, value), []).append(value)
        selection = replace(self.selection, members={**self.selection.members, dimension: members})
        frame = self.frame.with_columns(pl.col(dimension).replace(dict(groups)))
        return self._holding(frame, selection)

    def filter(self, *conditions: Any) -> Self:
        """The same, keeping the rows of `frame` that meet polars conditions."""
        return self._holding(self.frame.filter(*conditions), self.selection)

    def matrix(self, measure: str, segments: pl.DataFrame, by: Sequence[str]) -> Floats:
        """For each of `segments` and each hour, the sum over the rows that agree on `by`."""
        sums = self.frame.group_by(HOUR, *by).agg(pl.col(measure).sum())
        rows = segments.select(ROW, *by)
        cells = rows.join(sums, on=by) if by else rows.join(sums, how="cross")
        grid = np.zeros((len(segments), len(self.traffic)))
        grid[cells[ROW].to_numpy(), cells[HOUR].to_numpy()] = cells[measure].to_numpy()
        return np.maximum(grid, 0)

    @cached_property
    def hours(self) -> Hours:
        local = self.traffic["timestamp"].dt
        day = local.date().to_physical().to_numpy()
        return Hours(
            day=day - day[0],
            hour=local.hour().to_numpy().astype(int),
            weekend=local.weekday().to_numpy() >= 6,
            fresh=self.fresh,
        )

    def time(self, hour: int) -> datetime:
        first: datetime = self.traffic["timestamp"][0]
        return first.astimezone(UTC) + hour * AN_HOUR

    def hour(self, time: datetime) -> int:
        return max((time - self.time(0)) // AN_HOUR, 0)

    @property
    def description(self) -> str:
        names = list(self.selection.dimensions)
        segments = self.frame.select(names).n_unique() if names and len(self.frame) else 1
        measures = ", ".join(self.selection.measures)
        return f"{measures}: {plural(segments, 'segment')} in {plural(len(self.traffic), 'hour')}."

    @property
    def chart(self) -> Json:
        """The first measure by day, for the largest values of the last dimension."""
        measure, names = next(iter(self.selection.measures)), list(self.selection.dimensions)[-1:]
        rows = self.frame.filter(*(pl.col(n).is_in(self.values(n)[:8]) for n in names), True)
        # Whole days that end with the last hour, so that none is short.
        spare = len(self.traffic) % 24
        first = (pl.col(HOUR) - spare) // 24 * 24 + spare
        days = rows.filter(pl.col(HOUR) >= spare).group_by(first, *names).agg(pl.sum(measure))
        days = days.sort(HOUR, *names)
        days = days.with_columns(timestamp=self.traffic["timestamp"].gather(days[HOUR]))
        by = names[0] if names else None
        return charts.series_chart(
            days, value=measure, title=self.description, zone=self.run.zone, by=by
        )

    def _holding(self, frame: pl.DataFrame, selection: Selection) -> Self:
        other = replace(self, selection=selection)
        vars(other)["frame"] = frame
        return other


def one_segment(segment: Segment) -> pl.DataFrame:
    """A segment as `Hourly.matrix` takes them."""
    return pl.DataFrame([{ROW: 0, **segment}])
