"""What trials ask of a model. It comes with the `agent` extra, and speaks plain JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from scoutbench.domain.records import Json
from scoutbench.errors import import_extra
from scoutbench.workspace import Workspace


class Judge(Protocol):
    def grade(self, criterion: Json, case: Json, source: Json) -> Mapping[str, Any]:
        """`verdict`, `reason`, `evidence` and `cost_usd`, for one blind case."""

    def suggest(self, source: Json) -> Sequence[Json]:
        """Criteria for the scout that `source` describes."""


def load_judge(workspace: Workspace) -> Judge:
    """Refuses where the extra or a model is missing."""
    judge: Judge = import_extra("scoutbench.agent.judge", "agent").ModelJudge(workspace.settings)
    return judge
