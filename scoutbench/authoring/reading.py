"""What a draft flags in recent history, judged at once from one reading of its series."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

import polars as pl

from scoutbench.analysis import Drivers, Episode, charts
from scoutbench.analysis.results import plural
from scoutbench.domain.objects import Annotation
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError
from scoutbench.replay.incidents import Incident
from scoutbench.running.querying import QuerySubject
from scoutbench.running.watching import Watch
from scoutbench.running.watching.watch import between
from scoutbench.tables.reader import Reader
from scoutbench.tables.series.question import dimension
from scoutbench.tables.sql import check_expression, literal, quote_name

RECENT = timedelta(days=90)
SAMPLE_ROWS = 50
JUDGING = ("direction", "sensitivity")
"""The parameters that change the verdicts, but not the rows."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    watch: Watch
    reader: Reader
    start: datetime
    end: datetime
    incidents: list[Incident]
    annotations: list[Annotation]

    def judged(self, parameters: Json) -> Self:
        return replace(self, watch=self.watch.judged(**{n: parameters[n] for n in JUDGING}))

    @cached_property
    def candidates(self) -> list[Episode]:
        """The episodes that would be reported, newest first."""
        return [episode for episode in self.watch.episodes if episode.until > self.start][::-1]

    @property
    def headline(self) -> str:
        """An estimate: only a backtest knows what each run saw, and what the ledger merged."""
        count = len(self.candidates)
        filed = f"about {plural(count, 'report')}" if count else "no reports"
        return f"This would have filed {filed} in {last_days(self.start, self.end)}."

    @property
    def known(self) -> str:
        """How it does on the incidents that are marked in this time."""
        if not (within := [i for i in self.incidents if i.overlaps(self.start, self.end)]):
            return ""
        hit = sum(any(i.overlaps(e.onset, e.until) for e in self.candidates) for i in within)
        return f"It flags {hit} of {plural(len(within), 'known incident')}."

    def chart(self, segment: Json) -> Json:
        """One segment's series, with a ring for each of its candidates; for the whole, for all."""
        rows = self.watch.rows(segment).filter(between(self.start, self.reader.now))
        marks = [*self.annotations, *((i.start, i.end, i.name) for i in self.incidents)]
        spec = charts.series_chart(rows, zone=self.watch.zone, annotations=marks)
        shown = [e for e in self.candidates if not segment or segment in e.segments]
        peaks = [round(episode.peak_at.timestamp()) for episode in shown]
        rings = rows.filter(pl.col("timestamp").dt.epoch("s").is_in(peaks))
        # Thinning may have dropped a peak, so rings are rows of their own. They travel with the
        # series, since a change in that data alone is drawn without compiling the chart again.
        seconds = rings["timestamp"].dt.replace_time_zone(None).dt.epoch("s")
        spec["data"]["values"].append({"seconds": [*seconds], "ring": [*rings["value"]]})
        return _with_rings(spec)

    def candidate_at(self, moment: datetime) -> Episode | None:
        """The nearest one, if it is within a slip of the mouse."""

        def distance(episode: Episode) -> timedelta:
            return max(episode.onset - moment, moment - episode.until, timedelta())

        nearest = min(self.candidates, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= (self.end - self.start) / 100 else None

    def drivers(self, episode: Episode) -> Drivers | None:
        """By the draft's dimensions; without any, by those of the table that suit."""
        subject = self.watch.subject
        if subject.dimensions or isinstance(subject, QuerySubject):
            return self.watch.drivers(episode)
        options: Json = {"per": subject.per, "where": subject.where}
        try:
            window = episode.onset, episode.until
            return self.reader.drivers(subject.table, subject.measure, after=window, **options)
        except InvalidError:  # no column suits, or nothing came before
            return None

    def sample(self, episode: Episode) -> pl.DataFrame:
        """Rows from around the peak, in the segment that was flagged; of a query, its own rows."""
        subject = self.watch.subject
        table = self.reader.snapshot.table(subject.table)
        window = {"onset": episode.onset, "until": episode.until}
        if isinstance(subject, QuerySubject):
            return self.reader.sql(subject.window_query(table), window, guarded=True)
        time = quote_name(table.time or "")
        tests = [f"{time} >= $onset", f"{time} < $until", check_expression(subject.where or "true")]
        tests += [
            f"{dimension(table, name)} is not distinct from {literal(value)}"
            for name, value in lead(episode).items()
        ]
        query = (
            f"select * from {quote_name(table.name)} where {' and '.join(tests)} "
            f"order by {time} < {literal(episode.peak_at)}, {time} limit {SAMPLE_ROWS}"
        )
        return self.reader.sql(query, window, guarded=True)


def lead(episode: Episode) -> Json:
    """The segment with the peak."""
    return next(iter(episode.segments), {})


def last_days(start: datetime, end: datetime) -> str:
    days = max(round((end - start) / timedelta(days=1)), 1)
    return f"the last {days} days" if days > 1 else "the last day"


def _with_rings(spec: Json) -> Json:
    *below, hover, flags = spec["layer"]
    x, y = flags["encoding"]["x"], flags["encoding"]["y"]
    rings = {
        "name": "candidates",
        "transform": [{"filter": "isValid(datum.ring)"}],
        "mark": {"type": "point", "size": 220, "color": charts.RED, "strokeWidth": 1.5},
        "encoding": {"x": x, "y": {**y, "field": "ring"}},
    }
    flatten, *derived = spec["transform"]
    for layer in (*below, hover):
        if "mark" in layer:
            layer["transform"] = [{"filter": "!isValid(datum.ring)"}]
    # A tooltip for every point is most of a redraw's cost, so they exist only under the mouse.
    hover["transform"].append({"filter": "hovering"})
    changes = {"pointerenter": "true", "pointerleave": "false"}
    on = [{"events": event, "update": value} for event, value in changes.items()]
    fields = [*flatten["flatten"], "ring"]
    return spec | {
        "height": 240,
        "params": [{"name": "hovering", "value": False, "on": on}],
        "data": {"values": [dict.fromkeys(fields, ()) | rows for rows in spec["data"]["values"]]},
        "transform": [{"flatten": fields}, *derived],
        "layer": [*below, hover, rings, flags],
    }
