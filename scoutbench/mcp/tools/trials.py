"""Tools for rubrics and trials. None scores a case: that verdict would count as a person's."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scoutbench.domain.records import Json, plain
from scoutbench.mcp.desk import Budget, Limit, Start, Toolbox, given, needs, picked
from scoutbench.mcp.scopes import BACKTEST, CODE, SCOUT, SKILL
from scoutbench.mcp.tools.backtests import Plants
from scoutbench.mcp.tools.files import Cell, notebook_of
from scoutbench.skills import NOTEBOOK
from scoutbench.store import write_atomically
from scoutbench.trials.rubric import Criterion
from scoutbench.trials.variants import Variant


@dataclass(frozen=True, kw_only=True)
class Change:
    """What differs from the saved scout. skill_body needs skill:write, and cells code:write."""

    label: str = ""
    parameters: Json = field(default_factory=dict)
    skill_body: str | None = None
    cells: list[Cell] | None = None
    model: str | None = None
    reasoning_effort: str | None = None


class Trials(Toolbox):
    def scout_rubric_get(self, name: str) -> Any:
        """The criteria that a scout's trials are graded on, and the rubric's `revision`."""
        return self.bench.rubrics.get(name)

    @needs(BACKTEST)
    def scout_rubric_adopt(self, name: str) -> Any:
        """Add the criteria that the scout's files and past runs suggest. Needed before a trial."""
        return self.bench.rubrics.adopt(name)

    @needs(BACKTEST)
    def scout_rubric_save(self, name: str, revision: int, criteria: list[Criterion]) -> Any:
        """Replace all the criteria, if the rubric is still at `revision`. A `sql` rule selects
        `verdict` and `reason` from run, reports, earlier, queries or memory. A `python` rule
        defines grade(case), and needs code:write."""
        rubrics = self.bench.rubrics
        known = {(criterion.id, criterion.python) for criterion in rubrics.get(name).criteria}
        for criterion in criteria:
            if criterion.python and (criterion.id, criterion.python) not in known:
                self.grants.require(CODE, "A Python grader")
        return rubrics.save(name, criteria, revision=revision)

    @needs(BACKTEST)
    def scout_trial_start(
        self,
        name: str,
        variants: list[Change],
        start: Start | None = None,
        end: str | None = None,
        every: str | None = None,
        repeats: int | None = None,
        probes: int | None = None,
        plants: Plants = None,
        budget_usd: Budget = None,
        estimate: bool = False,
    ) -> Any:
        """Compare variants with the saved scout, in private, over history or with no `start` on
        the present. `probes` is how many changes it plants to test them. With `estimate`, only say
        whether it could start and what it would take."""
        bench = self.bench
        terms = given(start=start, end=end, every=every, repeats=repeats, probes=probes)
        terms |= given(plants=plants, budget_usd=budget_usd)
        with TemporaryDirectory() as folder:
            chosen = [self._variant(one, Path(folder, str(n))) for n, one in enumerate(variants)]
            if estimate:
                return bench.trials.setup(name, chosen, **terms)
            trial = bench.trials.run(name, chosen, **terms, **self.how)
        bench.activity.add("trial", trial.row.scout, None, picked(trial.row, "id", "labels"))
        return trial

    @needs(BACKTEST)
    def scout_trial_resume(self, id: str, budget_usd: Budget = None) -> Any:
        """Finish a trial that was interrupted, or whose budget ran out."""
        trials, state = self.bench.trials, ("id", "status", "budget_usd")
        before = picked(trials.get(id).row, *state)
        trial = trials.resume(id, budget_usd=budget_usd, **self.how)
        self.bench.activity.add("trial", trial.row.scout, before, picked(trial.row, *state))
        return trial

    def scout_trial_list(self, name: str | None = None) -> Any:
        """Trials, newest first."""
        return self.bench.trials.list(name)

    def scout_trial_get(self, id: str) -> Any:
        """A trial's outcome, each variant's figures with their intervals, and its caveats."""
        return self.bench.trials.get(id)

    def scout_trial_evidence(self, id: str, label: str, criterion: str, limit: Limit = 10) -> Json:
        """What one variant changes, and its runs' verdicts on one criterion, failures first."""
        trial = self.bench.trials.get(id)
        verdicts = [
            {**plain(grade), "now": entry.slot[0], "reports": entry.reports}
            for entry, grade in trial.evidence(label, criterion)[:limit]
        ]
        return {"diff": trial.diff(label), "verdicts": verdicts}

    @needs(SCOUT)
    def scout_trial_apply(self, id: str, label: str | None = None) -> Any:
        """Make a variant, by default the winner, the scout."""
        bench = self.bench
        trial = bench.trials.get(id)
        if label := label or trial.winner:
            tested = trial.arm(label).scout(bench.workspace.data)
            self.grants.require_edit(bench.scouts.skill(tested.name), tested.skill)
        return bench.trials.apply(id, label)

    def _variant(self, change: Change, folder: Path) -> Variant:
        fields = dict(vars(change))
        if change.skill_body is not None:
            self.grants.require(SKILL, "A variant with a skill body")
        if (cells := fields.pop("cells")) is not None:
            self.grants.require(CODE, "A variant with a notebook")
            fields["notebook"] = folder / NOTEBOOK
            write_atomically(folder / NOTEBOOK, notebook_of(cells))
        return Variant(**fields)
