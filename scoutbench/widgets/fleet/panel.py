"""Every scout at a glance, under the monitor's verdict."""

from scoutbench.domain.records import Json
from scoutbench.patrol.display import scout_row
from scoutbench.patrol.fleet import ScoutHealth
from scoutbench.patrol.health import Health
from scoutbench.render import html
from scoutbench.widgets import parts
from scoutbench.widgets.fleet import steering
from scoutbench.widgets.fleet.scout import ScoutPage
from scoutbench.widgets.kit import Html, Panel, Table, Tabs, column, row
from scoutbench.workbench import Workbench


class Fleet(Panel):
    def __init__(self, bench: Workbench | None = None, *, scout: str | None = None) -> None:
        super().__init__(bench)
        self.page: ScoutPage | None = None
        self.verdict, self.figures, self.monitor, self.detail = (
            Html(),
            Html(),
            column(),
            self.region(),
        )
        self.table = Table(
            zone=self.zone,
            size=20,
            empty=parts.NO_SCOUTS,
            on_select=self.guarded(lambda row: self.open(row["_name"]), self.detail),
        )
        self.status = self.region(
            self.verdict, row(self.figures, self.button("Refresh", self.refresh))
        )
        self.tabs = Tabs(
            {
                "Scouts": column(self.table, self.detail),
                "Monitor": self.monitor,
                "Suggestions": lambda: steering.memory(self, suggestions=True),
                "Memory": lambda: steering.memory(self),
                "Notes": lambda: steering.notes(self),
            }
        )
        self.body.set(self.status, self.tabs)
        self.health: Health | None = None
        if scout:
            self.guarded(self.open, self.detail)(scout)
        self.refresh()

    def refresh(self) -> None:
        self.status.start("Checking health", lambda _: self.bench.health(), self._draw)

    def open(self, name: str) -> None:
        self.page = ScoutPage(self, name, self.refresh)
        self.detail.replace(self.page.widget)
        self._warn()

    def _draw(self, health: Health) -> None:
        self.health = health
        if health.problems:
            self.verdict.set(
                html.notice("\n".join(health.problems), "bad", title="Needs attention")
            )
        else:
            self.verdict.set(html.notice("Nothing needs attention.", "good"))
        scouts = health.scouts
        figures = {
            "scheduler": health.scheduler.state.replace("_", " "),
            "last_tick": health.scheduler.last_tick,
            "overdue": sum(scout.overdue for scout in scouts),
            "runs in 30 days": sum(scout.runs for scout in scouts),
            "reports in 30 days": sum(scout.reports for scout in scouts),
        }
        self.figures.set(html.tiles(figures, self.zone))
        shown = self.page.name if self.page else None
        self.table.set([*map(self._row, scouts)], keep=lambda row: row["_name"] == shown)
        sections = [
            column(html.section(title), Table(rows, columns, zone=self.zone))
            for title, (rows, columns) in health.sections().items()
        ]
        calm = html.empty("Nothing has failed, been aborted or gone undelivered in the last week.")
        self.monitor.children = [column(*sections or [calm])]
        self._warn()

    def _row(self, scout: ScoutHealth) -> Json:
        cost = f"{scout.seconds:,.0f} s" if scout.cost is None else f"${scout.cost:,.2f}"
        warned = html.badge(str(len(scout.warnings)), "bad" if scout.problems else "warn")
        return scout_row(scout, self.zone) | {
            "failures": scout.failures or None,
            "warnings": warned if scout.warnings else None,
            "cost": cost if scout.runs else None,
            "_name": scout.name,
        }

    def _warn(self) -> None:
        for scout in self.health.scouts if self.health else ():
            if self.page and scout.name == self.page.name:
                self.page.warnings.set(*(html.notice(text, "warn") for text in scout.warnings))
