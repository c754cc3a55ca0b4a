"""Grouping flagged buckets into episodes, so that one problem is one report."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies.blocks import DAY, HOUR, instants, wall_clock
from scoutbench.analysis.anomalies.scored import Roles
from scoutbench.analysis.frames import Frame, as_polars, column_names, require_columns
from scoutbench.domain.records import Listing
from scoutbench.errors import InvalidError

USUAL_GAP = 6 * HOUR


@dataclass(frozen=True, kw_only=True)
class Episode:
    """Flags in one direction that are close in time, in any segments. Times are in UTC."""

    onset: datetime
    until: datetime
    """The end of the last flagged bucket."""
    direction: Literal["up", "down"]
    segments: list[dict[str, Any]]
    """The flagged segments, the one with the peak first. Empty for a single series."""
    peak_at: datetime
    """The flagged bucket furthest from its expected value."""
    observed: float
    expected: float
    magnitude: float
    """The highest score: above 1, and about 2 when as large as the worst before it."""
    recovered: bool
    """Whether every segment has since come back, and stayed back for longer than the gap."""


def episodes(
    scored: Frame,
    *,
    time: str | None = None,
    value: str | None = None,
    by: str | Iterable[str] | None = None,
    gap: int | None = None,
) -> Listing[Episode]:
    """The episodes in a result of `anomalies`, oldest first.

    `time`, `value` and `by` default to what `anomalies` was given; name them again for a frame
    that was filtered or joined since. Up to `gap` buckets without a flag may lie inside an
    episode: by default six hours' worth, and at least one.
    """
    frame = as_polars(scored)
    roles = getattr(scored, "roles", None) or Roles()
    time, value = time or roles.time, value or roles.value
    names = column_names(roles.by if by is None else by)
    require_columns(frame, time, value, *names, "expected", "score", "anomaly")
    if gap is not None and (not isinstance(gap, int) or gap < 0):
        raise InvalidError(f"The gap must be a whole number of buckets from 0 up, not {gap!r}.")
    if not frame["anomaly"].any():
        return Listing()

    rows = frame.select(
        instants(frame[time]).alias("at"),
        observed=pl.col(value).cast(pl.Float64),
        expected="expected",
        score="score",
        anomaly="anomaly",
        segment=pl.struct(names) if names else pl.lit(0),
    ).drop_nulls("at")
    step = _step(rows["at"].unique().sort())
    gap = max(1, USUAL_GAP // step) if gap is None else gap
    rows = rows.drop_nulls("expected").with_columns(up=pl.col("observed") > pl.col("expected"))

    # The half step absorbs days of 23 or 25 hours, and months of any length.
    apart = pl.col("at").dt.epoch("us").diff() > (gap + 1.5) * step
    starts = (apart | (pl.col("up") != pl.col("up").shift())).fill_null(True)
    flags = rows.filter("anomaly").sort("up", "at", maintain_order=True)
    groups = flags.with_columns(episode=starts.cum_sum()).partition_by("episode")
    calm = rows.filter(pl.col("anomaly").any().over("segment") & ~pl.col("anomaly"))
    found = (
        _episode(group, step, segmented=bool(names), recovered=_is_back(group, calm, gap + 1))
        for group in groups
    )
    return Listing(sorted(found, key=lambda episode: episode.onset))


def _step(times: pl.Series) -> int:
    """The bucket's length in microseconds."""
    gaps = np.diff(wall_clock(times).to_numpy())
    return int(np.quantile(gaps[gaps > 0], 0.25, method="lower")) if (gaps > 0).any() else HOUR


def _is_back(flags: pl.DataFrame, calm: pl.DataFrame, buckets: int) -> bool:
    """Whether each flagged segment has since been at least half way back for `buckets` buckets.

    The end of the flags proves nothing, because a change that lasts stops being flagged. Nor does
    being near the expected value, which follows such a change in the end.
    """
    sign = 1 if flags["up"][0] else -1
    observed, expected = sign * pl.col("observed"), sign * pl.col("expected")
    depths = flags.group_by("segment").agg(
        half=(observed - expected).mean() / 2,
        usual=expected.abs().mean(),
        midway=((observed + expected) / 2).max(),
    )
    # A quiet hour has less to lose than the busy ones that were flagged.
    share = (expected.abs() / pl.col("usual")).fill_nan(1).clip(0, 1)
    near = observed - expected <= pl.col("half") * share
    since = calm.filter(pl.col("at") > flags["at"].max()).join(depths, on="segment").sort("at")
    stayed = (near.cast(pl.Int32).rolling_sum(buckets) == buckets).any()
    returned = (observed < pl.col("midway")).any()
    verdicts = since.group_by("segment").agg(back=stayed & returned)
    return verdicts["back"].sum() == depths.height


def _episode(flags: pl.DataFrame, step: int, *, segmented: bool, recovered: bool) -> Episode:
    worst_first = (flags["observed"] - flags["expected"]).abs().arg_sort(descending=True)
    peak = flags.row(worst_first[0], named=True)
    segments = flags["segment"].gather(worst_first).unique(maintain_order=True).to_list()
    return Episode(
        onset=_utc(flags["at"][0]),
        until=_end(flags["at"].tail(1), step),
        direction="up" if peak["up"] else "down",
        segments=segments if segmented else [],
        peak_at=_utc(peak["at"]),
        observed=peak["observed"],
        expected=peak["expected"],
        magnitude=float(flags["score"].to_numpy().max()),
        recovered=recovered,
    )


def _end(start: pl.Series, step: int) -> datetime:
    """Where the bucket ends. Days and months follow the calendar of the column's zone."""
    if step >= 28 * DAY and start[0].day == 1:
        length = f"{round(step / DAY / 30.4)}mo"
    else:
        length = f"{step}us" if step % DAY else f"{step // DAY}d"
    return _utc(start.dt.offset_by(length)[0])


def _utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
