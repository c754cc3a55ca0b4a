"""One question to hourly figures: which segments left their usual rate?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from scoutbench.analysis.departures import Departure, Scan
from scoutbench.analysis.departures.scan import MIN_HOURS
from scoutbench.analysis.departures.usual import Floats, Kind
from scoutbench.analysis.frames import column_names
from scoutbench.domain.clock import format_duration
from scoutbench.domain.records import Listing, stable_id
from scoutbench.domain.reports import segment_label
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError
from scoutbench.running.hourly.change import Change
from scoutbench.running.hourly.figures import ROW, Hourly, one_segment
from scoutbench.running.hourly.selection import HOUR, Segment

SIGNS = {"up": (1,), "down": (-1,), "both": (1, -1)}
MAX_SEGMENTS = 200
"""The largest of all time are judged, and as many of the largest lately."""
OLD = 7 * 24
"""A change that began more hours ago than this is how things are, unless it was reported."""
CROWD = 3
SWITCHED_ON = 5


@dataclass(frozen=True, kw_only=True)
class Comparison:
    hourly: Hourly
    name: str
    """What reports call the measure, and what their keys start with."""
    value: str
    per: str | None = None
    """Another measure, or `total` for the sum of `value` over all segments."""
    against: str = "traffic"
    """For a count: the table's other `traffic`, the `rest` of the segments, or only the `clock`."""
    by: str | Sequence[str] | None = None
    """The dimensions to keep, by default all. The others are summed over."""
    among: Sequence[str] = ()
    """The dimensions within which `total` and `rest` are taken."""
    direction: str = "up"
    factor: float = 2
    """The smallest move that matters, as a multiple of the usual."""
    sensitivity: float = 1.0
    unit: str = "{} people an hour"
    """How a figure reads, or `%` for a share."""
    fold: bool = True
    """Whether three segments that move at the same time are taken to share a cause."""

    def __post_init__(self) -> None:
        selection = self.hourly.selection
        one_of(self.direction, "direction", SIGNS)
        one_of(self.against, "against", ("traffic", "rest", "clock"))
        one_of(self.value, "The value", selection.measures)
        one_of(self.per or "total", "per", [*selection.measures, "total"])
        for name in (*self.dimensions, *self.among):
            one_of(name, "A dimension", selection.dimensions)
        if not (self.factor > 1 and self.sensitivity >= 0):
            raise InvalidError("A factor is above 1, and a sensitivity is 0 or more.")

    @cached_property
    def dimensions(self) -> list[str]:
        return list(self.hourly.selection.dimensions) if self.by is None else column_names(self.by)

    def changes(self) -> Listing[Change]:
        run, hourly = self.hourly.run, self.hourly
        if hourly.frame.is_empty():
            return Listing()
        problems = {problem.key: problem for problem in run.problems}
        found = [
            Change(comparison=self, departure=departure, segment=self._listed[departure.row])
            for departure in self.scan.departures()
        ]
        oldest = len(hourly.hours) - min(OLD, len(hourly.hours) // 2)
        found = [c for c in found if c.departure.start >= oldest or c.key in problems]
        found = [c for c in found if c.departure.start >= self._settled]
        flagged = {change.key: change for change in found}
        for row, segment in enumerate(self._listed if problems else []):
            for sign in self.scan.signs:
                key = self.key(segment, sign)
                known, change = problems.get(key), flagged.get(key)
                if known and known.onset and known.until and not (change and change.is_fresh):
                    until = max(known.until, change.until) if change else known.until
                    self.recover(row, known.onset, until, sign)
        return Listing(
            replace(c, crowded=self.fold and sum(map(c.coincides, found)) >= CROWD) for c in found
        )

    def key(self, segment: Segment, sign: int) -> str:
        way = ("up" if sign > 0 else "down") if self.direction == "both" else ""
        key = ":".join(filter(None, (self.name, way, segment_label(segment))))
        return key if len(key) <= 300 else f"{key[:280]} {stable_id(key)}"[:300]

    def recover(self, row: int, onset: datetime, until: datetime, sign: int) -> None:
        hourly, run = self.hourly, self.hourly.run
        # Under other parameters, a missing flag proves nothing.
        if run.request.ticket.routine and self.scan.is_over(
            row, hourly.hour(onset), max(hourly.hour(until), 1), sign
        ):
            text = f"Back at its usual rate after {format_duration(until - onset)}."
            key = self.key(self._listed[row], sign)
            run.recovered(key, text, at=hourly.time(len(hourly.hours)))

    @cached_property
    def scan(self) -> Scan:
        value = self.hourly.matrix(self.value, self._segments, self.dimensions)
        exposure = self._exposure(self.hourly, self._segments, value)
        kind: Kind = "count" if self.per is None else "share" if self.unit == "%" else "mean"
        return Scan(
            value=value,
            exposure=exposure,
            hours=self.hourly.hours,
            kind=kind,
            factor=self.factor,
            signs=SIGNS[self.direction],
            sensitivity=self.sensitivity,
        )

    def remeasure(self, found: Departure, other: Hourly) -> Departure:
        """The same window of the same segment, in other figures."""
        segment = one_segment(self._listed[found.row])
        values = other.matrix(self.value, segment, self.dimensions)
        if self.per:
            scan = replace(self.scan, value=values, exposure=self._exposure(other, segment, values))
        else:
            scan = replace(self.scan, value=values, exposure=self.scan.exposure[[found.row]])
        return scan.measure(0, found.start, found.end, found.sign)

    @cached_property
    def _settled(self) -> int:
        """When tracking is switched on, everything is new at once. Its first days say nothing."""
        value = self.scan.value
        began = int(value.any(0).argmax())
        at_once = value[:, began : began + 48].any(1).sum()
        return began + MIN_HOURS if began > 24 and at_once >= SWITCHED_ON else 0

    def _exposure(self, hourly: Hourly, segments: pl.DataFrame, value: Floats) -> Floats:
        if self.per not in (None, "total"):
            return hourly.matrix(self.per or "", segments, self.dimensions)
        if self.per or self.against == "rest":
            total = hourly.matrix(self.value, segments, self.among)
            return total if self.per else np.maximum(total - value, 0)
        traffic = hourly.traffic["value"].to_numpy() if self.against == "traffic" else 1
        return np.ones_like(value) * traffic

    @cached_property
    def _segments(self) -> pl.DataFrame:
        if not (names := self.dimensions):
            return pl.DataFrame({ROW: [0]})
        size = pl.col(self.value if self.per in (None, "total") else self.per or "")
        lately = size.filter(pl.col(HOUR) >= self.hourly.hours.past)
        sizes = self.hourly.frame.drop_nulls(names).group_by(names)
        ranked = sizes.agg(_all=size.sum(), _lately=lately.sum()).sort(names)
        top = pl.col("_all", "_lately").rank("ordinal", descending=True) <= MAX_SEGMENTS
        kept = ranked.filter(pl.any_horizontal(top), pl.col("_all") > 0)
        return kept.select(names).with_row_index(ROW)

    @cached_property
    def _listed(self) -> list[Segment]:
        return [{n: row[n] for n in self.dimensions} for row in self._segments.to_dicts()]
