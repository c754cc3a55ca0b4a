"""What to expect of each point: the recent level, the time of day, or the time of week."""

from dataclasses import dataclass

import numpy as np

from scoutbench.analysis.anomalies import trailing
from scoutbench.analysis.anomalies.blocks import Block
from scoutbench.analysis.anomalies.trailing import Floats, Ints

DAY = 86_400_000_000
DAYS = 14
WEEKS = 5
LEVEL_POINTS = 336
CONTEST_POINTS = 1000
"""How far back the errors count that choose between two forecasts."""


@dataclass(frozen=True, kw_only=True)
class Baseline:
    expected: Floats
    doubt: Floats
    """How far above (first) and below (second) the truth may lie while a season is little known."""


def baseline(block: Block) -> Baseline:
    values = block.values
    lags = np.array([*range(1, DAYS + 1), *range(7, 7 * WEEKS + 1, 7)])
    earlier = _same_time(block.clock, lags)
    days, weeks = earlier[..., :DAYS], earlier[..., DAYS:]

    level = trailing.quantiles(values, [0.5], LEVEL_POINTS)[0]
    daily, usual, day_doubt = _refine(values, level, _at(values, days), days)

    # Past weeks are moved by the change in the daily forecast since, which follows a trend. The
    # move shrinks with the value, so that a closed day stays at zero.
    then, daily_then = _at(values, weeks), _at(daily, weeks)
    share = np.divide(then, daily_then, out=np.ones_like(then), where=abs(then) < abs(daily_then))
    moved = then + (daily[..., None] - daily_then) * abs(share)
    _, expected, week_doubt = _refine(values, usual, moved, weeks)

    expected = np.where(trailing.always(values >= 0), np.maximum(expected, 0), expected)
    doubt = np.maximum(day_doubt, week_doubt)
    doubt = np.maximum(doubt, _unseen(block.clock) * abs(expected))
    if block.weights is not None:
        expected = _pool_rare(values, block.weights, expected)
    return Baseline(expected=expected, doubt=doubt)


def _same_time(clock: Ints, lags: Ints) -> Ints:
    """The position of the point `lags` days before each, or -1. Lags are on the last axis."""
    clock = np.maximum.accumulate(clock, axis=-1)  # The hour that repeats when clocks go back.
    found = np.empty((*clock.shape, len(lags)), np.int64)
    for times, out in zip(clock, found, strict=True):
        # Readings seldom fall on the same instant each day, so the nearest within half a step does.
        gaps = np.diff(times, prepend=times[0])
        slack = np.minimum(np.minimum(gaps, trailing.shifted(gaps)), DAY // 24) // 2
        wanted = times - lags[:, None] * DAY
        nearest = np.searchsorted(times, wanted - slack)
        out[:] = np.where(times[nearest] <= wanted + slack, nearest, -1).T
    return found


def _at(values: Floats, positions: Ints) -> Floats:
    """Each segment's values at `positions`, and NaN at -1."""
    padded = np.concatenate([values, np.full((len(values), 1), np.nan)], axis=1)
    if len(positions) == 1:
        return padded.take(positions[0], axis=1)
    return padded[np.arange(len(values))[:, None, None], positions]


def _refine(
    values: Floats, coarse: Floats, past: Floats, positions: Ints
) -> tuple[Floats, Floats, Floats]:
    """The seasonal forecast from `past`, the better of it and `coarse`, and the doubt left."""
    seen = (positions >= 0).sum(axis=-1)
    past.sort(axis=-1)
    starts = np.arange(0, past.size, past.shape[-1]).reshape(values.shape)
    last = np.maximum(seen - 1, 0)
    least, lower, upper, most = (past.take(starts + i) for i in (0, last // 2, seen // 2, last))

    # Between the two middle values the coarse forecast decides, so one bad day of two is outvoted.
    seasonal = np.fmin(np.fmax(coarse, lower), upper)
    gain = trailing.total(abs(values - coarse) - abs(values - seasonal), CONTEST_POINTS)
    # A time that has always stood apart, such as a nightly job, counts even in a flat series.
    bounded = np.where(seen > 1, np.fmin(np.fmax(coarse, least), most), coarse)
    chosen = np.where(gain > 0, seasonal, bounded)
    # One earlier value may have been an incident or the rule: either outcome is normal.
    other = np.where(seen == 1, coarse + seasonal - 2 * chosen, 0)
    return seasonal, chosen, np.maximum([other, -other], 0)


def _unseen(clock: Ints) -> Floats:
    """Doubt, as a share of the expected value, about a first day and a first weekend."""
    age = clock - clock[:, :1]
    weekend = (clock // DAY + 3) % 7 >= 5
    first_day = (age < DAY) & (np.arange(clock.shape[1]) < 48)
    first_week = age < 7 * DAY
    above = np.where(first_day, 2.0, first_week & ~weekend & weekend[:, :1] & (age < 5 * DAY))
    below = np.where(first_day, 0.7, 0.5 * (first_week & weekend))
    return np.array([above, below])


def _pool_rare(values: Floats, weights: Floats, expected: Floats) -> Floats:
    """The pooled rate where buckets hold so few cases that the median rate is just 0 or 1."""
    usual_weight = trailing.mean(weights, LEVEL_POINTS)
    pooled = trailing.mean(values * weights, LEVEL_POINTS) / np.maximum(usual_weight, 1e-300)
    rare = np.minimum(expected, 1 - expected) * usual_weight < 2
    return np.where(rare & trailing.always((values >= 0) & (values <= 1)), pooled, expected)
