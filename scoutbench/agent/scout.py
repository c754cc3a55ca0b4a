"""A whole run by a model: the scout that is only a SKILL.md."""

from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from scoutbench.agent.meter import LimitError
from scoutbench.agent.model import Ending
from scoutbench.agent.prompts import scout_prompt
from scoutbench.agent.tool import Tool
from scoutbench.agent.tools import Desk, tools_for
from scoutbench.errors import InvalidError

if TYPE_CHECKING:
    from scoutbench.running.run import Run

MAX_SUMMARY = 4_000


def delegate(run: "Run") -> None:
    model, desk = run.model, Desk(run)
    # A report may quote the threshold that its instructions set.
    desk.fact([run.precheck_rows, run.request.skill.body])
    notes = [*["run"] * bool(run.note), *(note.id for note in run.notes)]

    def finish(
        summary: str,
        notes_acted_on: list[str] | None = None,
        status: Literal["ok", "noop", "partial"] = "ok",
    ) -> tuple[str, str]:
        """End the run. Give notes by their ids. `noop` says that there was nothing to look at;
        `partial`, that work is left, so that the next run covers this window again."""
        if unknown := [name for name in notes_acted_on or () if name not in notes]:
            raise InvalidError(f"You have no note {unknown[0]!r}.")
        if notes and notes_acted_on is None:
            raise InvalidError("Call finish with notes_acted_on, which may be empty.")
        if run.due_check and not run.effects.verdict:
            raise InvalidError("Call verdict first.")
        named = ["this run's own" if n == "run" else n for n in dict.fromkeys(notes_acted_on or ())]
        acted = f" Notes acted on: {', '.join(named) or 'none'}." if notes else ""
        return summary.strip()[:MAX_SUMMARY] + acted[:MAX_SUMMARY], status

    def in_words(text: str) -> tuple[str, str]:
        # Words alone, from a model that looked at nothing, are no sign that all is well.
        if not any(call["ok"] for call in model.meter.tool_calls):
            raise InvalidError("You have looked at nothing yet. Use your tools, then call finish.")
        return finish(text)

    ending = Ending(tool=Tool.of(finish), text=in_words, retries=2)
    summary, status = "", "partial"
    with suppress(LimitError):
        tools = tools_for(desk, writing=True)
        summary, status = model.converse(scout_prompt(run), "Begin your run.", ending, tools)
    for verb, kept in (("Remembered", True), ("Forgot", False)):
        if keys := [key for key, entry in run.effects.memory.items() if bool(entry) == kept]:
            run.remarks.append(f"{verb} {', '.join(keys)}.")
    if "allowed-tools" not in run.request.skill.frontmatter:  # it would pass for a quiet scout
        run.remarks.append("It cannot report until its SKILL.md has `allowed-tools: emit_report`.")
    run.close(summary, status=status)
