"""Whether a trial can start, and what it will take."""

import os
from dataclasses import dataclass
from statistics import mean

from markupsafe import Markup

from scoutbench.agent.estimate import asks_model, likely_cost
from scoutbench.analysis.results import plural
from scoutbench.domain.records import Json
from scoutbench.domain.runs import RunResult
from scoutbench.errors import ScoutbenchError
from scoutbench.render import html
from scoutbench.trials.judge import load_judge
from scoutbench.trials.plan import Draft
from scoutbench.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Setup:
    scope: str
    blockers: list[str]
    warnings: list[str]
    runs: int
    incidents: int
    """Marked and planted ones in the range, probes too."""
    seconds: float | None
    """At most, going by the scout's past runs; None if it has none."""
    cost_usd: float | None
    """Of the runs; None if a model's price is unknown, or a notebook that asks one has not run."""

    @property
    def ready(self) -> bool:
        return not self.blockers

    @property
    def headline(self) -> str:
        cost = "The cost is unknown: it needs a model with a price, or a past run"
        if self.cost_usd is not None:
            amount = f"about ${self.cost_usd:,.2f}" if self.cost_usd else "nothing"
            cost = f"The runs cost {amount}"
        minutes = plural(max((self.seconds or 0) / 60, 1), "minute")
        time = f", and should take under {minutes}" if self.seconds else ""
        size = f"{plural(self.runs, 'run')} and {plural(self.incidents, 'incident')}"
        return f"{'Ready' if self.ready else 'Not ready'}: {size}. {cost}{time}."

    def to_json_value(self) -> Json:
        return {"ready": self.ready, **vars(self)}

    def __str__(self) -> str:
        return "\n".join([self.scope, self.headline, *self.blockers, *self.warnings])

    def html(self) -> Markup:
        said = "\n".join([self.headline, *self.blockers])
        notes = (html.paragraph(note, muted=True) for note in (self.scope, *self.warnings))
        return Markup().join([html.notice(said, "info" if self.ready else "warn"), *notes])

    def _repr_html_(self) -> str:
        return html.fragment(self.html())


def setup(workspace: Workspace, draft: Draft, budget_usd: float | None) -> Setup:
    plan, replay = draft.plan, draft.replay
    with workspace.store.read() as db:
        clause = "where scout = ? and status in ('ok', 'noop') order by now desc limit 20"
        past = db.fetch(RunResult, clause, plan.rubric.scout)
    each = [
        likely_cost(workspace.settings, s.config, s.skill, past) if asks_model(s.skill) else 0.0
        for s in draft.scouts
    ]
    cost = None if None in each else sum(filter(None, each)) * plan.runs / len(each)
    examined = replay.first_since, replay.ticks[-1].now
    incidents = sum(known.overlaps(*examined) for known in plan.incidents) + len(plan.probes)
    warnings = []
    if plan.end and not incidents:
        warnings.append("No incident is known in this range, so what a variant misses cannot show.")
    if not plan.end and plan.repeats == 1:
        warnings.append("One run of each shows how they differ, but cannot name a winner.")
    if cost and budget_usd and cost > budget_usd:
        warnings.append(f"The budget of ${budget_usd:,.2f} will probably run out.")
    if people := [c.id for c in plan.rubric.enabled if c.grader == "person"]:
        warnings.append(f"A person scores {', '.join(people)}; until then they count as unknown.")
    if judged := [c.id for c in plan.rubric.enabled if c.grader == "model"]:
        warnings.append(f"A model grades {', '.join(judged)}, which costs more for each case.")
    cores = min(os.cpu_count() or 1, len(plan.arms) * plan.repeats)
    return Setup(
        scope=plan.describe(workspace.zone),
        blockers=_blockers(workspace, draft, budget_usd),
        warnings=warnings,
        runs=plan.runs,
        incidents=incidents,
        seconds=mean(run.seconds for run in past) * plan.runs / cores if past else None,
        cost_usd=cost,
    )


def _blockers(workspace: Workspace, draft: Draft, budget_usd: float | None) -> list[str]:
    rubric, found = draft.plan.rubric, []
    if rubric.source is None:
        name = draft.scouts[0].config.short_name
        found.append(f"{name} has adopted no rubric. Run: scoutbench rubric adopt {name}")
    if not rubric.enabled:
        found.append("The rubric has no enabled criterion. Enable one.")
    if judged := any(criterion.grader == "model" for criterion in rubric.enabled):
        try:
            load_judge(workspace)
        except ScoutbenchError as error:
            found.append(f"A model grades some criteria. {error}")
    if budget_usd is None and (judged or any(s.skill.notebook is None for s in draft.scouts)):
        found.append("A model takes part, which costs money. Set a limit with --budget-usd.")
    return found
