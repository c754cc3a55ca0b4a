"""Following episodes from run to run, so that each is one report from onset to recovery."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from scoutbench.domain.clock import format_duration
from scoutbench.domain.memory import segment_pairs
from scoutbench.domain.records import Json
from scoutbench.domain.reports import Problem, segment_label
from scoutbench.running.reporting import Reporting

if TYPE_CHECKING:
    from scoutbench.analysis.episodes import Episode
    from scoutbench.running.watching import Subject, Watch

LONG = timedelta(hours=11)
"""An episode is news again each time that its length doubles from this. It is under half a day,
so that a second day counts when a clock change has made it short."""
YOUNG = timedelta(days=7)
"""Where history is too short to say what was usual before an episode, calm buckets are enough.
An older one may only have outlived the history that is read."""


class Following(Reporting):
    def watch(
        self,
        table: str = "events",
        measure: str = "count(*)",
        *,
        name: str | None = None,
        direction: str = "both",
        sensitivity: float = 1.0,
        segment_sensitivity: float = 1.0,
        min_rows: float = 0,
        fresh: bool = True,
        **series: Any,
    ) -> "Watch":
        """Judge a measure as a whole and by its `dimensions`. Options are those of `series`.

        `name` is what reports call it, and tells apart the watches of one scout.
        """
        from scoutbench.running.watching import Subject, Watch

        return Watch.of(
            self._without_muted(Subject(table=table, measure=measure, **series)),
            partial(self.series, fresh=fresh),
            key=(name or table)[:100],
            name=name or self.request.config.display_name or self.request.config.short_name,
            zone=self.zone,
            direction=direction,
            sensitivity=sensitivity,
            segment_sensitivity=segment_sensitivity,
            min_rows=min_rows,
        )

    def follow(self, watch: "Watch") -> Iterator[Json]:
        """The episodes with new flags, each as arguments for `report`, oldest first.

        An episode keeps its key however it moves between segments. One that has ended is marked
        recovered.
        """
        from scoutbench.running.watching.wording import Account

        prefix = f"{watch.key}:"
        problems = [p for p in self.problems if p.key.startswith(prefix)]
        first_new = watch.scored.filter("anomaly", "new").select(pl.min("timestamp")).item()
        if first_new is None and not problems:
            return
        if self.request.ticket.routine:  # under other parameters, a missing flag proves nothing
            for problem in problems:
                if not any(_continues(problem, prefix, episode) for episode in watch.episodes):
                    self._recover_if_back(watch, problem.key, problem)
        for episode in watch.episodes:
            known = [problem for problem in problems if _continues(problem, prefix, episode)]
            keys = [problem.key for problem in known]
            segments = known[0].segments if known else []
            if first_new and first_new < episode.until and watch.flags(episode)["new"].any():
                account = Account(watch, episode, self.annotations())
                finding, segments = account.finding(), account.named
                finding["evidence"].append(self._window_evidence(watch.subject, episode))
                where = f":{segment_label(segments[0])}" if segments else ""
                keys = keys or [f"{prefix}{episode.direction}{where}"[:300]]
                earlier = next((p for p in problems if p.key == keys[0]), None)
                yield {
                    "key": keys[0],
                    **finding,
                    "news": news_of(earlier, episode.onset, episode.until),
                }
            for key in keys if episode.recovered else ():
                self._recover_if_back(watch, key, replace(episode, segments=segments))

    def _window_evidence(self, subject: "Subject", episode: "Episode") -> Json:
        """The flagged window straight from the table, as a query that a reader can run again."""
        query = subject.window_query(self.reader.snapshot.table(subject.table))
        rows = self.sql(query, {"onset": episode.onset, "until": episode.until}, guarded=True)
        return self.evidence(rows, "The flagged window, from the table")

    def _recover_if_back(self, watch: "Watch", key: str, span: "Problem | Episode") -> None:
        if not (span.onset and span.until):
            return
        rose = key.startswith(f"{watch.key}:up")
        back = watch.is_back(next(iter(span.segments), {}), span.onset, span.until, rose=rose)
        if back or (back is None and self.now - span.onset < YOUNG):
            text = f"Back in its usual range after {format_duration(span.until - span.onset)}."
            self.recovered(key, text, at=span.until + timedelta(seconds=1))

    def _without_muted(self, subject: "Subject") -> "Subject":
        """Muted segments are left out at the source, so that they do not move the whole either."""
        names = {name.removeprefix("properties."): name for name in subject.dimensions}
        for note in self.request.notes:
            pairs = dict(sorted(segment_pairs(note.mute_segment or {})))
            if pairs and pairs.keys() <= names.keys():
                table = self.reader.snapshot.table(subject.table)
                subject = subject.without(table, {names[k]: v for k, v in pairs.items()})
                remark = f"Left out {segment_label(pairs)}, which note {note.id} mutes."
                self.remarks += [] if remark in self.remarks else [remark]
        return subject


def _continues(problem: Problem, prefix: str, episode: "Episode") -> bool:
    if not (problem.onset and problem.until and problem.key.startswith(prefix + episode.direction)):
        return False
    return problem.onset < episode.until and episode.onset < problem.until


def news_of(problem: Problem | None, onset: datetime, until: datetime) -> str | None:
    """Why a known problem is worth rewriting, now that it runs from `onset` to `until`."""
    if problem is None or problem.until is None:
        return None
    if problem.until <= onset:
        return "it has happened again"
    before, now = (_doublings(end - onset) for end in (problem.until, until))
    lasted = format_duration(until - onset)
    return f"it has lasted {lasted}" if now > before else None


def _doublings(length: timedelta) -> int:
    return (length // LONG).bit_length()
