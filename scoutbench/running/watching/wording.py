"""An episode in the words of a report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.analysis.attribution import Drivers, segment_name
from scoutbench.analysis.episodes import Episode
from scoutbench.analysis.results import number, percent
from scoutbench.domain.clock import format_duration
from scoutbench.domain.memory import segment_pairs
from scoutbench.domain.objects import Annotation
from scoutbench.domain.records import Json, plain
from scoutbench.running.watching.watch import CUT, Watch, between

LISTED = 20
MINOR_SHARE = 0.1
CONTEXT = timedelta(days=1)
"""An annotation this long before the onset may be its cause."""


@dataclass(frozen=True)
class Account:
    watch: Watch
    episode: Episode
    annotations: Sequence[Annotation] = ()

    def finding(self) -> Json:
        """The arguments of `run.report`, except for the key."""
        priority, reason = self._priority()
        where = f" in {segment_name(self.lead)}" if self.lead else ""
        observed, expected = self._peak["value"], self._peak["expected"]
        verb = "rose" if self.episode.direction == "up" else "fell"
        moved = f"{verb} to {number(observed)}, against {number(expected)} expected"
        title = f"{self.watch.name}{where}"
        charts = [self.watch.chart_of(self.lead, title, self.annotations)]
        return {
            "title": f"{title[:200]} {moved}",
            "summary": self._summary(f"**{escape(title)}** {moved}"),
            "evidence": self._evidence(),
            "priority": priority,
            "priority_reason": reason,
            "next_step": self._next_step(),
            "metrics": {"observed": observed, "expected": expected, "score": self._peak["score"]},
            "charts": charts + ([self._drivers.chart] if self._drivers and self.named else []),
            "entity": segment_name(self.named[0]) if self.named else self.watch.name,
            "segments": self._segments(),
            "magnitude": abs(observed - expected),
            "onset": self.episode.onset,
            "until": self.episode.until,
        }

    @cached_property
    def lead(self) -> Json:
        """The segment whose figures the report gives: the whole, if it was flagged."""
        return self.watch.segment(self._peak)

    @cached_property
    def named(self) -> list[Json]:
        """The segments that the change is pinned on; none when it is broad."""
        if self.lead:
            return [self.lead]
        return self._drivers.segments if self._drivers else []

    @cached_property
    def _flags(self) -> pl.DataFrame:
        return self.watch.flags(self.episode)

    @cached_property
    def _peak(self) -> Json:
        gap, whole = (pl.col("value") - pl.col("expected")).abs(), pl.col(CUT) == 0
        # A tiny segment can score highest, but must not head a report on a far larger change.
        weighty = whole | (gap >= gap.max() / 2) if self.watch.summed else pl.lit(True)
        strongest = self._flags.filter(weighty).sort(whole, "score", CUT, maintain_order=True)
        own = self.watch.rows(self.watch.segment(strongest.row(-1, named=True)))
        own = own.join(self._flags, on=[CUT, "timestamp", "score"], how="semi")
        return own.sort(gap).row(-1, named=True)

    @cached_property
    def _drivers(self) -> Drivers | None:
        """A move that the whole does not show needs no search: its segment was flagged."""
        return None if self.lead else self.watch.drivers(self.episode)

    def _segments(self) -> list[Json]:
        """The named segments, and any flagged cell that lies outside them."""
        finest = len(self.watch.cuts[-1])
        flagged = [segment for segment in self.episode.segments if segment]
        if not self.named:
            return [segment for segment in flagged if len(segment) == 1][:LISTED]
        named = [segment_pairs(segment) for segment in self.named]
        cells = (segment for segment in flagged if len(segment) == finest)
        apart = [cell for cell in cells if not any(n <= segment_pairs(cell) for n in named)]
        return [*self.named, *apart][:LISTED]

    def _priority(self) -> tuple[str, str]:
        far = self._peak["score"] >= 2
        gap = abs(self._peak["value"] - self._peak["expected"])
        large = gap >= abs(self._peak["expected"]) / 2
        scope = "One segment" if self.lead else "The whole measure"
        reason = f"{scope} is {'far ' if far and large else ''}outside its usual range."
        if self.lead and self.watch.summed:
            whole = self.watch.rows().filter(between(self.episode.onset, self.episode.until))
            if gap < MINOR_SHARE * (whole.select(pl.col("high").abs().min()).item() or 0):
                return "P3", f"{reason} The change is a small part of the whole."
        return f"P{3 - (far and large) - (not self.lead)}", reason

    def _summary(self, headline: str) -> str:
        onset, until = self.episode.onset, self.episode.until
        lines = [
            f"{headline}, {self._at(self._peak['timestamp'])}. It left its usual range "
            f"{self._at(onset)}, and has been outside it for {format_duration(until - onset)}."
        ]
        if self._drivers:
            lines.append(_explanation(self._drivers))
        if others := [s for s in self._segments() if s not in self.named][:5]:
            names = "; ".join(escape(segment_name(segment)) for segment in others)
            lines.append(f"{'Also' if self.named else 'Most'} affected: {names}.")
        lines += marks_near(self.annotations, onset, until, self.watch.zone)
        return "\n\n".join(lines)

    def _evidence(self) -> list[Json]:
        subject = self.watch.subject
        what = subject.measure + (f" per {subject.per}" if subject.per else "")
        what += f" in {subject.table}" + (f" where {subject.where}" if subject.where else "")
        figures = ["timestamp", pl.col("value").alias("observed"), "expected", "low", "high"]
        window = self.watch.rows(self.lead).filter(between(self.episode.onset, self.episode.until))
        furthest = (pl.col("value") - pl.col("expected")).abs()
        rows = window.top_k(LISTED, by=furthest).sort("timestamp").select(figures).to_dicts()
        pieces = [{"text": f"{what}, by {subject.bucket}"[:2_000], "rows": rows}]
        if self._drivers and self._drivers.contributions:
            rows = [
                {"segment": c.name, "observed": c.after, "expected": c.before, "share": c.share}
                for c in self._drivers.contributions
            ]
            pieces.append({"text": "Drivers, over the flagged buckets", "rows": rows})
        if len(parts := self._flags.filter(pl.col(CUT) > 0).sort("score", descending=True)):
            parts = parts.unique([CUT, *self.watch.cuts[-1]], keep="first", maintain_order=True)
            rows = [
                {"segment": segment_name(self.watch.segment(row)), "timestamp": row["timestamp"]}
                | {"observed": row["value"], "expected": row["expected"]}
                for row in parts.head(LISTED).to_dicts()
            ]
            pieces.append({"text": "Flagged segments, each at its peak", "rows": rows})
        return list(plain(pieces))

    def _next_step(self) -> str:
        when = self._at(self.episode.onset)
        if self.named:
            return f"Look at what changed for {segment_name(self.named[0])} {when}."
        return f"Look for a cause common to everything {when}: a release, an outage, the calendar."

    def _at(self, moment: datetime) -> str:
        return at(moment, self.watch.zone)


def at(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    day = f"on {local:%a} {local.day} {local:%b %Y}"
    return day if local.time() == time() else f"at {local:%H:%M} {day}"


def marks_near(
    annotations: Sequence[Annotation], onset: datetime, until: datetime, zone: ZoneInfo
) -> list[str]:
    return [
        f"Marked near then: {escape(mark.text[:200])}, {at(mark.at, zone)}."
        for mark in annotations
        if mark.at < until and (mark.until or mark.at) >= onset - CONTEXT
    ][-3:]


def escape(text: str) -> str:
    """Text from the data, made inert inside Markdown."""
    return re.sub(r"([\\`*_\[\]<>|~&])", r"\\\1", " ".join(text.split()))


def _explanation(found: Drivers) -> str:
    if found.verdict == "broad":
        return "The change is broad: no segment stands out from the rest."
    parts = "; ".join(
        f"{escape(c.name)} ({number(c.after or 0)}, against {number(c.before or 0)})"
        for c in found.contributions
    )
    if found.verdict == "offsetting":
        return f"Segments moved in opposite directions: {parts}."
    mixed = found.mix is not None and abs(found.mix) > abs(found.rate or 0)
    share = percent(1 - found.rest / found.change)
    return f"Driven by {parts}: {share} of the change{', mostly by a shift in mix' * mixed}."
