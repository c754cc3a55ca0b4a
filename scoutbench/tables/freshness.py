"""Whether a table's silence is usual, judged by the same hours of its own earlier weeks."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np

from scoutbench.domain.clock import format_duration, format_time
from scoutbench.domain.records import Record
from scoutbench.errors import StaleError
from scoutbench.tables.catalog import Table
from scoutbench.tables.instants import micros, moment
from scoutbench.tables.series.buckets import DAY, HOUR, MINUTE, WEEK, Buckets, Ints
from scoutbench.tables.series.question import Question
from scoutbench.tables.series.totals import Floats, Totals, compute, fetch
from scoutbench.tables.sql import quote_name

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

WEEKS = 8
"""How many earlier weeks say what is usual."""

SETTLE = timedelta(minutes=15)
LONGEST_SETTLE = timedelta(days=1)
NEGLIGIBLE = 0.01
"""The share of a bucket's rows that may be missing when it closes."""

SLACK = HOUR
"""At both ends of a silence, since the rows may follow the summer time of another zone."""

# Rows come in clumps, so a silence is measured by the five-minute beats with rows that it lacks.
MISSED_BEATS = 15
FEWEST_BEATS = 5
MISSED_ROWS = 100

_BEATS = Buckets(5 * MINUTE, ZoneInfo("UTC"))


@dataclass(frozen=True, kw_only=True)
class Freshness(Record):
    table: str
    status: str
    """`fresh`, `stale`, `empty`, or `untimed` for a table without a clock."""
    latest: datetime | None = None
    """The time of the newest row."""
    description: str

    @property
    def stale(self) -> bool:
        return self.status == "stale"

    def require(self) -> None:
        if self.stale:
            raise StaleError(self.table, self.description)

    def __str__(self) -> str:
        return self.description


class Beats:
    """The five-minute stretches that hold rows: how many, and the times of the first and last."""

    def __init__(self, totals: Totals) -> None:
        self.first, self.last = totals.ints("value"), totals.ints("per")
        self.rows = totals.ints("rows")

    def __len__(self) -> int:
        return len(self.rows)

    def rows_until(self, times: Ints) -> Floats:
        """The rows up to and at each time, taking those of a beat to be evenly spread."""
        at = np.maximum(np.searchsorted(self.first, times, side="right") - 1, 0)
        part = (times - self.first[at]) / np.maximum(self.last[at] - self.first[at], 1)
        unseen = (self.rows[at] - 1) * (1 - np.where(times >= self.last[at], 1, part))
        return np.where(times < self.first[0], 0, self.rows.cumsum()[at] - unseen)


