"""`anomalies`, and the frame that it returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.anomalies.blocks import blocks
from scoutbench.analysis.anomalies.verdicts import judge
from scoutbench.analysis.frames import (
    Frame,
    as_polars,
    column_names,
    require_columns,
    require_numbers,
)
from scoutbench.analysis.results import label, plural
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, suggest

ADDED = ("expected", "low", "high", "score", "anomaly")
SIDES = {"up": [0], "down": [1], "both": [0, 1]}


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Which columns were judged."""

    time: str = "timestamp"
    value: str = "value"
    by: tuple[str, ...] = ()


class Scored(pl.DataFrame):
    """The rows given to `anomalies`, with its verdicts. Draws itself in a notebook."""

    roles: Roles | None = None
    """None on a frame derived from the result, whose columns may mean something else."""

    @property
    def chart(self) -> Json:
        """A Vega-Lite spec of the series with its band: of several, the one that scored highest."""
        roles = self.roles or Roles()
        shown: pl.DataFrame = self
        title = f"{self['anomaly'].sum():,} of {plural(self.height, 'point')} flagged"
        if roles.by and self.height:
            worst = self.row(self["score"].arg_max() or 0, named=True)
            shown = self.filter(pl.col(name).eq_missing(worst[name]) for name in roles.by)
            flagged, segments = (part.n_unique(roles.by) for part in (self.filter("anomaly"), self))
            name = ", ".join(f"{name} = {label(worst[name])}" for name in roles.by)
            title = f"{flagged:,} of {plural(segments, 'segment')} flagged. Highest score: {name}"
        zone = getattr(self.schema[roles.time], "time_zone", None) or "UTC"
        return charts.series_chart(
            shown, time=roles.time, value=roles.value, title=title, zone=zone
        )

    def _repr_mimebundle_(self, **_: Any) -> Json | None:
        return charts.mimebundle(self.chart, repr(self)) if self._is_drawn else None

    def _repr_html_(self, **options: Any) -> Any:
        # JupyterLab prefers HTML to a chart when it is offered both.
        return None if self._is_drawn else super()._repr_html_(**options)

    @property
    def _is_drawn(self) -> bool:
        return self.roles is not None and self["expected"].count() > 0


def anomalies(
    frame: Frame,
    *,
    time: str = "timestamp",
    value: str = "value",
    by: str | Iterable[str] | None = None,
    weight: str | None = None,
    direction: str = "both",
    sensitivity: float = 1.0,
) -> Scored:
    """Judge each row from the earlier rows of its segment.

    Returns the same rows in the same order, plus `expected`, the band from `low` to `high`,
    `score` and `anomaly`. A row outside the band is an anomaly. The score runs from 0 at the
    expected value to 1 at the band's edge; an anomaly scores above 1, and about 2 when it is as
    large as the worst that the segment has seen.
    A row that cannot be judged has no `expected`, scores 0 and is not an anomaly.

    `by` names the columns that tell segments apart, and `weight` the denominator of a ratio or
    an average. `direction` is "up", "down" or "both". The band's margins are divided by the square
    root of `sensitivity`, so 0 flags nothing.
    """
    data, segments = as_polars(frame), column_names(by)
    require_columns(data, time, *segments)
    require_numbers(data, value, weight)
    if taken := [name for name in (time, value, weight, *segments) if name in ADDED]:
        raise InvalidError(f"The result has its own column {taken[0]!r}. Rename yours first.")
    if direction not in SIDES:
        raise InvalidError(f"There is no direction {direction!r}.{suggest(str(direction), SIDES)}")
    if not isinstance(sensitivity, Real) or not 0 <= float(sensitivity) < math.inf:
        raise InvalidError(f"The sensitivity must be a number from 0 up, not {sensitivity!r}.")
    width = sensitivity**-0.5 if sensitivity else math.inf

    # Freeing one large array makes glibc keep the memory of the many smaller ones that follow,
    # instead of faulting it in afresh for each.
    np.empty(2_000_000)
    # The spare last column takes the points that only pad a block.
    verdicts = np.full((4, data.height + 1), np.nan)
    for block in blocks(data, time=time, value=value, by=segments, weight=weight):
        verdicts[:, block.rows] = judge(block, sides=SIDES[direction], width=width)
    verdicts[1:3][np.isinf(verdicts[1:3])] = np.nan
    expected, low, high, score = verdicts[:, :-1]
    score = np.nan_to_num(score)
    columns = zip(ADDED, (expected, low, high, score, score > 1), strict=True)
    kept = [column for column in data.get_columns() if column.name not in ADDED]
    scored = Scored([*kept, *(pl.Series(*column, nan_to_null=True) for column in columns)])
    scored.roles = Roles(time=time, value=value, by=tuple(segments))
    return scored
