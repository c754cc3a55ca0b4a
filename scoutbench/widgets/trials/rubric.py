"""Editing a scout's rubric. Changes stay in a draft until it is saved."""

from collections.abc import Callable
from dataclasses import replace

from scoutbench.errors import InvalidError
from scoutbench.render import html
from scoutbench.trials.rubric import DEFAULT_IDS, Criterion, Source, checked_criterion
from scoutbench.trials.suggestions import Suggestions
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Html, Panel, Table, card, controls, row, show
from scoutbench.workbench import Workbench

_GRADERS = {
    "A built-in rule": "builtin",
    "A SQL rule": "sql",
    "A Python rule": "python",
    "A person": "person",
    "A model": "model",
}
_HINTS = {
    "sql": "select next_step is not null as verdict, title as evidence from reports",
    "python": 'def grade(case):\n    return len(case.reports) <= 3, "At most three reports."',
}
_SCOPES = {"Runs that report": "reports", "Every run": "runs"}
_COLUMNS = ("title", "enabled", "grader", "pass_condition")


class Rubric(Panel):
    def __init__(self, bench: Workbench | None = None, *, scout: str | None = None) -> None:
        super().__init__(bench)
        self.scout = parts.scout_choice(self.bench, scout)
        if self.scout is None:
            self.body.empty(parts.NO_SCOUTS)
            return
        self.standing, self.editor, self.work = Html(), self.region(), self.region()
        self.table = Table((), _COLUMNS, size=30, on_select=self.guarded(self._edit))
        self.body.set(
            row(
                self.scout,
                self.button("Suggest criteria", self.suggest, self.work),
                self.button("Add a criterion", lambda: self._edit(None)),
                self.button("Reload", self.reload, tooltip="Drop the unsaved changes"),
                self.button("Save", self.save, self.work, primary=True),
                self.standing,
            ),
            self.work,
            self.editor,
            self.table,
        )
        self.on(self.reload, self.scout)
        self.guarded(self.reload)()

    def reload(self) -> None:
        self.saved = self.bench.rubrics.get(self.scout.value)
        self._source: Source | None = None
        self.work.clear()
        self._draft(list(self.saved.criteria))

    def suggest(self) -> None:
        def add(found: Suggestions) -> None:
            self._source, known = found.source, {criterion.id for criterion in self.criteria}
            new = [criterion for criterion in found.criteria if criterion.id not in known]
            self._draft([*self.criteria, *new])
            titles = ", ".join(criterion.title for criterion in new) or "nothing new"
            self.work.say(f"Suggested: {titles}. Save to adopt this source.", "info")

        name = self.scout.value
        self.work.start("Reading the scout", lambda _: self.bench.rubrics.generate(name), add)

    def save(self) -> None:
        self._keep()
        self.bench.rubrics.save(
            self.saved.scout, self.criteria, revision=self.saved.revision, adopt=self._source
        )
        self.reload()
        self.work.say(f"Saved as revision {self.saved.revision}.")

    def _draft(self, criteria: list[Criterion]) -> None:
        self.criteria = criteria
        self._keep: Callable[[], None] = lambda: None
        self.table.set(criteria)
        self.editor.clear()
        unsaved = criteria != self.saved.criteria or self._source is not None
        note = "There are unsaved changes." if unsaved else self.saved.standing
        self.standing.set(html.paragraph(note, muted=True))

    def _edit(self, old: Criterion | None) -> None:
        shown = old or Criterion(title="", pass_condition="", grader="person")
        builtin = shown.id in DEFAULT_IDS
        rule = "sql" if shown.sql else "python" if shown.python else "builtin"
        graders = {name: kind for name, kind in _GRADERS.items() if builtin or kind != "builtin"}
        grader = controls.choice(
            "Graded by", graders, rule if shown.grader == "rule" else shown.grader
        )
        code = controls.area("Rule", shown.sql or shown.python or "", rows=5, code=True)
        fields = {
            "title": controls.text("Title", shown.title),
            "scope": controls.choice("Looks at", _SCOPES, shown.scope),
            "enabled": controls.check("Enabled", shown.enabled),
            "description": controls.area("Description", shown.description),
            "pass_condition": controls.area("Passes when", shown.pass_condition),
            "applicability": controls.area("Applies to", shown.applicability),
        }

        def show_rule() -> None:
            code.placeholder = _HINTS.get(grader.value, "")
            show(code, grader.value in _HINTS)

        def keep() -> None:
            values = {name: control.value for name, control in fields.items()}
            values["grader"] = grader.value if grader.value in ("person", "model") else "rule"
            if values["grader"] == "rule":  # otherwise a rule stays on, as a second opinion
                values |= {kind: code.value if kind == grader.value else None for kind in _HINTS}
            new = checked_criterion(replace(shown, **values))
            if old is None and any(one.id == new.id for one in self.criteria):
                raise InvalidError(
                    f"There is already a criterion {new.id!r}. Choose another title."
                )
            kept = [new if one is old else one for one in self.criteria]
            self._draft(kept if old else [*kept, new])

        def remove() -> None:
            self._draft([one for one in self.criteria if one is not old])

        self.on(show_rule, grader)
        show_rule()
        self._keep = keep
        title, scope, enabled, *words = fields.values()
        buttons = [
            self.button("Done", keep, self.editor),
            self.button("Cancel", lambda: self._draft(self.criteria)),
            self.button("Remove", remove) if old and not builtin else None,
        ]
        self.editor.replace(
            card(row(title, grader, scope, enabled), row(*words), code, row(*buttons))
        )