@dataclass(frozen=True)
class Pulse:
    """When a table's rows come, as one reader sees them. Times are in microseconds."""

    reader: "Reader"
    table: Table

    @cached_property
    def latest(self) -> int | None:
        now = micros(self.reader.now)
        for start in (_BEATS.floor(now), now - DAY):
            if start < now and len(beats := self._beats(start, now, "latest")):
                return int(beats.last[-1])
        newest = self.reader.latest(self.table.name)
        return micros(newest) if newest else None

    def freshness(self, allowed: timedelta | None = None) -> Freshness:
        """`allowed` is a silence to go by in place of the table's history."""
        name, now, zone = self.table.name, self.reader.now, self.reader.zone
        if self.table.time is None:
            return Freshness(table=name, status="untimed", description=f"{name} has no clock.")
        if self.latest is None:
            return Freshness(table=name, status="empty", description=f"{name} has no rows yet.")
        latest = moment(self.latest)
        if allowed is None:
            reason = self._lagging_sync() or self._unusual_silence(self.latest)
        else:
            reason = f"{format_duration(allowed)} is allowed" if now - latest > allowed else ""
        age = f"from {format_time(latest, zone)} {zone.key}, {format_duration(now - latest)} ago"
        advice = "Load newer rows, or check what feeds the table."
        return Freshness(
            table=name,
            status="stale" if reason else "fresh",
            latest=latest,
            description=f"{name} is stale: its newest row is {age}, and {reason}. {advice}"
            if reason
            else f"{name} is fresh: its newest row is {age}.",
        )

    def settle(self, length: int) -> timedelta:
        """How long after its end a bucket of this length has all but a few of its rows."""
        # Learnt once a day, and only from what had arrived, so it is the same live and replayed.
        day = moment(micros(self.reader.now) // DAY * DAY)
        minutes, rows = self.reader.snapshot.lags(self.table, day - timedelta(days=7), day)
        if not len(rows):
            return SETTLE
        waits = np.arange(micros(SETTLE), micros(LONGEST_SETTLE) + 1, 15 * MINUTE)
        missing = np.clip((minutes * MINUTE - waits[:, None]) / length, 0, 1) @ rows / rows.sum()
        return timedelta(microseconds=int(waits[min((missing > NEGLIGIBLE).sum(), len(waits) - 1)]))

    def closed_until(self, buckets: Buckets, settled: int) -> int | None:
        """The end of the last bucket that has rows past it, or only a usual silence before it."""
        if (latest := self.latest) is None:
            return None
        if self._synced_at:
            settled = min(settled, max(latest, micros(self._synced_at)))
        if (end := buckets.floor(settled)) <= latest:
            return end
        edges = buckets.edges(latest, min(end, latest + max(WEEK, 2 * buckets.length)))
        shifts = self._shifts(latest)
        if not len(shifts):
            return int(edges[0])
        rows_until = self._history.rows_until
        until_ends = rows_until(edges[1:, None] - 1 - shifts)
        missing = np.median(until_ends - rows_until(latest - shifts), axis=1)
        usual = np.median(until_ends[0] - rows_until(edges[0] - 1 - shifts))
        # Half of a count's own noise cannot read as a drop.
        complete = (missing <= 0) | (missing < max(NEGLIGIBLE * usual, usual**0.5 / 2))
        return int(edges[np.cumprod(complete).sum()])

    def began(self, start: int, end: int) -> int:
        """`start` if the table had rows by then, else the time of its first row, or `end`."""
        beats = self._beats(start - WEEK, end, "began")
        return min(max(start, int(beats.first[0])), end) if len(beats) else end

    def earlier(self, start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
        """Up to four windows like this one, in earlier weeks; in a young table, days or any."""
        zone, length = self.reader.zone, micros(end - start)
        periods = [-(-length // unit) * unit for unit in (WEEK, DAY)] + [length]
        began = self.began(micros(start) - 4 * periods[0] - HOUR, micros(start))
        for period in periods:
            steps = (timedelta(microseconds=period * count) for count in range(1, 5))
            starts = (micros(start.astimezone(zone) - step) for step in steps)
            if whole := [(moment(at), moment(at + length)) for at in starts if at >= began]:
                return whole
        return []

    def _lagging_sync(self) -> str:
        allowed = self.table.stale_after
        if self._synced_at and allowed and (lag := self.reader.now - self._synced_at) > allowed:
            return f"its source last synced {format_duration(lag)} ago"
        return ""

    def _unusual_silence(self, latest: int) -> str:
        start, now = latest + SLACK, micros(self.reader.now)
        if now - SLACK <= start:
            return ""
        end = now - max(SLACK, micros(self.settle(_BEATS.length))) - self._between_loads()
        if end <= start:
            return ""
        beats = self._history
        knows_nights = latest - beats.first[0] >= DAY
        if not knows_nights and end - start < DAY:
            return ""
        if len(shifts := self._shifts(latest)):
            missed = np.diff(np.searchsorted(beats.first, [start - shifts, end - shifts]), axis=0)
            rows = beats.rows_until(end - shifts) - beats.rows_until(start - shifts)
            # The quiet weeks decide, so that what has happened now and then is usual.
            few, least = (np.quantile(each, 0.25, method="lower") for each in (missed, rows))
            if few >= MISSED_BEATS or (few >= FEWEST_BEATS and least >= MISSED_ROWS):
                return f"at least {least:,.0f} more would usually have come by now"
        gaps = beats.first[1:] - beats.last[:-1]
        if len(gaps) >= FEWEST_BEATS and end - start > (2 + 20 / len(gaps)) * gaps.max():
            longest = format_duration(timedelta(microseconds=int(gaps.max())))
            return f"its longest silence before was {longest}"
        return ""

    def _between_loads(self) -> int:
        """A table that is loaded every night is a day behind every evening."""
        past = [at for at in self.table.loaded_at if at <= self.reader.now]
        gaps = [micros(later - earlier) for earlier, later in pairwise(past)]
        gaps = [gap for gap in gaps if gap > SLACK // 2]  # one batch may be several loads
        return int(median(gaps)) if len(gaps) >= 2 and not self.reader.replay else 0

    @property
    def _synced_at(self) -> datetime | None:
        return None if self.reader.replay else self.table.synced_at

    def _shifts(self, at: int) -> Ints:
        """How far back the same time of the week lies; in a young table, of the day or hour."""
        local = moment(at).astimezone(self.reader.zone)
        for period in (timedelta(weeks=1), timedelta(days=1), timedelta(hours=1)):
            earlier = (micros(local - count * period) for count in range(1, WEEKS + 1))
            if shifts := [at - then for then in earlier if then >= self._history.first[0]]:
                return np.array(shifts)
        return np.array([], np.int64)

    @cached_property
    def _history(self) -> Beats:
        latest = self.latest or 0
        end = min(latest + _BEATS.length, micros(self.reader.now))
        history = self._beats(latest - WEEKS * WEEK - DAY, end, "history")
        # It is empty only if every row is in the beat that has yet to end.
        return history if len(history) else self._beats(_BEATS.floor(latest), end, "latest")

    def _beats(self, start: int, end: int, use: str) -> Beats:
        """The whole beats from `start` up to `end`; if there is none, the part of one."""
        clock = quote_name(self.table.time or "")
        first, last = f"epoch_us(min({clock}))", f"epoch_us(max({clock}))"
        question = Question(table=self.table.name, measure=first, per=last)
        if len(edges := _BEATS.edges(start, end)) == 1:
            return Beats(compute(self.reader, question, np.array([edges[0], end])))
        return Beats(fetch(self.reader, question, _BEATS, edges, use))
