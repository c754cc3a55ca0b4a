"""`anomalies`, and the frame that it returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies.blocks import blocks
from scoutbench.analysis.anomalies.verdicts import judge
from scoutbench.analysis.frames import (
    Frame,
    as_polars,
    column_names,
    require_columns,
    require_numbers,
)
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
    `score` and `anomaly`. A row is an anomaly when its score is above 1 / sqrt(sensitivity).
    A row that cannot be judged has no `expected`, scores 0 and is not an anomaly.

    `by` names the columns that tell segments apart, and `weight` the denominator of a ratio or
    an average. `direction` is "up", "down" or "both".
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
    cutoff = sensitivity**-0.5 if sensitivity else math.inf

    # The spare last column takes the points that only pad a block.
    verdicts = np.full((4, data.height + 1), np.nan)
    for block in blocks(data, time=time, value=value, by=segments, weight=weight):
        verdicts[:, block.rows] = judge(block, sides=SIDES[direction], cutoff=cutoff)
    verdicts[1:3][np.isinf(verdicts[1:3])] = np.nan
    expected, low, high, score = verdicts[:, :-1]
    score = np.nan_to_num(score)
    columns = zip(ADDED, (expected, low, high, score, score > cutoff), strict=True)
    scored = Scored(data.with_columns(pl.Series(*column, nan_to_null=True) for column in columns))
    scored.roles = Roles(time=time, value=value, by=tuple(segments))
    return scored
