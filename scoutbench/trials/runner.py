"""Running a trial's variants through the backtest engine, then its rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from scoutbench.domain.runs import Outcome
from scoutbench.replay import Backtest, Replay, run_replays
from scoutbench.replay.backtest import WEEK
from scoutbench.replay.spread import Options
from scoutbench.trials.cases import Case
from scoutbench.trials.folder import Folder
from scoutbench.trials.grades import Grade
from scoutbench.trials.plan import Plan
from scoutbench.trials.probes import slots_of, stretches
from scoutbench.trials.rules import applies, has_rule, rule_of
from scoutbench.trials.tally import Results, Tally, quiet_slots


@dataclass
class Runner:
    folder: Folder
    plan: Plan
    budget_usd: float | None
    how: Options
    slots_done: int = 0
    _saved: list[Outcome] = field(default_factory=list)

    def run(self) -> str | None:
        """Save the results; or else say why it stopped: `interrupted` or `budget`."""
        plan, base = self.plan, self.folder.replay(self.plan)
        self._saved = list(self.folder.outcomes())
        scouts = [arm.scout(self.folder.workspace.data) for arm in plan.arms]
        places = [(place, n) for place in range(len(scouts)) for n in range(plan.repeats)]
        spans = [slots_of(probe, base) for probe in plan.probes]
        base = replace(base, keep_ledgers=frozenset(base.ticks[span.start].now for span in spans))
        wholes = self._play(
            replace(base, scouts=(scouts[place],), label=f"{self.folder.trial_id}/{place}/{n}")
            for place, n in places
        )
        if stopped := _stopped(wholes):
            return stopped
        probed = self._play(one for whole in wholes for one in stretches(whole, plan.probes, spans))
        if stopped := _stopped(probed):
            return stopped
        tallies, parts = {label: Tally() for label in plan.labels}, iter(probed)
        cases: dict[str, Case] = {}
        for (place, repeat), whole in zip(places, wholes, strict=True):
            added = tallies[plan.labels[place]].add(whole, islice(parts, len(spans)), repeat)
            cases |= {case.item: case for case in added}
        start, end = wholes[0].examined
        results = Results(
            tallies=tallies,
            slots=[tick.now for tick in base.ticks],
            quiet=quiet_slots(wholes[0]),
            weeks=(end - start) / WEEK,
            rules=self._grade(list(cases.values())),
        )
        self.folder.save_results(results, cases.values())
        self.folder.drop_working_files()
        return None

    def _play(self, given: Iterable[Replay]) -> list[Backtest]:
        """Each replay gets the budget's share for its slots, so no variant can starve another."""
        each = self.budget_usd and self.budget_usd / self.plan.runs
        replays = [replace(one, budget_usd=each and each * one.slots) for one in given]
        before, told = self.slots_done, self.how.get("progress")

        def progress(done: int, _total: int) -> None:
            self.slots_done = before + done
            if told:
                told(self.slots_done, self.plan.runs)

        how: Options = {**self.how, "progress": progress}
        return run_replays(
            replays,
            saved=self._saved,
            on_outcome=lambda _, outcome: self.folder.add_outcome(outcome),
            **how,
        )

    def _grade(self, cases: Sequence[Case]) -> dict[str, dict[str, Grade]]:
        """A rule also runs where a person or a model decides, as a second opinion."""
        grades = {}
        for criterion in filter(has_rule, self.plan.rubric.enabled):
            rule = rule_of(criterion, self.folder.workspace.zone.key)
            graded = (case for case in cases if applies(criterion, bool(case.reports)))
            grades[criterion.id] = {case.item: rule(case) for case in graded}
        return grades


def _stopped(backtests: Iterable[Backtest]) -> str | None:
    return max((backtest.stopped for backtest in backtests if backtest.stopped), default=None)
