"""What trials ask of a model. It comes with the `agent` extra, and speaks plain JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from scoutbench.domain.records import Json
from scoutbench.errors import import_extra
from scoutbench.trials.rubric import Criterion
from scoutbench.workspace import Workspace


class Judge(Protocol):
    def grade(self, criterion: Json, case: Json, source: Json) -> Mapping[str, Any]:
        """`verdict`, `reason`, `evidence` and `cost_usd`, for one blind case."""

    def prefer(self, criterion: Json, first: Json, second: Json, source: Json) -> Json:
        """`verdict` (first, second, tie or unknown), `reason` and `cost_usd`, for two cases."""

    def suggest(self, source: Json) -> Sequence[Json]:
        """Criteria for the scout that `source` describes."""


@dataclass
class Allowance:
    """A budget that is spent one question at a time."""

    budget_usd: float
    spent: float = 0.0
    dearest: float = 0.0

    @property
    def exhausted(self) -> bool:
        """The dearest question so far stands for the next, so that the last does not overshoot."""
        return self.budget_usd <= 0 or round(self.spent + self.dearest - self.budget_usd, 9) > 0

    def spend(self, cost_usd: float) -> None:
        self.spent, self.dearest = self.spent + cost_usd, max(self.dearest, cost_usd)


def load_judge(workspace: Workspace, *, budgeted: bool = True) -> Judge:
    """Refuses where the extra or a model is missing, or the price that a budget needs."""
    module = import_extra("scoutbench.agent.judge", "agent")
    judge: Judge = module.ModelJudge(workspace, budgeted=budgeted)
    return judge


def wording(criterion: Criterion) -> Json:
    """What a model is told of a criterion: its words, and not its rule."""
    names = ("id", "title", "description", "pass_condition", "applicability")
    return {name: getattr(criterion, name) for name in names}
