"""Proving a scout on history: the timeline, a sweep, and planted changes."""

import json
from collections.abc import Callable
from typing import Any

from scoutbench import replay
from scoutbench.agent.estimate import asks_model
from scoutbench.domain.records import Json
from scoutbench.domain.reports import Report
from scoutbench.domain.validation import read_value
from scoutbench.errors import InvalidError
from scoutbench.render import html
from scoutbench.render.tables import records_html
from scoutbench.render.values import is_number
from scoutbench.replay.display import REPORT_COLUMNS, catch_rows
from scoutbench.replay.plan import Scout
from scoutbench.widgets import parts
from scoutbench.widgets.kit import (
    Chart,
    Panel,
    Region,
    Table,
    Tabs,
    card,
    column,
    controls,
    row,
    show,
)
from scoutbench.widgets.kit.layout import Widget
from scoutbench.widgets.parameters import ParameterForm
from scoutbench.workbench import Workbench

_EVERY = {"its schedule": "", "every hour": "1h", "every 6 hours": "6h", "every day": "1d"}


class Backtest(Panel):
    """Nothing here changes a scout, the inbox or the data."""

    def __init__(
        self,
        bench: Workbench | None = None,
        *,
        scout: str | None = None,
        start: str | None = None,
        end: str | None = None,
    ) -> None:
        super().__init__(bench)
        self.scout = parts.scout_choice(self.bench, scout)
        if self.scout is None:
            self.body.empty(parts.NO_SCOUTS)
            return
        self.start = parts.time_field("From", start, self.zone, "up to 90 days back")
        self.end = parts.time_field("To", end, self.zone, "the end of its data")
        self.every = controls.choice("Slots", _EVERY)
        self.budget = controls.number("Budget in dollars", 1.0)
        self.cost = self.region()
        estimate = self.button("What will it cost?", self._estimate, self.cost)
        self.spending = row(self.budget, estimate, self.cost)
        self._regions: list[Region] = []
        self.settings, self.pages = column(), column()
        self.body.set(
            card(row(self.scout, self.start, self.end, self.every), self.settings, self.spending),
            self.pages,
        )
        self.on(self._choose, self.scout)
        self.guarded(self._choose)()

    def _choose(self) -> None:
        for region in self._regions:
            region.clear()
        self.settings.children = self.pages.children = ()
        scout = self.bench.backtests.scout(self.scout.value)
        self.form = ParameterForm(scout)
        show(self.spending, asks_model(scout.skill))
        self.cost.clear()
        self.settings.children = [self.form.grid()]
        self.timeline, self.curve, self.planted = self._regions = [self.region() for _ in range(3)]
        self.timeline.empty("Press Backtest to replay this scout on history. Nothing is filed.")
        self.curve.empty("Press Sweep to see what each value catches, and how much else it files.")
        self.planted.empty("Plant a change in the real data, to see whether the scout notices.")
        run = self.button("Backtest", self.run, self.timeline, primary=True, stale=True)
        self.tabs = Tabs(
            {
                "Timeline": column(run, self.timeline),
                "Sweep": self._sweep,
                "Plant a change": self._plant,
                "Known incidents": self._incidents,
            }
        )
        self.pages.children = [self.tabs]
        inputs = self.start, self.end, self.every, *self.form.controls.values()
        self.on(self._outdate, *inputs)

    def _outdate(self) -> None:
        for region in (*self._regions, self.cost):
            region.outdate()

    def run(self) -> None:
        self._start(self.timeline, "Backtesting", self.bench.backtests.run, self._result)

    def _estimate(self) -> None:
        def note(*what: Any, every: str | None, **_: Any) -> str:
            return self.bench.backtests.plan(*what, every=every).cost_note or "No cost is expected."

        self._start(self.cost, "Estimating", note, lambda text: [html.paragraph(text)])

    def _start(
        self,
        region: Region,
        doing: str,
        call: Callable[..., Any],
        draw: Callable[[Any], list[Widget]],
        **options: Any,
    ) -> None:
        draft: Scout = self.form.draft()
        start, end = self.start.value.strip(), self.end.value.strip()
        options["every"] = self.every.value or None
        options["budget_usd"] = self.budget.value if asks_model(draft.skill) else None

        def work(job: Any) -> Any:
            first, last = self.bench.tuning.recent(draft, end or None)
            how = {"progress": job.progress, "cancel": job.cancel, **options}
            return call(draft, start or first, end or last, **how)

        region.start(doing, work, lambda result: region.set(*draw(result)), partial=True)

    def _result(self, backtest: replay.Backtest) -> list[Widget]:
        detail, link = self.region(), self.region()

        def open_report(report: Report) -> None:
            def rerun() -> None:
                link.start(
                    "Running that slot again",
                    lambda _: backtest.notebook(report),
                    lambda path: link.set(parts.notebook_link(path)),
                )

            link.clear()
            button = self.button("Rebuild its notebook", rerun, link)
            detail.replace(card(*parts.report_view(report, zone=self.zone), button, link))

        def clicked(datum: Json) -> None:
            for index, report in enumerate(reports.rows):
                if report.id == datum.get("id"):
                    reports.select(index)

        reports = Table(
            backtest.reports,
            [name for name in REPORT_COLUMNS if name != "scout"],
            zone=self.zone,
            empty="No reports. To learn what this scout would notice, plant a change.",
            on_select=self.guarded(open_report, detail),
        )
        catches = catch_rows(backtest)
        return [
            html.headline(backtest.headline, backtest.scope),
            *(html.paragraph(note, muted=True) for note in backtest.caveats),
            Chart(backtest.chart, on_click=self.guarded(clicked, detail)),
            *([html.section("Known incidents"), Table(catches, zone=self.zone)] if catches else []),
            html.section("Reports"),
            reports,
            detail,
        ]

    def _sweep(self) -> Widget:
        saved = self.form.scout.parameters
        if not saved:
            return column(html.empty("This scout declares no parameters, so none can be swept."))
        name = controls.choice("Parameter", sorted(saved, key=lambda n: not is_number(saved[n])))
        values = controls.text("Values", hint="JSON, with commas between").add_class("sb-grow")

        def propose() -> None:
            now = saved[name.value]
            near = [type(now)(now * k) for k in (0.25, 0.5, 1, 2, 4)] if is_number(now) else [now]
            values.value = json.dumps(list(dict.fromkeys(near)))[1:-1]

        def draw(sweep: Any) -> list[Widget]:
            notes = (html.paragraph(note, muted=True) for note in sweep.caveats)
            return [Chart(sweep.chart), Table(sweep.rows, sweep.columns), *notes]

        def run() -> None:
            grid = {name.value: read_value(f"[{values.value}]")}
            if not isinstance(grid[name.value], list):
                raise InvalidError('Write values as JSON: 1, 2, "up".')
            self._start(self.curve, "Sweeping", self.bench.backtests.sweep, draw, grid=grid)

        propose()
        self.on(propose, name)
        sweep = self.button("Sweep", run, self.curve, primary=True, stale=True)
        return column(row(name, values, sweep), self.curve)

    def _plant(self) -> Widget:
        kind = controls.toggle("Change", ("drop", "spike", "outage"))
        size = controls.number("Size in percent", 50)
        at = parts.time_field("At", None, self.zone)
        length = controls.choice("For", {"3 hours": "3h", "1 day": "1d", "3 days": "3d"}, "1d")
        where = controls.text("In rows where", hint="all rows").add_class("sb-code")

        def change() -> Json:
            return {"kind": kind.value, "where": where.value.strip() or None}

        def plant() -> None:
            if not at.value.strip():
                raise InvalidError("Say when the change begins, in the field At.")
            share = 1 if kind.value == "outage" else size.value / 100
            planted = change() | {"size": share, "from": at.value, "to": length.value}
            run = self.bench.backtests.run
            self._start(self.planted, "Backtesting", run, self._result, plants=[planted])

        def draw(found: Any) -> list[Widget]:
            notes = (html.paragraph(note, muted=True) for note in found.caveats)
            rows = records_html(found.rows, limit=None)
            return [html.headline(found.headline), *notes, Chart(found.chart), rows]

        def curve() -> None:
            find, how = self.bench.backtests.sensitivity, {"length": length.value}
            self._start(self.planted, "Planting each size", find, draw, plant=change(), **how)

        return column(
            row(kind, length, where.add_class("sb-grow")),
            row(
                self.button("Find the smallest it notices", curve, self.planted, primary=True),
                html.paragraph("or", muted=True),
                size,
                at,
                self.button("Plant this one", plant, self.planted),
            ),
            self.planted,
        )

    def _incidents(self) -> Widget:
        incidents, scout, region = self.bench.incidents, self.scout.value, self.region()
        name = controls.text("Incident", hint="What happened").add_class("sb-grow")
        start, end = (parts.time_field(label, None, self.zone) for label in ("Began", "Ended"))
        table = Table(
            incidents.list(scout),
            ("name", "start", "end", "source"),
            zone=self.zone,
            empty="None is known. Add one here, or drag across the chart in the Lab notebook.",
            on_select=lambda _: None,
        )

        def changed() -> None:
            table.set(incidents.list(scout))
            self._outdate()

        def add() -> None:
            incidents.add(name.value, start.value, end.value)
            changed()

        def remove() -> None:
            incidents.remove(table.chosen("an incident").id)
            changed()

        region.set(table, self.button("Remove the chosen one", remove, region))
        return column(row(name, start, end, self.button("Add", add, region)), region)
