"""What a replay found."""

import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from scoutbench.cluster import Workers
from scoutbench.domain.clock import TimeLike, format_duration, format_time, parse_time
from scoutbench.domain.config import PREFIX, short_name
from scoutbench.domain.records import Json, Listing
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import Outcome, RunResult
from scoutbench.domain.words import plural
from scoutbench.errors import NotFoundError, ScoutbenchError
from scoutbench.replay import charts, display, scoring
from scoutbench.replay.plan import Replay
from scoutbench.replay.player import Player, cost_usd
from scoutbench.store.store import Rows

WEEK = timedelta(weeks=1)


@dataclass(frozen=True, kw_only=True, repr=False)
class Backtest:
    replay: Replay
    outcomes: list[Outcome]
    """Each run's effects, query log and usage, in the order of `runs`."""
    runs: Listing[RunResult]
    filed: Listing[Report]
    """Every report that it filed or changed, suppressed ones too, as they stood at the end."""
    ledgers: dict[datetime, Rows]
    """The state before each tick in `Replay.keep_ledgers`."""
    ticks_done: int
    stopped: str | None = None
    """Why it ended early: `interrupted` or `budget`."""

    @cached_property
    def reports(self) -> Listing[Report]:
        """Those that a person would have been shown."""
        return Listing(report for report in self.filed if report.status != "suppressed")

    @property
    def failures(self) -> Listing[RunResult]:
        return Listing(run for run in self.runs if run.status == "failed")

    @property
    def blocked(self) -> Listing[RunResult]:
        return Listing(run for run in self.runs if run.status == "blocked")

    @property
    def slots_done(self) -> int:
        return sum(len(tick.due) for tick in self.replay.ticks[: self.ticks_done])

    @property
    def skipped(self) -> int:
        """How many slots a precheck skipped."""
        return max(self.slots_done - len(self.runs), 0)

    @property
    def cost_usd(self) -> float:
        return sum(map(cost_usd, self.outcomes))

    @property
    def examined(self) -> tuple[datetime, datetime]:
        """From the first run's `since` to the last slot that was reached."""
        start = min([self.replay.first_since, *(run.since for run in self.runs[:1])])
        return start, self.replay.ticks[self.ticks_done - 1].now if self.ticks_done else start

    @property
    def per_week(self) -> float:
        return self._weekly(len(self.reports))

    @cached_property
    def flags(self) -> list[scoring.Flag]:
        return list(scoring.flags(self.outcomes, self.runs, self.reports))

    @cached_property
    def catches(self) -> list[scoring.Catch]:
        """One for each known incident in the time examined, caught or missed."""
        within = (known for known in self.replay.incidents if known.overlaps(*self.examined))
        return [scoring.catch(known, self.flags) for known in sorted(within, key=lambda i: i.start)]

    @property
    def caught(self) -> int:
        return sum(found.caught for found in self.catches)

    @property
    def other_reports(self) -> Listing[Report]:
        """Those that match no known incident. They may well be real."""
        matched = {report_id for found in self.catches for report_id in found.report_ids}
        return Listing(report for report in self.reports if report.id not in matched)

    @property
    def other_per_week(self) -> float:
        return self._weekly(len(self.other_reports))

    @property
    def median_delay(self) -> timedelta | None:
        return scoring.median_delay(self.catches)

    @property
    def unrewindable(self) -> list[str]:
        """What was read as it is today: untimed or updated tables, fetches and repositories."""
        names = {name for outcome in self.outcomes for name in outcome.unrewindable}
        # A small saved table is read as a view of its rows, which only the SQL's text shows.
        objects = self.replay.ledger.get("objects")
        saved = [o["name"] for o in objects.to_pylist() if o["kind"] == "table"] if objects else []
        texts = {query["sql"] for outcome in self.outcomes for query in outcome.queries}
        words = set(re.findall(r"\w+", " ".join(texts).lower())) if saved else set()
        return sorted(names | {name for name in saved if name.lower() in words})

    @property
    def assumes_no_lateness(self) -> list[str]:
        """The tables read whose rows carry no arrival time."""
        world = self.replay.world
        read = {name for outcome in self.outcomes for name in outcome.tables}
        tables = (table for name, table in world.catalog.tables.items() if name in read)
        return sorted(t.name for t in tables if world.replay and t.time and not t.has_arrival)

    @property
    def headline(self) -> str:
        if not self.catches:
            return f"{plural(len(self.reports), 'report')}, {self.per_week:.1f} a week."
        parts = [
            f"{self.caught} of {len(self.catches)} caught",
            f"{self.other_per_week:.1f} other reports a week",
        ]
        if self.median_delay is not None:
            parts.append(f"median delay {format_duration(self.median_delay)}")
        return ", ".join(parts) + "."

    @property
    def scope(self) -> str:
        """Which scouts ran, and when."""
        replay = self.replay
        names = [scout.config.short_name for scout in replay.scouts]
        ends = 0, max(self.ticks_done - 1, 0)
        first, last = (format_time(replay.ticks[end].now, replay.zone) for end in ends)
        skipped = f", {self.skipped:,} more skipped by a precheck" if self.skipped else ""
        cost = f" It cost ${self.cost_usd:,.2f}." if self.cost_usd else ""
        who = ", ".join(names) if len(names) <= 3 else f"{len(names)} scouts"
        runs = plural(len(self.runs), "run")
        return f"{who}: {runs}{skipped}, {first} to {last} ({replay.zone.key}).{cost}"

    @property
    def caveats(self) -> list[str]:
        """Whatever limits how far the result can be trusted."""
        notes = []
        if self.stopped:
            why = "The budget ran out" if self.stopped == "budget" else "It was interrupted"
            notes.append(f"{why} after {self.slots_done:,} of {self.replay.slots:,} slots.")
        for verb, runs in (("failed", self.failures), ("blocked", self.blocked)):
            for scout, count in Counter(run.scout for run in runs).items():
                first = next(run for run in runs if run.scout == scout)
                notes.append(
                    f"{plural(count, 'run')} of {short_name(scout)} {verb}, first at "
                    f"{format_time(first.now, self.replay.zone)}: {first.summary}"
                )
        if self.unrewindable:
            notes.append(f"Could not be rewound, so read as it is now: {_list(self.unrewindable)}.")
        if self.assumes_no_lateness:
            notes.append(
                f"Assumes no lateness in {_list(self.assumes_no_lateness)}: each row counts as "
                "there from its own time. Load with --arrived to replay arrivals."
            )
        return notes + self._gaps()

    @property
    def chart(self) -> Json:
        """The timeline: incidents, reports' flagged windows, and runs that went wrong."""
        return charts.timeline(self)

    def run_at(self, when: TimeLike, scout: str | None = None) -> RunResult:
        """The latest run whose slot is not after `when`."""
        moment = parse_time(when, self.replay.zone)
        names = (scout, f"{PREFIX}{scout}")
        found = [
            run
            for run in self.runs
            if (run.slot or run.now) <= moment and (scout is None or run.scout in names)
        ]
        if not found:
            raise NotFoundError(
                f"This backtest has no run{f' of {scout}' if scout else ''} by {when}."
            )
        return found[-1]

    def notebook(self, at: RunResult | Report | TimeLike, scout: str | None = None) -> Path:
        """The executed notebook of a run, of the run that filed a report, or of the slot at a time.

        The slot runs again, on the ledger as it then stood.
        """
        if isinstance(at, Report):
            filed = (r for r in self.runs if any(f["report_id"] == at.id for f in r.findings))
            at = next(filed, None) or at.created_at
        run = at if isinstance(at, RunResult) else self.run_at(at, scout)
        if run.notebook:
            return Path(run.notebook)
        player = Player(self.replay, {outcome.ticket.id: outcome for outcome in self.outcomes})
        with closing(Workers()) as workers:
            outcome = player.rerun(run, workers)
        if outcome.notebook is None:
            raise ScoutbenchError(f"That run left no notebook. {outcome.summary}")
        return self.replay.world.root / outcome.notebook

    def figures(self) -> Json:
        """What a comparison of backtests shows."""
        return {
            "reports": len(self.reports),
            "per_week": round(self.per_week, 2),
            "incidents": len(self.catches),
            "caught": self.caught,
            "other_per_week": round(self.other_per_week, 2),
            "median_delay": self.median_delay,
            "failures": len(self.failures),
            "cost_usd": self.cost_usd,
            "stopped": self.stopped,
        }

    def to_json_value(self) -> Json:
        names = ("headline", "runs", "reports", "catches", "skipped", "caveats", "unrewindable")
        return self.figures() | {n: getattr(self, n) for n in (*names, "assumes_no_lateness")}

    def __repr__(self) -> str:
        return "\n".join([self.scope, self.headline, *self.caveats])

    def _repr_html_(self) -> str:
        return display.backtest_html(self)

    def _weekly(self, count: int) -> float:
        start, end = self.examined
        return count / ((end - start) / WEEK) if end > start else 0.0

    def _gaps(self) -> list[str]:
        """Slots outside the data find nothing, which would pass for a quiet scout."""
        notes, (start, end) = [], self.examined
        for name in sorted({name for outcome in self.outcomes for name in outcome.tables}):
            table = self.replay.world.catalog.tables.get(name)
            times = (
                [t for file in table.files for t in (file.first, file.last) if t] if table else []
            )
            slack = (end - start) / 10
            if times and (min(times) > start + slack or max(times) < end - slack):
                first, last = (format_time(t, self.replay.zone) for t in (min(times), max(times)))
                notes.append(f"{name} has rows only from {first} to {last}.")
        return notes


def _list(names: list[str]) -> str:
    more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
    return ", ".join(names[:10]) + more
