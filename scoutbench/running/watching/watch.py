"""A measure judged as a whole, by each of its dimensions, and by all of them together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.anomalies import anomalies
from scoutbench.analysis.attribution import Drivers, drivers
from scoutbench.analysis.episodes import Episode, episodes
from scoutbench.analysis.results import Result
from scoutbench.domain.records import Json, Listing, plain
from scoutbench.domain.words import plural
from scoutbench.running.watching.subject import Subject

CUT = "_cut"
"""Which of `Watch.cuts` a row belongs to. Dimensions outside its cut are NULL."""


@dataclass(frozen=True, kw_only=True)
class Watch(Result):
    subject: Subject
    name: str
    """What reports call the measure."""
    key: str = ""
    """What the keys of its reports start with."""
    zone: ZoneInfo
    series: pl.DataFrame
    cuts: list[tuple[str, ...]]
    """The sets of dimensions, from none to all."""
    summed: bool
    """Whether the measure is a count or a sum, as against a ratio, an average or a quantile."""
    direction: str = "both"
    sensitivity: float = 1.0
    segment_sensitivity: float = 1.0
    """Multiplies `sensitivity` for the segments. At 0 they only explain a move of the whole."""
    min_rows: float = 0
    """A segment is not flagged in a bucket with fewer rows, unless it usually has so many."""

    @classmethod
    def of(cls, subject: Subject, series: Callable[..., Any], **fields: Any) -> Self:
        """Read each cut with `series`. A broad move shows in the whole, a narrow one in a part."""
        names = list(subject.dimensions)
        wanted = [[], *([name] for name in names), *([names] if len(names) > 1 else [])]
        options = {key: value for key, value in vars(subject).items() if value}
        frames = [series(**options | {"dimensions": cut}) for cut in wanted]
        parts = (frame.with_columns(pl.lit(cut).alias(CUT)) for cut, frame in enumerate(frames))
        return cls(
            subject=subject,
            series=pl.concat(parts, how="diagonal_relaxed"),
            cuts=[tuple(frame.dimensions) for frame in frames],
            summed=not frames[0].weighted,
            **fields,
        )

    def judged(self, **settings: Any) -> Self:
        """The same rows under another `direction` or `sensitivity`, without reading them again."""
        return replace(self, **settings)

    @cached_property
    def scored(self) -> pl.DataFrame:
        """The whole is judged by itself, so that a thousand segments do not raise its bar."""
        whole = pl.col(CUT) == 0
        parts = [self.series.filter(whole), self.series.filter(~whole)][: len(self.cuts)]
        scored = pl.concat(
            anomalies(
                part,
                by=self._by,
                weight=None if self.summed else "weight",
                direction=self.direction,
                sensitivity=self.sensitivity * share,
            )
            for part, share in zip(parts, (1, self.segment_sensitivity), strict=False)
        )
        if not self.min_rows:
            return scored
        rows = pl.max_horizontal("weight", pl.col("weight").mean().over(self._by)).fill_null(0)
        return scored.with_columns(pl.col("anomaly") & (whole | (rows >= self.min_rows)))

    @cached_property
    def episodes(self) -> Listing[Episode]:
        """Oldest first. The segment `{}` is the whole."""
        found = episodes(self.scored, by=self._by)
        return Listing(replace(e, segments=[*map(self.segment, e.segments)]) for e in found)

    def segment(self, row: Json) -> Json:
        """The segment that a row of `scored` belongs to."""
        return {name: row[name] for name in self.cuts[row[CUT]]}

    def rows(self, segment: Json | None = None) -> pl.DataFrame:
        """One segment's verdicts in time order, by default the whole's."""
        cut = next((i for i, names in enumerate(self.cuts) if {*names} == {*(segment or ())}), None)
        if cut is None:
            return self.scored.clear()
        rows = self.scored.filter(pl.col(CUT) == cut)
        for name, value in (segment or {}).items():
            # A stored segment has been through JSON, where a date is text.
            typed = rows[name].unique()
            same = typed.filter([plain(v) == plain(value) for v in typed])
            rows = rows.filter(pl.col(name).is_in(same.implode(), nulls_equal=True))
        return rows.sort("timestamp")

    def flags(self, episode: Episode) -> pl.DataFrame:
        """The flagged rows of every cut."""
        rose = (pl.col("value") > pl.col("expected")) == (episode.direction == "up")
        return self.scored.filter("anomaly", rose, between(episode.onset, episode.until))

    def drivers(self, episode: Episode) -> Drivers | None:
        """Which segments explain the gap between expected and observed in the flagged buckets."""
        if not (names := self.cuts[-1]):
            return None
        cells = self.scored.filter(pl.col(CUT) == len(self.cuts) - 1)
        flagged = pl.col("timestamp").is_in(self.flags(episode)["timestamp"].unique().implode())
        if self.summed:
            after = cells.filter(flagged)
            before = after.with_columns(value=pl.col("expected").fill_null(0))
            return drivers(before, after, names, value="value")
        # Against each cell's usual weight, so that a shift in mix shows as one.
        usual = pl.col("weight").filter(pl.col("timestamp").dt.epoch() < _micros(episode.onset))
        after = cells.with_columns(usual=usual.mean().over(names).fill_null(0)).filter(flagged)
        typical = pl.coalesce("expected", "value")
        before = after.with_columns(value=typical * pl.col("usual"), weight="usual")
        after = after.with_columns(value=pl.col("value") * pl.col("weight"))
        sides = (side.drop_nulls("value") for side in (before, after))
        return drivers(next(sides), next(sides), names, value="value", per="weight")

    def is_back(
        self, segment: Json, onset: datetime, until: datetime, *, rose: bool
    ) -> bool | None:
        """Whether the first or the latest day after an episode lies mostly in the band that the
        same times of the week had before it. None when they had no band.

        The detector accepts a level that lasts as the new normal, which is no recovery.
        """
        rows = self.rows(segment)
        rows = (self.rows() if rows.is_empty() else rows).drop_nulls("value")
        time, day = pl.col("timestamp"), timedelta(days=1)
        phase = [time.dt.weekday().alias("day"), time.dt.time().alias("time")]
        earlier = rows.filter(time.dt.epoch() < _micros(onset)).drop_nulls("expected")
        bands = earlier.group_by(phase).agg(pl.col("low", "high").last())
        later = rows.filter(time.dt.epoch() >= _micros(until)).select(time, "value", *phase)
        if len(later) < 2:
            return False
        if (later := later.join(bands, on=["day", "time"])).is_empty():
            return None
        beyond = pl.col("value") > pl.col("high") if rose else pl.col("value") < pl.col("low")
        days = (time < time.min() + day, time > time.max() - day)
        shares = (later.select(beyond.fill_null(False).filter(one).mean()).item() for one in days)
        return any(share < 0.5 for share in shares)

    @property
    def description(self) -> str:
        buckets = self.series["timestamp"].n_unique()
        segments = self.series.select(self._by).n_unique() - 1
        where = f" and {plural(segments, 'segment')}" if segments > 0 else ""
        found = plural(len(self.episodes), "episode")
        return f"{self.name}: {found} in {plural(buckets, 'bucket')}{where}."

    @property
    def chart(self) -> Json:
        return self.chart_of({}, self.description)

    def chart_of(self, segment: Json, title: str, annotations: Iterable[Any] = ()) -> Json:
        rows = self.rows(segment)
        return charts.series_chart(rows, title=title, zone=self.zone, annotations=annotations)

    @property
    def _by(self) -> list[str]:
        return [CUT, *self.cuts[-1]]


def between(start: datetime, end: datetime) -> pl.Expr:
    """The buckets that start in a half-open window, whatever the column's zone."""
    return pl.col("timestamp").dt.epoch().is_between(_micros(start), _micros(end), closed="left")


def _micros(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)
