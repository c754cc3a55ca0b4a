"""Where buckets begin, on the workspace's wall clock. Times are microseconds since 1970."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from scoutbench.domain.clock import DurationLike, parse_duration
from scoutbench.errors import InvalidError
from scoutbench.tables.instants import micros, moment

Ints = NDArray[np.int64]

MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 31 * DAY


@dataclass(frozen=True)
class Buckets:
    """Parts of a day start at midnight, weeks on Monday, and months on the first."""

    length: int
    """On the wall clock; for months, at most."""
    zone: ZoneInfo
    months: int = 0

    @classmethod
    def parse(cls, bucket: DurationLike, zone: ZoneInfo) -> "Buckets":
        if isinstance(bucket, str) and (match := re.fullmatch(r"(1|2|3|4|6|12)mo", bucket)):
            return cls(int(match[1]) * MONTH, zone, int(match[1]))
        length = micros(parse_duration(bucket))
        part_of_day = length >= MINUTE and length % MINUTE == 0 and DAY % length == 0
        if not (part_of_day or (DAY <= length <= 366 * DAY and length % DAY == 0)):
            raise InvalidError(
                f"{bucket!r} cannot be a bucket. Use whole minutes that divide a day (5m, 1h, 6h), "
                "whole days up to a year (1d, 1w), or months (1mo, 3mo)."
            )
        return cls(length, zone)

    @property
    def usual_history(self) -> int:
        """Enough for a detector to learn the week."""
        if self.length < DAY:
            return (3 if self.length < HOUR else 6) * WEEK
        return max(16 * WEEK, 36 * self.length)

    def edges(self, start: int, end: int) -> Ints:
        """Those from the last at or before `start` to the last at or before `end`."""
        years = range(moment(start - self.length - 2 * DAY).year, moment(end + DAY).year + 1)
        pieces = [_edges_of_year(self, year) for year in years]
        edges = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        first, last = np.searchsorted(edges, [start, end], side="right")
        return edges[first - 1 : last]

    def floor(self, at: int) -> int:
        return int(self.edges(at, at)[0])


@lru_cache(maxsize=64)
def _edges_of_year(buckets: Buckets, year: int) -> Ints:
    days = range(date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal() + 1)

    def midnight(day: date) -> int:
        return micros(datetime.combine(day, time(), buckets.zone))

    if buckets.months:
        starts = [midnight(date(year, month, 1)) for month in range(1, 13, buckets.months)]
    elif buckets.length >= DAY:  # day 1 was a Monday
        starts = [midnight(date.fromordinal(d)) for d in days[:-1] if _begins(d, buckets.length)]
    else:
        midnights = [midnight(date.fromordinal(day)) for day in days]
        regular = np.arange(0, DAY, buckets.length)
        pieces = [
            start + regular if end - start == DAY else _edges_of_odd_day(buckets, day, end)
            for day, start, end in zip(days, midnights, midnights[1:], strict=False)
        ]
        return np.concatenate(pieces).astype(np.int64)
    return np.unique(np.array(starts, np.int64))


def _begins(day: int, length: int) -> bool:
    return (day - 1) % (length // DAY) == 0


def _edges_of_odd_day(buckets: Buckets, day: int, end: int) -> Ints:
    """When the clocks go back, an hour that comes twice is two buckets; a longer one stretches."""
    midnight = datetime.combine(date.fromordinal(day), time(), buckets.zone)
    edges = set()
    for offset in range(0, DAY, buckets.length):
        wall = midnight + timedelta(microseconds=offset)
        edges.add(micros(wall))
        if buckets.length <= HOUR:
            edges.add(max(micros(wall), micros(wall.replace(fold=1))))
    return np.array(sorted(edge for edge in edges if edge < end), np.int64)
