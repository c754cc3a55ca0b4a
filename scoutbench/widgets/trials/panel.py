"""Starting a trial, and reading, scoring and applying a saved one."""

from collections.abc import Callable
from functools import partial

from scoutbench.domain.clock import format_time
from scoutbench.render import html
from scoutbench.render.values import clipped
from scoutbench.trials import display
from scoutbench.trials.trial import Trial
from scoutbench.widgets import parts
from scoutbench.widgets.kit import (
    FileLink,
    Html,
    Job,
    Panel,
    Region,
    Tabs,
    card,
    column,
    controls,
    row,
    show,
)
from scoutbench.widgets.kit.layout import Widget
from scoutbench.widgets.trials import comparison
from scoutbench.widgets.trials.form import Form
from scoutbench.widgets.trials.scoring import Queue
from scoutbench.workbench import Workbench

_NEW = "New trial"
_SCORE = "Score"


class Trials(Panel):
    """Only Apply changes the scout."""

    def __init__(
        self,
        bench: Workbench | None = None,
        *,
        scout: str | None = None,
        trial: str | None = None,
        start: str | None = None,
        end: str | None = None,
    ) -> None:
        super().__init__(bench)
        wanted = self.bench.trials.get(trial).row if trial else None
        self.scout = parts.scout_choice(self.bench, wanted.scout if wanted else scout)
        if self.scout is None:
            self.body.empty(parts.NO_SCOUTS)
            return
        self.chosen = controls.choice("Trial", {_NEW: ""}).add_class("sb-grow")
        self._range, self._listing = (start, end), False
        self.page = self.region()
        self.body.set(row(self.scout, self.chosen), self.page)
        self.guarded(self._list, self.page)(wanted.id if wanted else "")
        self.on(partial(self._list, ""), self.scout, region=self.page)
        self.on(lambda: None if self._listing else self._open(), self.chosen, region=self.page)

    def _list(self, chosen: str) -> None:
        options = {}
        for one in self.bench.trials.list(self.scout.value):
            variants = clipped(", ".join(one.labels[1:]), 80)
            options[f"{format_time(one.created_at, self.zone)} · {variants} · {one.id}"] = one.id
        self._listing = True
        try:
            controls.offer(self.chosen, {_NEW: "", **options}, chosen)
        finally:
            self._listing = False
        self._open()

    def _open(self) -> None:
        self.page.clear()
        trial_id = self.chosen.value
        self.page.replace(
            *(self._saved(self.bench.trials.get(trial_id)) if trial_id else self._new())
        )

    def _new(self) -> list[Widget]:
        name, trials = self.scout.value, self.bench.trials
        form, work = Form(self, name, *self._range), self.region()

        def check() -> None:
            given = partial(trials.setup, name, form.variants(), **form.terms())
            work.start("Checking", lambda _: given(), lambda found: work.set(found.html()))

        def adopt() -> None:
            work.say(f"Adopted. {self.bench.rubrics.adopt(name).standing}")
            show(missing, False)

        def run() -> None:
            self._run(work, partial(trials.run, name, form.variants(), **form.terms()))

        missing = row(
            html.paragraph(
                "A trial needs a rubric. Edit it later in the Rubric notebook.", muted=True
            ),
            self.button("Adopt the suggested rubric", adopt, work),
        )
        show(missing, self.bench.rubrics.get(name).source is None)
        buttons = row(
            self.button("Run trial", run, work, primary=True), self.button("Check", check, work)
        )
        return [card(form.widget, missing, buttons), work]

    def _run(self, region: Region, call: Callable[..., Trial]) -> None:
        def work(job: Job) -> Trial:
            return call(progress=job.progress, cancel=job.cancel)

        def done(trial: Trial) -> None:
            # The author may have moved on to another scout while it ran.
            if trial.row.scout == self.bench.scouts.get(self.scout.value).name:
                self.guarded(self._list, self.page)(trial.id)

        region.start("Running the variants", work, done, partial=True)

    def _saved(self, trial: Trial) -> list[Widget]:
        self.trial, self._outdated = trial, False
        self.verdict = Html(display.verdict_html(trial))
        unfinished = [] if trial.status == "done" else [self._resuming(trial)]
        if not trial.finished:
            return [self.verdict, *unfinished]
        self._views: dict[str, Callable[[Trial], Widget]] = {
            "Overview": comparison.overview,
            "Criteria": partial(comparison.criteria, self),
            "Incidents": partial(comparison.incidents, self),
            "Side by side": partial(comparison.side_by_side, self),
            _SCORE: lambda trial: Queue(self, trial, self._note_score).widget,
            "Apply": self._applying,
        }
        self._pages = {title: self.region() for title in self._views}
        self.tabs = Tabs(self._pages)
        self.tabs.observe(lambda _: self.guarded(self._turn, self.page)(), "selected_index")
        self._turn()
        return [self.verdict, *unfinished, self.tabs]

    def _turn(self) -> None:
        """Build the open tab, with any scores that were given since it was last built."""
        title = self.tabs.titles[self.tabs.selected_index]
        if self._outdated and title != _SCORE:
            self.trial, self._outdated = self.bench.trials.get(self.trial.id), False
            self.verdict.set(display.verdict_html(self.trial))
            for other in self._pages.keys() - {_SCORE}:
                self._pages[other].replace()
        # The verdict names variants, and would sway whoever scores.
        show(self.verdict, title != _SCORE)
        if not (page := self._pages[title]).content.children:
            page.set(self._views[title](self.trial))

    def _note_score(self) -> None:
        self._outdated = True

    def _resuming(self, trial: Trial) -> Widget:
        budget, work = (
            controls.number("Budget in dollars", trial.row.budget_usd or 0.0),
            self.region(),
        )

        def resume() -> None:
            self._run(
                work, partial(self.bench.trials.resume, trial.id, budget_usd=budget.value or None)
            )

        button = self.button("Resume", resume, work, primary=True)
        return column(row(show(budget, trial.row.budget_usd is not None), button), work)

    def _applying(self, trial: Trial) -> Widget:
        variant = controls.choice("Variant", trial.plan.labels[1:], trial.rival)
        changes, work = Html(), self.region()

        def draw() -> None:
            diff = trial.diff(variant.value)
            doubt = (
                html.notice("This variant did not win.", "warn")
                if variant.value != trial.winner
                else ""
            )
            changes.set(doubt, html.diff(diff) if diff else html.empty("It changes nothing."))

        def apply() -> None:
            config = self.bench.trials.apply(trial.id, variant.value)
            undo = f"scoutbench rollback {config.short_name} {trial.plan.version}"
            work.say(f"Applied {variant.value}. To undo it: {undo}")

        def export() -> None:
            path = self.bench.workspace.data / "exports" / f"trial-{trial.id}.html"
            work.start(
                "Exporting",
                lambda _: self.bench.trials.export(trial.id, path),
                lambda _: work.replace(FileLink(f"Open {path.name}", path)),
                final=True,
            )

        self.on(draw, variant)
        draw()
        buttons = (
            self.button("Apply", apply, work, primary=True),
            self.button("Export as HTML", export, work),
        )
        return column(row(variant, *buttons), work, changes)
