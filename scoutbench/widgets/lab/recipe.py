"""Keeping the query or measure that was tested as a recipe."""

from collections.abc import Callable

from scoutbench.errors import InvalidError, RefusedError
from scoutbench.render import html
from scoutbench.replay.plan import Scout
from scoutbench.services.recipes import DEFAULT_CHECKS
from scoutbench.widgets.distill import recipe_card
from scoutbench.widgets.kit import Panel, card, controls, row
from scoutbench.widgets.kit.layout import Widget
from scoutbench.widgets.lab.saving import Saving


def recipe_button(panel: Panel, saving: Saving, tested: Callable[[], Scout]) -> Widget:
    bench, outcome = panel.bench, saving.outcome

    def ask() -> None:
        draft, name = tested(), saving.name.value.strip()
        outcome.clear()
        if not bench.tuning.pattern_of(draft.skill):
            raise RefusedError("This scout has code of its own. Start from a measure or SQL.")
        if not name:
            raise InvalidError("Give the recipe a name, such as daily-orders.")
        old = next((recipe for recipe in bench.recipes.list() if recipe.name == name), None)
        meaning = controls.text("Definition", old.definition if old else "", eager=True)
        owner = controls.text("Owner", old.owner if old else bench.workspace.actor, eager=True)
        conditions = "\n".join(old.checks if old else DEFAULT_CHECKS)
        checks = controls.area("Checks on its rows, one a line", conditions, rows=2, code=True)
        errors = panel.region()

        def save() -> None:
            recipe = bench.recipes.from_pattern(
                name,
                tested().parameters,
                definition=meaning.value,
                owner=owner.value,
                checks=[line for line in checks.value.splitlines() if line.strip()],
            )
            outcome.set(recipe_card(panel, recipe, outcome))

        outcome.set(
            card(
                html.section(f"{'Revise the' if old else 'New'} recipe {name}"),
                row(meaning.add_class("sb-grow"), owner),
                row(checks),
                errors,
                row(
                    panel.button("Save the recipe", save, errors, primary=True),
                    panel.button("Cancel", outcome.clear, outcome),
                ),
            )
        )

    return panel.button("Save as recipe", ask, outcome, tooltip="For the metric catalog")
