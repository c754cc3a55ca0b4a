"""A model's preference between a variant's runs and the baseline's, slot by slot."""

from collections import Counter
from dataclasses import dataclass

from scoutbench.analysis.results import plural
from scoutbench.domain.records import Json, stable_id
from scoutbench.errors import InvalidError
from scoutbench.trials.intervals import Interval, Paired, corrected_tail
from scoutbench.trials.judge import Allowance, Judge, wording
from scoutbench.trials.rubric import Criterion
from scoutbench.trials.trial import Trial
from scoutbench.trials.variants import BASELINE
from scoutbench.trials.verdict import RUBRIC, named

_SIDES = {"first": "baseline", "second": "variant"}
_GAINS = {"baseline": -1, "tie": 0, "variant": 1}


@dataclass(frozen=True, kw_only=True)
class Preference:
    label: str
    criterion: str
    verdicts: list[Json]
    """For each slot: `now`, `probe`, `reason`, and `preferred`, which may be tie or unknown."""
    unasked: int
    """The slots that the budget did not reach."""
    lead: Interval | None
    """The variant's share of the decided slots, less the baseline's."""
    cost_usd: float

    def __str__(self) -> str:
        said = Counter(verdict["preferred"] for verdict in self.verdicts)
        sentence = (
            f"On {self.criterion}, in {plural(len(self.verdicts), 'slot')} where both reported, "
            f"the model prefers {named(self.label)} in {said['variant']:,} and the baseline in "
            f"{said['baseline']:,}, with {said['tie']:,} tied and {said['unknown']:,} unknown."
        )
        if self.lead:
            sentence += f" The variant's lead, in points, is {RUBRIC.span(self.lead)}."
        return sentence + f" The budget left {self.unasked:,} unasked." * bool(self.unasked)


def prefer(
    trial: Trial, judge: Judge, criterion: Criterion, label: str, budget_usd: float
) -> Preference:
    """Slots go in a shuffled order, so that a budget that runs out leaves a fair sample."""
    if label == BASELINE:
        raise InvalidError("Name a variant to set against the baseline.")
    both = [
        (pair.first, pair.second)
        for pair in trial.slots(BASELINE, label)
        if pair.first and pair.second and pair.first.reports and pair.second.reports
    ]
    allowance, verdicts = Allowance(budget_usd), []
    gains: Counter[object] = Counter()
    sizes: Counter[object] = Counter()
    for first, second in sorted(both, key=lambda pair: stable_id(trial.id, pair[0].slot)):
        if allowance.exhausted:
            break
        preferred, reason = "tie", "The two runs did the same."
        if first.item != second.item:
            one, other = (case.blind() for case in trial.folder.cases([first.item, second.item]))
            answer = judge.prefer(wording(criterion), one, other, vars(trial.plan.rubric.source))
            allowance.spend(answer["cost_usd"])
            verdict, reason = str(answer["verdict"]), answer["reason"]
            preferred = _SIDES.get(verdict, verdict)
        verdicts.append(
            {"now": first.now, "probe": first.probe, "preferred": preferred, "reason": reason}
        )
        if preferred in _GAINS:
            unit = trial.comparison.unit_of(first.slot)
            gains[unit] += _GAINS[preferred]
            sizes[unit] += 1
    lead = Paired.of((gains[unit], size) for unit, size in sizes.items()).interval(
        corrected_tail(1)
    )
    return Preference(
        label=label,
        criterion=criterion.id,
        verdicts=sorted(verdicts, key=lambda verdict: verdict["now"]),
        unasked=len(both) - len(verdicts),
        lead=lead and RUBRIC.bounded(lead),
        cost_usd=allowance.spent,
    )
