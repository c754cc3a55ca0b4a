"""`funnel`: how many people take each of some steps, in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.analysis.charts import bar_chart
from scoutbench.analysis.frames import Frame, as_table, column_names, require_free, require_times
from scoutbench.analysis.results import Result, captioned, label, percent, plural
from scoutbench.domain.clock import TimeLike, parse_duration, parse_time
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError


@dataclass(frozen=True, kw_only=True)
class Funnel(Result):
    steps: pl.DataFrame
    """step, people, conversion (of entrants), step_conversion, median_seconds (since entering)."""
    people: pl.DataFrame
    """One row for each entrant: user, the `by` columns, entered_at, reached, entered, converted.

    The last two are 0 or 1, ready for `drivers(..., value="converted", per="entered")`.
    """

    @property
    def entered(self) -> int:
        return len(self.people)

    @property
    def converted(self) -> int:
        return int(self.people["converted"].sum())

    @property
    def conversion(self) -> float | None:
        return self.converted / self.entered if self.entered else None

    @property
    def description(self) -> str:
        names = [label(name) for name in self.steps["step"]]
        if self.conversion is None:
            return f"Nobody entered at {names[0]}."
        kept = self.steps["step_conversion"]
        worst = 1 + (kept[1:].arg_min() or 0)
        return (
            f"{percent(self.conversion)} of {plural(self.entered, 'person', 'people')} went from "
            f"{names[0]} to {names[-1]}. The weakest step, {names[worst - 1]} to {names[worst]}, "
            f"keeps {percent(kept[worst])}."
        )

    @property
    def chart(self) -> Json:
        names = [f"{place}. {label(name)}" for place, name in enumerate(self.steps["step"], 1)]
        bars = self.steps.with_columns(step=pl.Series(names))
        return captioned(bar_chart(bars, label="step", value="people"), "Funnel", self.description)


def funnel(
    frame: Frame,
    steps: Sequence[str],
    *,
    within: str | timedelta | None = None,
    now: TimeLike | None = None,
    by: str | Iterable[str] | None = None,
    user: str = "distinct_id",
    event: str = "event",
    time: str = "timestamp",
) -> Funnel:
    """Follow each person through `steps` in order, finishing `within` a time of the first step.

    Other events may come between, and steps may share a timestamp. Each time a person takes the
    first step is an attempt; the one that gets furthest counts, and gives the `by` values. With
    `now`, attempts whose time is not yet up are left out, so that they don't look like drop-offs.
    """
    kept = column_names(by)
    table = as_table(frame, user, event, time, *kept)
    if isinstance(steps, str) or len(steps) < 2:
        raise InvalidError("A funnel needs a list of at least two steps.")
    if now is not None and within is None:
        raise InvalidError("`now` needs `within`, which says when an attempt's time is up.")
    require_free(kept, {user, "entered_at", "reached", "entered", "converted"})
    limit = None if within is None else parse_duration(within)
    names = [str(step) for step in steps]
    events = (
        table.select(
            who=pl.col(user).cast(pl.String),
            what=pl.col(event).cast(pl.String),
            at=require_times(table, time),
        )
        .with_row_index("row")
        .filter(pl.col("what").is_in(names))
        .drop_nulls()
        .sort("at", "row")
        .with_columns(turn=pl.int_range(pl.len()).over("who", "what"))
    )
    attempts = events.filter(what=names[0]).select("who", "row", at0="at", turn0="turn")
    if now is not None and limit is not None:
        attempts = attempts.filter(pl.col("at0") <= parse_time(now, ZoneInfo("UTC")) - limit)
    for place in range(1, len(names)):
        attempts = _advance(attempts, events, names, place, limit)

    times = [f"at{place}" for place in range(len(names))]
    best = (
        attempts.with_columns(reached=pl.sum_horizontal(pl.col(times).is_not_null()).cast(pl.Int64))
        .sort(-pl.col("reached"), "at0", "row")
        .unique("who", keep="first", maintain_order=True)
        .sort("at0", "row")
    )
    people = table.select(user, *kept)[best["row"]].with_columns(
        entered_at=best["at0"],
        reached=best["reached"],
        entered=pl.ones(len(best), pl.Int64, eager=True),
        converted=(best["reached"] == len(names)).cast(pl.Int64),
    )
    waits = [(best[name] - best["at0"]).dt.total_microseconds() / 1e6 for name in times]
    count = pl.col("people")
    summary = pl.DataFrame(
        {"step": names, "people": [wait.count() for wait in waits]}
    ).with_columns(
        conversion=(count / count.first()).fill_nan(None),
        step_conversion=(count / count.shift(1).fill_null(count)).fill_nan(None),
        median_seconds=pl.Series([wait.median() for wait in waits], dtype=pl.Float64),
    )
    return Funnel(steps=summary, people=people)


def _advance(
    attempts: pl.DataFrame,
    events: pl.DataFrame,
    names: list[str],
    place: int,
    limit: timedelta | None,
) -> pl.DataFrame:
    """Give each attempt the time of its earliest next step, or NULL."""
    previous, at, turn = f"at{place - 1}", f"at{place}", f"turn{place}"
    options = events.filter(what=names[place]).select("who", **{at: "at", turn: "turn"})
    attempts = attempts.sort(previous, nulls_last=True).join_asof(
        options, left_on=previous, right_on=at, by="who", strategy="forward", check_sortedness=False
    )
    if earlier := [step for step in range(place) if names[step] == names[place]]:
        # One event cannot be two steps, so a step that repeats takes a later turn than before.
        later = pl.max_horizontal(turn, pl.col(f"turn{earlier[-1]}") + 1)
        attempts = attempts.with_columns(pl.when(pl.col(at).is_not_null()).then(later).alias(turn))
        attempts = attempts.drop(at).join(options, on=["who", turn], how="left")
    if limit is None:
        return attempts
    return attempts.with_columns(pl.when(pl.col(at) <= pl.col("at0") + limit).then(at).alias(at))
