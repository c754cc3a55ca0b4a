"""Keeping the draft that was tested: as a new scout, or in an old one once its diff is seen."""

from collections.abc import Callable

from scoutbench.authoring.tuning import Change
from scoutbench.domain import slots
from scoutbench.domain.config import Config
from scoutbench.errors import InvalidError
from scoutbench.render import html
from scoutbench.replay.plan import Scout
from scoutbench.skills import NOTEBOOK
from scoutbench.widgets import parts
from scoutbench.widgets.kit import FileLink, Panel, card, controls, row


class Saving:
    def __init__(self, panel: Panel, tested: Callable[[], Scout]) -> None:
        self._panel, self._tuning, self._tested = panel, panel.bench.tuning, tested
        self.name = controls.text("Name", hint="checkout-errors", eager=True)
        self.outcome = panel.region()
        self.actions = row(panel.button("Save as scout", self.save, self.outcome, primary=True))
        """Other ways to keep `Lab.tested()` add their buttons here."""

    def save(self) -> None:
        draft, name = self._tested(), self.name.value.strip()
        self.outcome.clear()
        if not name:
            raise InvalidError("Give the scout a name, such as checkout-errors.")
        change = self._tuning.change(draft, name)
        if change is None:
            self._saved(self._tuning.create(draft, name))
        elif change.diff:
            self._confirm(change)
        else:
            self.outcome.say(f"{name} is already exactly this.", "info")

    def _confirm(self, change: Change) -> None:
        button, outcome = self._panel.button, self.outcome
        name = change.draft.config.short_name

        def apply() -> None:
            self._saved(self._tuning.apply(change))

        outcome.set(
            card(
                html.section(f"Saving would change {name}", html.diff(change.diff)),
                row(
                    button("Save these changes", apply, outcome, primary=True),
                    button("Keep it as it is", outcome.clear, outcome),
                ),
            )
        )

    def _saved(self, config: Config) -> None:
        panel, result = self._panel, self._panel.region()

        def run() -> None:
            result.start(
                f"Running {config.short_name}",
                lambda _: panel.bench.scouts.run(config.name),
                lambda done: result.set(parts.run_view(done)),
                final=True,
            )

        when = f"It runs {slots.describe_schedule(config)} while `scoutbench serve` is running."
        text = when if config.enabled else "It is paused. Resume it in the Fleet notebook."
        notebook = panel.bench.workspace.skills / config.name / NOTEBOOK
        self.outcome.set(
            html.notice(text, "good", title=f"Saved {config.short_name}."),
            row(panel.button("Run it now", run, result), FileLink("Open its notebook", notebook)),
            result,
        )
