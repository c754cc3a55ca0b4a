"""A run's use of a language model. `scoutbench.agent` is imported only when one is asked."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any, cast

from scoutbench.domain.records import Json
from scoutbench.domain.runs import COMPLETE, Outcome
from scoutbench.running.reaching import Reaching

if TYPE_CHECKING:
    from scoutbench.agent.hybrid import Answer
    from scoutbench.agent.model import Model
    from scoutbench.running.run import Run

TIME_SHARE = 0.9
"""Of the deadline. The rest is for ending as `partial`, where the deadline would fail the run."""


class Consulting(Reaching):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._started = monotonic()

    @property
    def has_model(self) -> bool:
        """Whether a model is configured. Without one, asking for it blocks the run."""
        section = self.request.world.settings.sections.get("model", {})
        return bool(self.request.config.model or section.get("name"))

    def investigate(
        self, question: str, *, context: Any = None, schema: Json | None = None
    ) -> "Answer":
        """Have the model look into something, with tools that only read.

        `context` is data for it: a frame, a dict or text. With a JSON `schema`, the answer has
        `data` that satisfies it. At a limit the answer is empty, and the run ends as `partial`.
        """
        from scoutbench.agent.hybrid import investigate

        return investigate(cast("Run", self), question, context, schema)

    def judge(
        self, items: Iterable[Any] | Any, schema: Json, *, instructions: str | None = None
    ) -> list[Json | None]:
        """One verdict that satisfies the JSON `schema` for each item, or row of a frame.

        Each is judged alone, by `instructions` or else the skill's body. None stands for an item
        with no valid verdict after a retry, or one left when a limit made the run `partial`.
        """
        from scoutbench.agent.hybrid import judge

        return judge(cast("Run", self), items, schema, instructions)

    def delegate(self) -> None:
        """Hand the run to the model, which follows the skill's body and ends the run."""
        from scoutbench.agent.scout import delegate

        delegate(cast("Run", self))

    @cached_property
    def model(self) -> "Model":
        """One for the whole run, so that its limits cover every use."""
        from scoutbench.agent.model import model_for_run

        seconds = self.request.config.deadline_minutes * 60 * TIME_SHARE
        # A preview stays open for hours, and has no deadline.
        return model_for_run(self.request, self._started + seconds if self.supervised else None)

    def outcome(self) -> Outcome:
        outcome = super().outcome()
        if (model := self.__dict__.get("model")) is None:
            return outcome
        outcome = replace(outcome, usage=model.meter.usage())
        if limit := model.meter.reached:
            status = "partial" if outcome.status in COMPLETE else outcome.status
            return replace(outcome, status=status, remarks=[*outcome.remarks, limit])
        return outcome
