"""`liveness`: which sources have gone silent while a heartbeat carries on."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.analysis.charts import bar_chart
from scoutbench.analysis.frames import (
    Frame,
    amounts_of,
    as_table,
    column_names,
    require_free,
    require_times,
)
from scoutbench.analysis.results import Result, captioned, label, plural
from scoutbench.domain.clock import (
    DurationLike,
    TimeLike,
    format_duration,
    parse_duration,
    parse_time,
)
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError

_COLUMNS = ("status", "last_seen", "silent_for", "usual_gap", "expected", "events")


@dataclass(frozen=True, kw_only=True)
class Liveness(Result):
    sources: pl.DataFrame
    """The `by` columns, status, last_seen, silent_for, usual_gap, expected (missed) and events.

    A status is `silent`, `alive`, `new` (too little history) or `unknown` (late, but the heartbeat
    has not done enough since to tell). The silent come first, those that missed most at the top.
    """
    stopped: bool
    """Whether the heartbeat itself is late. That is one finding, not one for each source."""
    by: list[str]

    @property
    def silent(self) -> pl.DataFrame:
        return self.sources.filter(status="silent")

    @property
    def description(self) -> str:
        whole = "The heartbeat itself has stopped. " if self.stopped else ""
        count = plural(len(self.sources), "source")
        if self.silent.is_empty():
            return whole.strip() or f"None of {count} is silent."
        row = self.silent.row(0, named=True)
        return (
            f"{whole}{len(self.silent):,} of {count} went silent while the heartbeat carried on: "
            f"{self._name(row)} has sent nothing for {format_duration(row['silent_for'])}, "
            f"where about {plural(row['expected'], 'event')} should have come."
        )

    @property
    def chart(self) -> Json:
        rows = self.sources.head(15).to_dicts()
        # Hours alone would give the longest bar to a source that always rests at weekends.
        gaps = [row["silent_for"] / row["usual_gap"] if row["usual_gap"] else None for row in rows]
        names = [f"{self._name(row)} ({row['status']})" for row in rows]
        unit = "silence, in multiples of its longest usual gap"
        spec = bar_chart({"source": names, unit: gaps}, label="source", value=unit)
        return captioned(spec, "Liveness", self.description)

    def _name(self, row: Json) -> str:
        return ", ".join(label(row[name], 40) for name in self.by)


def liveness(
    frame: Frame,
    by: str | Iterable[str],
    *,
    now: TimeLike,
    time: str = "timestamp",
    count: str | None = None,
    heartbeat: Frame | None = None,
    min_expected: float = 20,
    min_history: DurationLike = "2d",
) -> Liveness:
    """Judge each source's present silence against its own past gaps and against a heartbeat.

    Rows are events, or with `count` buckets of them. The heartbeat is all the other sources, or
    the frame `heartbeat` with the same `time` and `count` columns. A source is silent when its gap
    is unusually long both on the clock and in heartbeats, so nights, weekends and daily jobs stay
    quiet, and when it has missed `min_expected` events.
    """
    names = column_names(by)
    if not names:
        raise InvalidError("liveness needs `by`: the column that names the source.")
    table = as_table(frame, time, count, *names)
    require_free(names, _COLUMNS)
    moment = parse_time(now, ZoneInfo("UTC"))
    rows = _activity(table, time, count, moment, source=pl.struct(names))
    beats = rows
    if heartbeat is not None:
        beats = _activity(as_table(heartbeat, time, count, what="`heartbeat`"), time, count, moment)
    at, n = pl.col("at"), pl.col("n")
    beats = beats.group_by("at").agg(n.sum()).sort("at").select(at, clock=n.cum_sum())
    total = beats["clock"].max() or 0
    step = beats["at"].diff().median() or timedelta(0)

    own = n.cum_sum().over("source") if heartbeat is None else pl.lit(0)
    clock = pl.col("clock")
    sources = (
        rows.join_asof(beats, on="at")
        .with_columns(clock=clock.fill_null(0) - own)
        .group_by("source")
        .agg(
            events=n.sum(),
            times=pl.len(),
            last_seen=at.last(),
            history=at.last() - at.first(),
            usual_gap=_usual(at),
            usual_beats=_usual(clock),
            past=clock.last() - clock.first(),
            since=total - clock.last() - (n.sum() if heartbeat is None else 0),
        )
        .with_columns(
            silent_for=moment - pl.col("last_seen"),
            expected=pl.col("events") * pl.col("since") / pl.max_horizontal("past", 1),
        )
    )
    young = (pl.col("history") < parse_duration(min_history)) | (pl.col("times") < 3)
    # A daily job never misses many events, but it is so regular that one missed turn is enough.
    missed = (pl.col("expected") >= min_expected) | (
        (pl.col("times") >= 7) & (pl.col("history") > 0.7 * pl.col("usual_gap") * pl.col("times"))
    )
    carried_on = pl.col("since") > 1.5 * pl.col("usual_beats")
    status = (
        pl.when(young)
        .then(pl.lit("new"))
        .when(~_late(pl.col("silent_for"), pl.col("usual_gap"), step))
        .then(pl.lit("alive"))
        .when(carried_on & missed)
        .then(pl.lit("silent"))
        .otherwise(pl.lit("unknown"))
    )
    judged = sources.select(pl.col("source").struct.unnest(), status.alias("status"), *_COLUMNS[1:])
    stopped = len(beats) > 2 and beats.select(_late(moment - at.last(), _usual(at), step)).item()
    return Liveness(
        sources=judged.sort(pl.col("status") != "silent", -pl.col("expected"), *names),
        stopped=stopped,
        by=names,
    )


def _activity(
    table: pl.DataFrame, time: str, count: str | None, now: datetime, **keys: pl.Expr
) -> pl.DataFrame:
    rows = table.select(**keys, at=require_times(table, time), n=amounts_of(table, count))
    rows = rows.filter(pl.col("n") > 0, pl.col("at") <= now)
    return rows.group_by(*keys, "at").agg(pl.col("n").sum()).sort("at")


def _usual(position: pl.Expr) -> pl.Expr:
    """The longest past gap. Once weekends have come twice, the second longest, so that one past
    outage does not hide its repeat."""
    gaps = position.diff().drop_nulls()
    seasoned = pl.col("at").last() - pl.col("at").first() >= timedelta(days=15)
    return pl.when(seasoned).then(gaps.top_k(2).min()).otherwise(gaps.max())


def _late(silence: pl.Expr, usual: pl.Expr, step: object) -> pl.Expr:
    # A bucket is stamped with its start, so even a fresh one is up to two steps old.
    return silence > usual + pl.max_horizontal(usual / 2, pl.lit(step) * 1.5)
