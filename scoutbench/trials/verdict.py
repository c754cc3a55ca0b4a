"""From paired differences to an outcome, in a sentence.

One variant beats another when it is surely better on one measure, and has not paid for that on
another. The two ways to cheat, silence and reporting everything, each pay on a measure that must
be shown to be sound, and not merely left in doubt.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

from scoutbench.analysis.results import plural
from scoutbench.trials.intervals import ALPHA, Interval, Paired, corrected_tail
from scoutbench.trials.variants import BASELINE

DEFAULT_TOLERANCE = 2.0
MOST_FLAGGED = 0.5
"""Catching more is not worth flagging this much more of the time outside incidents."""
_HOW_TO_ADD = {"incident": "add probes over a longer range, or mark more", "repeat": "add repeats"}


@dataclass(frozen=True, kw_only=True)
class Measure:
    name: str
    title: str
    margin: float
    """A loss below this is too small to matter."""
    sign: int = 1
    """-1 where less is better."""
    better: str
    worse: str

    def amount(self, value: float, *, signed: bool = False) -> str:
        plus = "+" if signed else ""
        written = f"{value:{plus}.1f}" if self.name == "other" else f"{100 * value:{plus}.0f}"
        return written.replace("-", "−") if float(written) else written.lstrip("+-")

    @property
    def most(self) -> float:
        """Shares cannot differ by more than the whole."""
        return inf if self.name == "other" else 1.0

    def bounded(self, found: Interval) -> Interval:
        return replace(found, low=max(found.low, -self.most), high=min(found.high, self.most))

    def span(self, found: Interval) -> str:
        estimate, low, high = (
            self.amount(v, signed=True) for v in (found.estimate, found.low, found.high)
        )
        return f"{estimate} ({low} to {high})"


CAUGHT = Measure(
    name="caught",
    title="Incidents caught, in points",
    margin=0.15,
    better="catches {} points more of the incidents",
    worse="catches {} points fewer of the incidents",
)
RUBRIC = Measure(
    name="rubric",
    title="Rubric score, in points",
    margin=0.05,
    better="scores {} points higher on the rubric",
    worse="scores {} points lower on the rubric",
)
OTHER = Measure(
    name="other",
    title="Other reports a week",
    margin=1.0,
    sign=-1,
    better="files {} fewer other reports a week",
    worse="files {} more other reports a week",
)
FLAGGED = Measure(
    name="flagged",
    title="Other time flagged, in points",
    margin=0.15,
    sign=-1,
    better="flags {} points less of the time outside incidents",
    worse="flags {} points more of the time outside incidents",
)
MEASURES = (CAUGHT, RUBRIC, OTHER, FLAGGED)
"""In order of importance."""


@dataclass(frozen=True, kw_only=True)
class Entrant:
    """What the outcome needs of a variant besides its differences."""

    behaviour: str
    caught: int = 0
    reported: int = 0
    """Runs that filed or changed a report."""
    failures: int = 0


@dataclass(frozen=True)
class Decision:
    outcome: str
    """winner, tie or inconclusive."""
    sentence: str
    winner: str | None = None


@dataclass(frozen=True, kw_only=True)
class Contest:
    entrants: Mapping[str, Entrant]
    """By label, the baseline first."""
    paired: Callable[[Measure, str, str], Paired]
    """The first variant minus the second."""
    tolerance: float = DEFAULT_TOLERANCE
    """How many more other reports a week are a fair price for catching more."""
    unit: str = "day"
    _gains: dict[tuple[str, str, str], Paired] = field(default_factory=dict, repr=False)

    @cached_property
    def rivals(self) -> list[str]:
        return [label for label in self.entrants if label != BASELINE]

    @cached_property
    def measures(self) -> list[Measure]:
        """Those for which there is anything to compare."""
        return [m for m in MEASURES if any(self.gain(m, r, BASELINE).units for r in self.rivals)]

    @cached_property
    def tail(self) -> float:
        return corrected_tail(len(self.rivals) * len(self.measures))

    def gain(self, measure: Measure, one: str, other: str) -> Paired:
        """By how much `one` is the better."""
        if (key := (measure.name, one, other)) not in self._gains:
            found = self.paired(measure, one, other)
            self._gains[key] = found if measure.sign > 0 else -found
        return self._gains[key]

    def rank(self, label: str) -> list[float]:
        return [self.gain(measure, label, BASELINE).estimate for measure in MEASURES]

    def decide(self) -> Decision:
        if better := [label for label in self.rivals if self._beats(label, BASELINE)]:
            return self._best_of(better)
        worse = [label for label in self.rivals if self._beats(BASELINE, label)]
        if worse == self.rivals:
            nearest = max(worse, key=self.rank)
            lead = (
                f"The baseline wins: it beats {'every variant' if worse[1:] else named(nearest)}."
            )
            return Decision("winner", f"{lead} {self._behind(nearest)}", BASELINE)
        ruled_out = f" Worse than the baseline: {named(*worse)}." if worse else ""
        level = [label for label in self.rivals if label not in worse]
        if undecided := [label for label in level if not self._ties(label)]:
            doubt = self._doubt(max(undecided, key=self.rank))
            tied = named(*(label for label in level if label not in undecided))
            tied = f" Level with the baseline: {tied}." if tied else ""
            return Decision("inconclusive", f"Inconclusive: {doubt}{tied}{ruled_out}")
        alike = all(self._same(label, BASELINE) for label in level)
        why = "they are the same scout" if alike else "any difference is too small to matter"
        return Decision("tie", f"A tie between the baseline and {named(*level)}: {why}.{ruled_out}")

    def _allowed(self, measure: Measure) -> float:
        """How much a winner may lose on it."""
        return {OTHER: self.tolerance, FLAGGED: MOST_FLAGGED}.get(measure, measure.margin)

    def _same(self, one: str, other: str) -> bool:
        return self.entrants[one].behaviour == self.entrants[other].behaviour

    def _ahead(self, one: str, other: str) -> list[Measure]:
        """The measures on which `one` is surely the better."""
        gains = ((measure, self.gain(measure, one, other)) for measure in self.measures)
        return [m for m, gain in gains if gain.estimate > 0 and gain.lower(self.tail) > 0]

    def _beats(self, one: str, other: str) -> Measure | None:
        ahead = [] if self._same(one, other) else self._ahead(one, other)
        return next((measure for measure in ahead if not self._price(measure, one, other)), None)

    def _price(self, won: Measure, one: str, other: str) -> str | None:
        """What stands between a sure gain and a win, and what would settle it."""
        mine, theirs = self.entrants[one], self.entrants[other]
        if mine.failures > theirs.failures:
            return f"{plural(mine.failures, 'run')} of it failed. Fix that, and try again."
        behind = self._ahead(other, one)
        for measure in self.measures:
            loss = -self.gain(measure, one, other).estimate
            if loss > self._allowed(measure) or (measure in behind and measure.sign > 0):
                advice = "That is a trade-off, which more data will not settle"
                if measure.sign < 0:
                    advice += ": mark the reports that are real as incidents"
                    advice += ", or raise the tolerance" if measure is OTHER else ""
                return f"it {measure.worse.format(measure.amount(loss))}. {advice}."
        if won is CAUGHT:
            return self._unproven(OTHER, one, other) or self._unproven(FLAGGED, one, other)
        if won is RUBRIC and mine.reported >= theirs.reported:
            return None
        if not mine.caught:
            return f"saying less may be all that it does. {self._more_incidents()}"
        return self._unproven(CAUGHT, one, other)

    def _unproven(self, measure: Measure, one: str, other: str, margin: float = 0) -> str | None:
        """Every such bound must hold for a win, so none needs correcting."""
        gain, margin = self.gain(measure, one, other), margin or self._allowed(measure)
        if not gain.units or (bound := gain.lower(ALPHA)) > -margin:
            return None
        loss = measure.worse.format(f"up to {measure.amount(min(-bound, measure.most))}")
        return f"it may be that it {loss}. {self._more(measure, gain, -margin, ALPHA)}"

    def _ties(self, label: str) -> bool:
        if self._same(label, BASELINE):
            return True
        mine, theirs = self.entrants[label], self.entrants[BASELINE]
        # Two scouts that were never put to the test have not been shown to be alike.
        tested = mine.caught or (
            CAUGHT not in self.measures and mine.reported == theirs.reported > 0
        )
        return bool(tested) and mine.failures == theirs.failures and not self._may_differ(label)

    def _may_differ(self, label: str) -> str | None:
        for measure in self.measures:
            for one, other in ((label, BASELINE), (BASELINE, label)):
                if doubt := self._unproven(measure, one, other, measure.margin):
                    return f"{named(one)} did about as well as {named(other)}, but {doubt}"
        return None

    def _best_of(self, better: list[str]) -> Decision:
        unbeaten = [one for one in better if not any(self._beats(o, one) for o in better)]
        winner = max(unbeaten or better, key=self.rank)
        won = self._beats(winner, BASELINE)
        assert won is not None
        sentence = (
            f"{named(winner)} wins: against the baseline it {self._claim(won, winner, BASELINE)}"
        )
        costs = ((m, -self.gain(m, winner, BASELINE).estimate) for m in self.measures)
        paid = [
            m.worse.format(m.amount(loss)) for m, loss in costs if float(m.amount(max(loss, 0)))
        ]
        sentence += f". It also {' and '.join(paid)}, which is within the margin." if paid else "."
        if close := [one for one in better if one != winner and not self._beats(winner, one)]:
            sentence += (
                f" Also better than the baseline, and not surely behind it: {named(*close)}."
            )
        return Decision("winner", sentence, winner)

    def _behind(self, label: str) -> str:
        won = self._beats(BASELINE, label)
        assert won is not None
        return f"Against {named(label)} it {self._claim(won, BASELINE, label)}."

    def _claim(self, measure: Measure, one: str, other: str) -> str:
        found = self.gain(measure, one, other).interval(self.tail)
        assert found is not None
        found = measure.bounded(found)
        span = f"{measure.amount(found.low)} to {measure.amount(found.high)}"
        over = plural(found.units, self._unit(measure))
        return f"{measure.better.format(measure.amount(found.estimate))} ({span}, over {over})"

    def _doubt(self, label: str) -> str:
        for one, other in ((label, BASELINE), (BASELINE, label)):
            for measure in self._ahead(one, other):
                claim, price = self._claim(measure, one, other), self._price(measure, one, other)
                return f"against {named(other)}, {named(one)} {claim}, but {price}"
        for measure in self.measures:
            gain = self.gain(measure, label, BASELINE)
            if float(measure.amount(abs(gain.estimate))) and (
                measure.sign > 0 or CAUGHT in self.measures
            ):
                one, other = (label, BASELINE) if gain.estimate > 0 else (BASELINE, label)
                more = self._more(measure, self.gain(measure, one, other), 0, self.tail)
                who = f"against {named(other)}, {named(one)}"
                return f"{who} {self._claim(measure, one, other)}, which may be chance. {more}"
        if self.entrants[label].caught and (doubt := self._may_differ(label)):
            return doubt
        return (
            f"nothing tells {named(label)} and the baseline apart for the better. "
            + self._more_incidents()
        )

    def _more(self, measure: Measure, gain: Paired, bar: float, tail: float) -> str:
        unit = self._unit(measure)
        how = _HOW_TO_ADD.get(unit, "lengthen the range")
        if needed := gain.needed(bar, tail):
            more = f"{plural(needed, unit)}, in place of {gain.units:,}"
            return f"About {more}, should settle it: {how}."
        return f"Even 20 times as many {unit}s might not settle it."

    def _more_incidents(self) -> str:
        if self.unit == "repeat":
            return "Add repeats, or run the trial over history with --from."
        if CAUGHT in self.measures:
            return "It caught no incident: plant changes of the kind that it should notice."
        return (
            "No incident is known in this range, so nothing shows what a variant would miss. Mark "
            'some, or plant some 40, as with --plant \'{"kind": "spike"}\'.'
        )

    def _unit(self, measure: Measure) -> str:
        return {CAUGHT: "incident", FLAGGED: "week"}.get(measure, self.unit)


def named(*labels: str) -> str:
    """Quoted, since a label is often a number or several words."""
    return ", ".join("the baseline" if label == BASELINE else f"“{label}”" for label in labels)
