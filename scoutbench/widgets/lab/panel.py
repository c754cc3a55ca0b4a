"""The lab itself: from a form to a tested draft."""

from collections.abc import Mapping
from typing import Any

from scoutbench.analysis.results import plural
from scoutbench.authoring.reading import Reading, last_days
from scoutbench.authoring.tuning import MEASURE, QUERY, same_rows
from scoutbench.errors import RefusedError
from scoutbench.render import html
from scoutbench.render.reports import report_cards
from scoutbench.replay import Backtest
from scoutbench.replay.plan import Scout
from scoutbench.skills import NOTEBOOK
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Chart, Panel, card, column, controls, row, show, split
from scoutbench.widgets.lab.form import Form
from scoutbench.widgets.lab.recipe import recipe_button
from scoutbench.widgets.lab.results import Results
from scoutbench.widgets.lab.saving import Saving
from scoutbench.workbench import Workbench

_SAVED = "saved"
_SOURCES = {"A measure": MEASURE, "SQL": QUERY, "A saved scout": _SAVED}


class Lab(Panel):
    """Tune a discriminator on real data, and save exactly what was tested."""

    def __init__(
        self,
        bench: Workbench | None = None,
        *,
        scout: str | None = None,
        as_of: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        """Start from a saved `scout`, or from the `parameters` of a measure or a `query`."""
        super().__init__(bench)
        self._given = dict(parameters or {})
        self._tested: Scout | None = None
        self.form: Form | None = None
        self.tables = self.bench.explore.tables()
        if not self.tables:
            self.body.empty(parts.NO_DATA)
            return
        first = _SAVED if scout else QUERY if "query" in self._given else MEASURE
        self.source = controls.toggle("Start from", _SOURCES, first)
        chosen = self.bench.scouts.get(scout).short_name if scout else None
        self.scout = controls.choice("Scout", self._scouts(), chosen)
        self.as_of = parts.time_field("As of", as_of, self.zone, hint="now")
        self.definition, self.knobs = self.region(), column()
        self.results, self.saving = Results(self), Saving(self, self.tested)
        self.saving.actions.children += (recipe_button(self, self.saving, self.tested),)
        self.output, self.proof = self.region(), self.region()
        backtest = self.button("Backtest it", self.backtest, self.proof)
        backtest.tooltip = "Run the scout's real notebook on each slot of the last 90 days"
        self.body.set(
            card(row(self.source, self.scout, self.as_of), self.definition),
            split(
                column(self.knobs, backtest, html.rule(), self.saving.name, self.saving.actions),
                column(self.saving.outcome, self.proof, self.output),
            ),
        )
        self.on(self._restart, self.source, self.scout)
        self.on(self.run, self.as_of, region=self.output)
        self.guarded(self._restart)()

    def tested(self) -> Scout:
        """The draft whose results are on show, provided that the form still describes it."""
        if self._tested is None or self._form().draft() != self._tested:
            raise RefusedError("These settings have not been tested. Press Run, then try again.")
        return self._tested

    def run(self) -> None:
        """Read the rows that the form describes."""
        form, tuning, now = self._form(), self.bench.tuning, self._now()
        self._untest()
        draft = form.draft()
        if form.pattern:
            self.output.start(
                "Reading the series",
                lambda _: tuning.read(draft, now),
                lambda reading: self._read(reading, draft),
            )
        else:
            self.output.start(
                "Running the notebook",
                lambda job: tuning.run_once(draft, now, cancel=job.cancel),
                lambda once: self._ran(once, draft),
            )

    def backtest(self) -> None:
        draft, now = self.tested(), self._now()
        self.proof.start(
            "Backtesting",
            lambda job: self.bench.tuning.backtest(
                draft, now, progress=job.progress, cancel=job.cancel
            ),
            self._proved,
            partial=True,
        )

    def _now(self) -> str | None:
        return self.as_of.value.strip() or None

    def _form(self) -> Form:
        if self.form is None:
            raise RefusedError("Choose what to start from first.")
        return self.form

    def _scouts(self) -> list[str]:
        skills = self.bench.workspace.skills
        configs = self.bench.scouts.list()
        return [c.short_name for c in configs if (skills / c.name / NOTEBOOK).exists()]

    def _untest(self) -> None:
        self._tested = None
        self.proof.clear()
        self.saving.outcome.clear()

    def _restart(self, table: str | None = None) -> None:
        """Build the form for the chosen starting point."""
        saved = self.source.value == _SAVED
        show(self.scout, saved)
        if saved and (names := self._scouts()) != [name for name, _ in self.scout.options]:
            controls.offer(self.scout, names)
        self.form, self.knobs.children = None, ()
        self._untest()
        self.output.clear()
        if saved and not self.scout.value:
            self.definition.clear()
            self.definition.empty(parts.NO_SCOUTS)
            return
        if table is None:
            self.saving.name.value = self.scout.value if saved else ""
        source, name, given, self._given = self.source.value, self.scout.value, self._given, {}
        self.definition.start(
            "Looking at the data",
            lambda _: self._form_for(source, name, table, given),
            self._lay_out,
        )

    def _form_for(self, source: str, name: str, table: str | None, given: dict[str, Any]) -> Form:
        bench = self.bench
        scout = bench.backtests.scout(name) if source == _SAVED else bench.tuning.draft(source)
        pattern = bench.tuning.pattern_of(scout.skill)
        starting = table or given.get("table") or (self.tables[0] if source != _SAVED else None)
        watched = starting or scout.parameters.get("table")
        offered = bench.explore.suggestions(watched) if pattern and watched else None
        if starting and offered:
            start = {"query": offered.query} if pattern == QUERY else {"table": watched}
            scout = scout.varied(parameters={**start, "bucket": offered.bucket})
        return Form(scout.varied(parameters=given), pattern, self.tables, offered)

    def _lay_out(self, form: Form) -> None:
        self.form, self.knobs.children = form, (form.knobs(),)
        self.definition.set(form.definition(self.button("Run", self.run, self.output, stale=True)))
        own = form.controls if form.pattern else {}
        # SQL changes at every key, and another table needs another form.
        typed = [control for control in form.defining if control.has_trait("rows")]
        direct = [c for c in form.defining if c not in (*typed, own.get("table"))]
        self.on(self.output.outdate, *typed)
        self.on(self.run, *direct, region=self.output)
        self.on(self._judge, *form.judging, form.schedule, region=self.output)
        if table := own.get("table"):
            self.on(lambda: self._restart(table.value), table)
        self.guarded(self.run, self.output, stale=True)()

    def _read(self, reading: Reading, draft: Scout) -> None:
        self.output.set(self.results.widget)
        self.results.show(reading, fresh=True)
        self._tested = draft

    def _judge(self) -> None:
        """The fast path: the rows are in hand, and only their verdicts change."""
        form, tested, reading = self._form(), self._tested, self.results.reading
        draft = form.draft()
        if not (form.pattern and tested and reading and same_rows(tested, draft)):
            self.run()
            return
        self._untest()
        self.results.show(reading.judged(draft.parameters), fresh=False)
        self._tested = draft

    def _ran(self, once: Backtest, draft: Scout) -> None:
        if once.failures:
            raise RefusedError(f"The notebook failed. {once.failures[0].summary}")
        said = once.runs[0].summary if once.runs else "Its precheck would skip the run."
        said = "" if once.reports else said
        specs = [spec for report in once.reports[:3] for spec in report.charts[:1]]
        self.output.set(
            html.headline(f"A first run would file {plural(len(once.reports), 'report')}.", said),
            report_cards(once.reports, zone=self.zone) if once.reports else None,
            *map(Chart, specs),
        )
        self._tested = draft

    def _proved(self, backtest: Backtest) -> None:
        count, days = plural(len(backtest.reports), "report"), last_days(*backtest.examined)
        lines = [backtest.headline] * bool(backtest.catches) + [backtest.scope, *backtest.caveats]
        title = f"Backtested: this would have filed {count} in {days}."
        sound = not (backtest.stopped or backtest.failures)
        if sound:  # it takes the estimate's place
            self.results.headline.set()
        self.proof.set(
            html.notice(
                "\n".join(lines),
                "info" if sound else "warn",
                title=title if sound else f"An incomplete backtest filed {count}.",
            ),
            html.folded("The reports", report_cards(backtest.reports, zone=self.zone))
            if backtest.reports
            else None,
        )
