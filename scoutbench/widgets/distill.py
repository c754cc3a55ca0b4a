"""Reviewing drafts, candidates, recipes and the observations behind them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from scoutbench.distill.candidates import Candidate
from scoutbench.distill.policy import explain
from scoutbench.distill.records import Draft, Observation
from scoutbench.domain.validation import one_of, read_value
from scoutbench.render import html
from scoutbench.render.markdown import markdown_html
from scoutbench.render.values import clipped, words
from scoutbench.services.recipes import Recipe, RepeatedQuery
from scoutbench.skills import MANIFEST
from scoutbench.widgets.kit import FileLink, Panel, Region, Table, Tabs, card, column, controls, row
from scoutbench.widgets.kit.layout import Widget
from scoutbench.workbench import Workbench

_SWITCHES = {
    "observe": "Observing",
    "draft_on_request": "Drafting on request",
    "draft_automatically": "Automatic drafts",
}
_OFF = (
    "Nothing is observed. To begin, set observe = true under [distill] in scoutbench.toml, and run "
    "this cell again. Recipes work without it."
)
_EMPTY = {
    "Drafts": "No draft is waiting.",
    "Candidates": "No candidates. Observed work other than data queries is grouped here.",
    "Recipes": "No recipes. Press Save as recipe in the Lab notebook.",
    "Repeated queries": "No observed query keeps coming back.",
    "Observations": "Nothing has been observed.",
}
_STANDING = {
    "draft": "A draft, which joins the metric catalog once approved",
    "approved": "Approved, and in the metric catalog",
    "flagged": "Flagged: the schema under it has changed",
}
_OBSERVED = ("created_at", "source", "agent", "tools", "verdict", "reasons")
_FEEDBACK = {"Like": "like", "Keep": "keep", "It was wrong": "correction"}


class Distill(Panel):
    """Nothing here interrupts anyone: drafts wait until they are looked at."""

    def __init__(self, bench: Workbench | None = None, *, tab: str | None = None) -> None:
        super().__init__(bench)
        self.tables: dict[str, Table] = {}
        self._readers: dict[str, Callable[[], Sequence[Any]]] = {}
        self.guarded(self._lay_out)(tab)

    def refresh(self) -> None:
        for title in self.tables:
            self._fill(title)

    def _lay_out(self, tab: str | None) -> None:
        distill, recipes = self.bench.distill, self.bench.recipes
        switches = vars(distill.switches)
        pages: dict[str, tuple[Any, Any, Sequence[str]]] = {
            "Drafts": (
                distill.drafts,
                self._draft,
                ("name", "description", "origin", "created_at"),
            ),
            "Candidates": (distill.candidates, self._candidate, Candidate.HEADLINE[1:]),
            "Recipes": (recipes.list, self._recipe, Recipe.HEADLINE),
            "Repeated queries": (recipes.suggestions, self._query, ("query", "seen", "last_seen")),
            "Observations": (distill.observations, self._observation, _OBSERVED),
        }
        self.tabs = Tabs({title: partial(self._page, title, *of) for title, of in pages.items()})
        states = {label: "on" if switches[name] else "off" for name, label in _SWITCHES.items()}
        self.body.set(
            html.tiles(states),
            None if switches["observe"] else html.notice(_OFF),
            self.tabs,
            row(self.button("Refresh", self.refresh)),
        )
        if tab:
            self.tabs.turn_to(one_of(tab, "The tab", pages))

    def _page(
        self,
        title: str,
        read: Callable[[], Sequence[Any]],
        view: Callable[[Any, Region], Widget],
        columns: Sequence[str],
    ) -> Widget:
        detail = self.region()
        choose = self.guarded(lambda one: detail.replace(view(one["_record"], detail)), detail)
        self.tables[title] = Table(
            columns=columns, zone=self.zone, empty=_EMPTY[title], size=8, on_select=choose
        )
        self._readers[title] = read
        self._fill(title)
        return column(self.tables[title], detail)

    def _fill(self, title: str) -> None:
        self.tables[title].set([_row(record) for record in self._readers[title]()])

    def _action(self, label: str, act: Callable[[], Any], errors: Region, **style: Any) -> Widget:
        def click() -> None:
            act()
            self.refresh()

        return self.button(label, click, errors, **style)

    def _draft(self, draft: Draft, detail: Region) -> Widget:
        name = controls.text("Name", draft.name, eager=True)
        purpose = controls.text("What it is for", draft.description, eager=True)
        errors = self.region()

        def accept() -> None:
            given = {"name": name.value.strip(), "description": purpose.value.strip()}
            skill = self.bench.distill.accept(draft.id, **given).name
            text = "It is disabled. Edit it, then resume it in the Fleet notebook."
            detail.set(
                html.notice(text, "good", title=f"Saved the skill {skill}."),
                FileLink(f"Open its {MANIFEST}", self.bench.workspace.skills / skill / MANIFEST),
            )

        def dismiss() -> None:
            self.bench.distill.dismiss(draft.id)
            detail.replace(html.notice("It will not be drafted again unasked.", title="Dismissed."))

        return card(
            row(name, purpose.add_class("sb-grow")),
            markdown_html(draft.body),
            errors,
            row(
                self._action("Accept", accept, errors, primary=True),
                self._action("Dismiss", dismiss, errors),
            ),
        )

    def _candidate(self, found: Candidate, detail: Region) -> Widget:
        errors = self.region()

        def save() -> None:
            detail.replace(self._draft(self.bench.distill.save_candidate(found.id), detail))

        why = "Suppressed" if found.status == "suppressed" else "No automatic draft yet"
        facts = ("user", "first_seen", "last_seen", "draft")
        return card(
            html.section(" → ".join(found.tools)),
            html.facts({words(name): getattr(found, name) for name in facts}, self.zone),
            html.paragraph(f"{why}: {'; '.join(found.lacks)}.") if found.lacks else None,
            errors,
            row(self._action("Save as a skill", save, errors, primary=True)),
        )

    def _recipe(self, recipe: Recipe, detail: Region) -> Widget:
        return recipe_card(self, self.bench.recipes.check(recipe.name), detail, self.refresh)

    def _query(self, found: RepeatedQuery, detail: Region) -> Widget:
        name, meaning = controls.text("Name", eager=True), controls.text("Definition", eager=True)
        grain = controls.choice("Grain", ("1h", "1d", "1w"), "1d").add_class("sb-short")
        values = {key: controls.text(f"${key}", eager=True) for key in found.parameters}
        errors = self.region()

        def save() -> None:
            recipe = self.bench.recipes.save(
                name.value.strip(),
                query=found.query,
                definition=meaning.value,
                grain=grain.value,
                parameters={key: read_value(box.value) for key, box in values.items() if box.value},
            )
            detail.replace(recipe_card(self, recipe, detail, self.refresh))

        return card(
            html.code(found.query),
            row(name, meaning.add_class("sb-grow"), grain),
            row(*values.values()) if values else None,
            errors,
            row(self._action("Save as recipe", save, errors, primary=True)),
        )

    def _observation(self, seen: Observation, detail: Region) -> Widget:
        errors = self.region()

        def give(signal: str) -> None:
            detail.replace(self._observation(self.bench.distill.feedback(seen.id, signal), detail))

        return card(
            html.section(" → ".join(seen.tools) or "No steps"),
            html.paragraph(f"{words(seen.decision)}: {explain(seen.reasons)}."),
            *map(html.code, seen.templates),
            errors,
            row(*(self._action(k, partial(give, v), errors) for k, v in _FEEDBACK.items()))
            if seen.candidate_id
            else None,
        )


def recipe_card(
    panel: Panel, recipe: Recipe, region: Region, changed: Callable[[], None] = lambda: None
) -> Widget:
    """A recipe's contract, with what a person can do to it next."""
    recipes, errors = panel.bench.recipes, panel.region()

    def approve() -> None:
        region.replace(recipe_card(panel, recipes.approve(recipe.name), region, changed))
        changed()

    def remove() -> None:
        recipes.remove(recipe.name)
        region.replace(html.notice(f"Removed {recipe.name}."))
        changed()

    def confirm() -> None:
        errors.set(row(panel.button(f"Remove {clipped(recipe.name, 30)} for good", remove, errors)))

    facts = {
        "Status": _STANDING[recipe.status],
        "Owner": recipe.owner,
        "Grain": recipe.grain,
        "Tables": ", ".join(recipe.tables),
        "Fields": ", ".join(f"{name} ({kind})" for name, kind in recipe.fields.items()),
        "Parameters": ", ".join(f"${k} = {v!r}" for k, v in recipe.parameters.items()),
        "Checks": "; ".join(recipe.checks),
    }
    label = {"draft": "Approve", "flagged": "Approve again"}.get(recipe.status)
    return card(
        html.section(recipe.name, html.paragraph(recipe.definition)),
        html.notice("\n".join(recipe.problems), "warn") if recipe.problems else None,
        html.facts(facts),
        html.code(recipe.query),
        row(
            panel.button(label, approve, errors, primary=True) if label else None,
            panel.button("Remove", confirm, errors),
        ),
        errors,
    )


def _row(record: Any) -> dict[str, Any]:
    """A record's fields as a table shows them."""
    fields = {**vars(record), "_record": record}
    if "tools" in fields:
        fields["tools"] = clipped(" → ".join(record.tools), 80)
        fields["reasons"] = ", ".join(map(words, record.reasons))
        fields["verdict"] = fields.get("decision")  # a column of this name shows as a badge
        fields["task_kind"] = words(record.task_kind)
    return fields
