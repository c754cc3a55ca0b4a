"""Variants side by side: each one's figures, and its paired differences from the baseline."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import combinations
from typing import ClassVar, get_args
from zoneinfo import ZoneInfo

from scoutbench.analysis.results import plural
from scoutbench.domain.records import Json, Listing
from scoutbench.replay.backtest import WEEK
from scoutbench.replay.scoring import median_delay
from scoutbench.trials.agreement import Agreement
from scoutbench.trials.grades import Counts, Grade, SavedGrade
from scoutbench.trials.intervals import Interval, Paired, corrected_tail
from scoutbench.trials.plan import Arm, Plan
from scoutbench.trials.rubric import Criterion, Grader
from scoutbench.trials.rules import applies
from scoutbench.trials.tally import Entry, Results, Slot
from scoutbench.trials.variants import BASELINE
from scoutbench.trials.verdict import (
    CAUGHT,
    OTHER,
    RUBRIC,
    Contest,
    Decision,
    Entrant,
    Measure,
    named,
)

_SILENT = Grade("not_applicable", "The run filed and changed no report.")
_WAITING = Grade("unknown", "Not scored yet.")
_FEW_UNITS = 5
"""Fewer days say nothing of how far one can differ, so all of a day's verdicts might."""


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One criterion for one variant."""

    counts: Counts
    difference: Interval | None

    def to_json_value(self) -> Json:
        return {**self.counts.to_json_value(), "difference": self.difference}


@dataclass(frozen=True, kw_only=True)
class Standing:
    HEADLINE: ClassVar[tuple[str, ...]] = ("label", "score", "coverage", "caught", "other_per_week")

    label: str
    changes: str
    parameters: Json
    score: float | None
    coverage: float | None
    incidents: int
    caught: int
    """Like `incidents`, summed over repeats."""
    other_per_week: float
    flagged_share: float | None
    median_delay: timedelta | None
    runs: int
    failures: int
    seconds: float
    cost_usd: float
    differences: dict[str, Interval]
    """From the baseline, by measure."""
    criteria: dict[str, Cell]


@dataclass(frozen=True)
class Comparison:
    plan: Plan
    results: Results
    saved: Sequence[SavedGrade]
    zone: ZoneInfo

    @cached_property
    def decision(self) -> Decision:
        entries = [entry for tally in self.results.tallies.values() for entry in tally.entries]
        if not any(entry.status not in ("failed", "blocked") for entry in entries):
            return Decision(
                "inconclusive", "Inconclusive: no run completed. Fix that, and try again."
            )
        return self.contest.decide()

    @cached_property
    def contest(self) -> Contest:
        entrants = {
            arm.label: Entrant(
                behaviour=arm.behaviour,
                caught=sum(found.caught for found in tally.catches),
                reported=sum(entry.reports > 0 for entry in tally.entries),
                failures=sum(entry.status == "failed" for entry in tally.entries),
            )
            for arm, tally in zip(self.plan.arms, self.results.tallies.values(), strict=True)
        }
        unit = "day" if self.plan.end else "repeat"
        return Contest(
            entrants=entrants, paired=self._paired, tolerance=self.plan.tolerance, unit=unit
        )

    @cached_property
    def standings(self) -> Listing[Standing]:
        return Listing(map(self._standing, self.plan.arms))

    def grade(self, criterion: Criterion, entry: Entry) -> Grade:
        """The verdict that counts."""
        if not applies(criterion, entry.reports > 0):
            return _SILENT
        return self.graded_by(criterion, criterion.grader).get(entry.item, _WAITING)

    def graded_by(self, criterion: Criterion, grader: str) -> dict[str, Grade]:
        """By item."""
        if grader == "rule":
            return self.results.rules.get(criterion.id, {})
        return self._saved.get((criterion.id, grader), {})

    def grades(self, label: str, criterion: Criterion) -> list[tuple[Entry, Grade]]:
        entries = self.results.tallies[label].entries
        # Of the runs under probes only some are entries, which would skew a count of all runs.
        kept = (e for e in entries if e.probe is None or criterion.scope == "reports")
        return [(entry, self.grade(criterion, entry)) for entry in kept]

    def unit_of(self, slot: Slot) -> Hashable:
        """What verdicts are resampled by: the day, or in a trial of the present, the repeat."""
        return self._days[slot[0]] if self.plan.end else slot[1]

    def items(self, criterion: Criterion) -> list[str]:
        """The distinct cases that it applies to."""
        found = (e for label in self.plan.labels for e, _ in self.grades(label, criterion))
        return list(dict.fromkeys(e.item for e in found if applies(criterion, e.reports > 0)))

    @cached_property
    def agreements(self) -> list[Json]:
        """Wherever two graders cover a criterion, over the cases on which neither is unsure."""
        found = []
        for criterion in self.plan.rubric.enabled:
            for graders in combinations(get_args(Grader), 2):
                first, second = (self.graded_by(criterion, grader) for grader in graders)
                both = [
                    (first[item].verdict, g.verdict) for item, g in second.items() if item in first
                ]
                if sure := [pair for pair in both if "unknown" not in pair]:
                    agreement = Agreement.of(*zip(*sure, strict=True))
                    found.append(
                        {"criterion": criterion.id, "graders": graders, "agreement": agreement}
                    )
        return found

    @cached_property
    def caveats(self) -> list[str]:
        tallies = self.results.tallies
        said = Counter(note for tally in tallies.values() for note in tally.caveats)
        notes = [note for note, count in said.items() if count == len(tallies)]
        notes += [
            f"{label}: {n}" for label, t in tallies.items() for n in t.caveats if n not in notes
        ]
        waiting = []
        for criterion in self.plan.rubric.enabled:
            grades = self.graded_by(criterion, criterion.grader)
            if crashes := [grade for grade in grades.values() if grade.crashed]:
                notes.append(
                    f"{criterion.id} is unknown for {plural(len(crashes), 'run')}. "
                    + crashes[0].reason
                )
            if left := sum(item not in grades for item in self.items(criterion)):
                waiting.append(f"{criterion.id} ({left:,} for a {criterion.grader})")
        if waiting:
            notes.append(f"Not scored yet, so counted as unknown: {', '.join(waiting)}.")
        if masked := [f"{len(t.masked):,} for {named(n)}" for n, t in tallies.items() if t.masked]:
            notes.append(
                "A probe counts as missed where a variant flags that time without it too: "
                f"{', '.join(masked)}."
            )
        if self.plan.probes:
            notes.append(
                "Probes show what a variant notices among planted changes. Real problems may "
                "differ in size and shape, and other reports may be real."
            )
        return notes

    @cached_property
    def _saved(self) -> dict[tuple[str, str], dict[str, Grade]]:
        found: dict[tuple[str, str], dict[str, Grade]] = defaultdict(dict)
        for grade in self.saved:
            found[grade.criterion, grade.grader][grade.item] = grade
        return found

    def _standing(self, arm: Arm) -> Standing:
        label, plan, contest = arm.label, self.plan, self.contest
        tally, entrant = self.results.tallies[label], contest.entrants[label]
        graded = {c.id: [grade for _, grade in self.grades(label, c)] for c in plan.rubric.enabled}
        counts = Counts.of(grade for grades in graded.values() for grade in grades)
        measures = [] if label == BASELINE else contest.measures
        differences = {
            m.name: _bounded(self._paired(m, label, BASELINE), contest.tail, m) for m in measures
        }
        quiet, weeks = len(self.results.quiet) * plan.repeats, self.results.weeks * plan.repeats
        return Standing(
            label=label,
            changes=arm.changes,
            parameters=arm.config.parameters,
            score=counts.score,
            coverage=counts.coverage,
            incidents=len(tally.catches),
            caught=entrant.caught,
            other_per_week=len(tally.others) / weeks if weeks else 0.0,
            flagged_share=len(tally.flagged) / quiet if quiet else None,
            median_delay=median_delay(tally.catches),
            runs=tally.runs,
            failures=entrant.failures,
            seconds=tally.seconds,
            cost_usd=tally.cost_usd,
            differences={name: found for name, found in differences.items() if found},
            criteria={
                name: Cell(counts=Counts.of(grades), difference=self._difference(label, name))
                for name, grades in graded.items()
            },
        )

    def _difference(self, label: str, criterion: str) -> Interval | None:
        if label == BASELINE:
            return None
        paired = self._shared(label, BASELINE, [criterion])
        return _bounded(paired, corrected_tail(len(self.contest.rivals)), RUBRIC)

    def _paired(self, measure: Measure, one: str, other: str) -> Paired:
        if measure is RUBRIC:
            return self._shared(
                one, other, [criterion.id for criterion in self.plan.rubric.enabled]
            )
        if self.plan.end is None:  # one slot has no rates, and no incidents to count
            return Paired.of(())
        repeats, slots = self.plan.repeats, self.results.slots
        tallies = self.results.tallies[one], self.results.tallies[other]
        sums: list[Counter[Hashable]]
        sizes: dict[Hashable, float]
        if measure is CAUGHT:
            sums = [Counter(c.incident.id for c in t.catches if c.caught) for t in tallies]
            sizes = {found.incident.id: 1 for found in tallies[0].catches}
        elif measure is OTHER:
            sums = [self._by_day(tally.others) for tally in tallies]
            sizes = {d: n * self.results.weeks / len(slots) for d, n in self._by_day(slots).items()}
        else:
            # One report flags days on end, so days are no independent evidence of this.
            sums = [self._by_week(tally.flagged) for tally in tallies]
            sizes = dict(self._by_week(self.results.quiet))
        units = ((sums[0][unit] - sums[1][unit], size * repeats) for unit, size in sizes.items())
        return Paired.of(units, repeats)

    def _shared(self, one: str, other: str, criteria: Sequence[str]) -> Paired:
        """Only where both have a pass or a fail, so that nothing is gained by keeping quiet."""
        gains: Counter[Hashable] = Counter()
        sizes: Counter[Hashable] = Counter()
        for criterion in criteria:
            theirs = self._decided[other, criterion]
            for slot, passed in self._decided[one, criterion].items():
                if slot in theirs:
                    unit = self.unit_of(slot)
                    gains[unit] += passed - theirs[slot]
                    sizes[unit] += 1
        step = self.plan.repeats if self.plan.end else 1
        if 0 < len(sizes) < _FEW_UNITS:
            step = max(sizes.values())
        return Paired.of(((gains[unit], size) for unit, size in sizes.items()), step)

    @cached_property
    def _decided(self) -> dict[tuple[str, str], dict[Slot, bool]]:
        return {
            (label, criterion.id): dict(_passes(self.grades(label, criterion)))
            for label in self.plan.labels
            for criterion in self.plan.rubric.enabled
        }

    @cached_property
    def _days(self) -> dict[datetime, Hashable]:
        return {now: now.astimezone(self.zone).date() for now in self.results.slots}

    def _by_day(self, times: Iterable[datetime]) -> Counter[Hashable]:
        return Counter(self._days.get(now) for now in times)

    def _by_week(self, times: Iterable[datetime]) -> Counter[Hashable]:
        return Counter((now - self.plan.start) // WEEK for now in times)


def _passes(grades: Iterable[tuple[Entry, Grade]]) -> Iterator[tuple[Slot, bool]]:
    for entry, grade in grades:
        if grade.verdict in ("pass", "fail"):
            yield entry.slot, grade.verdict == "pass"


def _bounded(paired: Paired, tail: float, measure: Measure) -> Interval | None:
    found = paired.interval(tail)
    return found and measure.bounded(found)
