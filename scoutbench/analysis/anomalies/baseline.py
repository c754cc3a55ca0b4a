"""What to expect of each point: the recent level, the time of day, or the time of week."""

from dataclasses import dataclass

import numpy as np

from scoutbench.analysis.anomalies import trailing
from scoutbench.analysis.anomalies.blocks import DAY, HOUR, MINUTE, Block
from scoutbench.analysis.anomalies.trailing import Bools, Floats, Ints

DAYS = 14
WEEKS = 5
LEVEL_POINTS = 336
CONTEST_POINTS = 1000
"""How far back the errors count that choose between two forecasts."""


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """Arrays with two leading entries hold a distance above and a distance below."""

    expected: Floats
    level: Floats
    """The recent median, whatever the season."""
    doubt: Floats
    """How far off a second forecast lies, where the past cannot tell which of two holds."""
    decline: Floats
    """How far the trend has lowered the forecast in two weeks."""
    unseen: Bools
    """Whether the point is on a first day or weekend, of which nothing is known yet."""
    allowance: Floats
    """Extra room: on a first day or weekend, a day of 23 or 25 hours, and after a steep decline."""


def baseline(block: Block) -> Baseline:
    values, chunks = block.values, block.chunks
    days = _same_time(block.clock, range(1, DAYS + 1))
    weeks = _same_time(block.clock, range(7, 7 * WEEKS + 1, 7))
    past = _smoothed(values, block.clock)

    level = chunks.spread(chunks.quantiles(values, (0.5,), LEVEL_POINTS)[0])
    daily, usual, day_doubt = _refine(values, level, _at(past, days), days)

    then = _at(past, weeks)
    moved = _follow_trend(then, daily, days[:, 0], weeks)
    _, expected, week_doubt = _refine(values, usual, moved, weeks)

    expected = np.clip(expected, *block.bounds)
    if block.weights is not None:
        expected = np.where(block.is_rate, _pool_rare(values, block.weights, expected), expected)
    odd_hour = (block.clocks_change & block.is_daily) / 24
    unseen = _unseen(block.clock, weeks)
    allowance = (unseen + odd_hour) * abs(expected)
    # A long outage looks like a steep decline, and the return from it is no spike.
    decline = np.fmax.reduce(then[:, :2] - moved[:, :2], axis=1, initial=0)
    allowance[0] += np.maximum(decline - abs(expected) / 4, 0)
    return Baseline(
        expected=expected,
        level=level,
        doubt=np.maximum(day_doubt, week_doubt),
        decline=decline,
        unseen=unseen[1] > 0,
        allowance=allowance,
    )


def _smoothed(values: Floats, clock: Ints) -> Floats:
    """The median of five where points are at most a minute apart: one minute is no season.

    It is centred, but reaches minutes ahead and is read a day later at the earliest.
    """
    dense = abs(clock[:, 4:] - clock[:, :-4]) < 5 * MINUTE
    if not dense.any():
        return values
    a, b, middle, c, d = (values[:, shift : values.shape[1] - 4 + shift] for shift in range(5))
    lower = np.maximum(np.minimum(a, b), np.minimum(c, d))
    upper = np.minimum(np.maximum(a, b), np.maximum(c, d))
    medians = np.clip(middle, np.minimum(lower, upper), np.maximum(lower, upper))
    smooth = values.copy()
    np.copyto(smooth[:, 2:-2], medians, where=dense)
    return smooth


def _same_time(clock: Ints, days: range) -> Ints:
    """The position of the point so many days before each, or -1, by segment, lag and point."""
    clock = np.maximum.accumulate(clock, axis=-1)  # The hour that repeats when clocks go back.
    length = (clock[:, -1] - clock[:, 0]).max() + HOUR
    lags = DAY * np.array([day for day in days if day * DAY <= length] or days[:1])[:, None]
    found = np.empty((len(clock), len(lags), clock.shape[1]), np.int64)
    for times, out in zip(clock, found, strict=True):
        gaps = np.diff(times, prepend=times[0])
        if (step := gaps[-1]) and DAY % step == 0 and (gaps[1:] == step).all():
            np.maximum(np.arange(len(times)) - lags // step, -1, out=out)
            continue
        # Readings seldom fall on the same instant each day, so the nearest within half a step does.
        slack = np.minimum(np.minimum(gaps, trailing.shifted(gaps)), HOUR) // 2
        nearest = times.searchsorted(times - slack - lags)
        out[:] = np.where(times.take(nearest) <= times + slack - lags, nearest, -1)
    return found


def _at(values: Floats, positions: Ints) -> Floats:
    """Each segment's values at `positions`, and NaN at -1."""
    padded = np.concatenate([values, np.full((len(values), 1), np.nan)], axis=1)
    if len(positions) == 1:
        found: Floats = padded.take(positions[0], axis=1)
    else:
        found = np.stack([row.take(at) for row, at in zip(padded, positions, strict=True)])
    return found


def _follow_trend(then: Floats, daily: Floats, yesterday: Ints, weeks: Ints) -> Floats:
    """Past weeks' values, moved by how the daily forecast's mean over a day has changed since."""
    points = np.arange(daily.shape[1])
    running = daily.cumsum(axis=1)
    start = np.maximum.accumulate(yesterday, axis=1)
    level = (running - np.where(start < 0, 0, _at(running, start))) / (points - start)
    # In the first week the daily forecast still swings with the weekday, so its end stands in.
    settled = (weeks >= 0).any(axis=1).argmax(axis=1)[:, None, None]
    level_then = _at(level, np.maximum(weeks, settled))
    # In proportion to the value, so that a closed day stays at zero.
    size = np.maximum(abs(level_then), abs(then) / 2)
    share = abs(then) / np.where(size > 0, size, 1)
    moved: Floats = then + (level[:, None] - level_then) * share
    return moved


def _refine(
    values: Floats, coarse: Floats, past: Floats, positions: Ints
) -> tuple[Floats, Floats, Floats]:
    """The seasonal forecast from `past`, the better of it and `coarse`, and the doubt left."""
    seen = (positions >= 0).sum(axis=1, dtype=np.int8)
    past = past.swapaxes(1, 2).copy()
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
    # So may a few that stand apart by chance, in a series with no sign of this season.
    other = np.where((seen > 1) & (gain <= 0), coarse - chosen, other)
    return seasonal, chosen, np.maximum([other, -other], 0)


def _unseen(clock: Ints, weeks: Ints) -> Floats:
    """Room above and below, as a share of the expected value, on days of a kind not yet seen."""
    age = clock - clock[:, :1]
    weekend = (clock + 3 * DAY) % (7 * DAY) >= 5 * DAY  # Day zero was a Thursday.
    points = np.arange(clock.shape[1])
    first_day = (age < DAY) & (points < 48) | (points < 7)
    # A gap in the first week leaves that time unseen in the second.
    first_week = (weeks[:, 0] < 0) & (age < 14 * DAY)
    above = np.where(first_day, 2.0, first_week & ~weekend & weekend[:, :1])
    return np.array([above, 0.7 * (first_day | first_week & weekend)])


def _pool_rare(values: Floats, weights: Floats, expected: Floats) -> Floats:
    """The pooled rate where buckets hold so few cases that the median rate is just 0 or 1."""
    usual_weight = trailing.mean(weights, LEVEL_POINTS)
    pooled = trailing.mean(values * weights, LEVEL_POINTS) / usual_weight
    rare = np.minimum(expected, 1 - expected) * usual_weight < 2
    return np.where(rare, pooled, expected)
