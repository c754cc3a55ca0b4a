"""The first page: what the data holds, and what watches it."""

from scoutbench.domain.config import short_name
from scoutbench.domain.reports import ACTIVE
from scoutbench.fleet.coverage import Coverage
from scoutbench.render import html
from scoutbench.tables.profile import Profile
from scoutbench.tables.schema import Field
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Chart, Panel, Table, Tabs, column, controls, row
from scoutbench.widgets.kit.layout import Widget
from scoutbench.workbench import Workbench

_ALL_ROWS = "all rows"


class Start(Panel):
    """The profile, freshness, top events, a schema browser, and coverage."""

    def __init__(self, bench: Workbench | None = None) -> None:
        super().__init__(bench)
        self.body.start("Profiling the data", lambda _: self.bench.profile(), self._draw)

    def _draw(self, profile: Profile) -> None:
        if not profile.tables:
            self.body.empty(parts.NO_DATA)
            return
        self.profile = profile
        figures = {
            "tables": len(profile.tables),
            "rows": sum(table.rows or 0 for table in profile.tables),
            "scouts": len(self.bench.scouts.list()),
            "open_reports": sum(profile.inbox.get(status, 0) for status in ACTIVE),
        }
        troubles = [
            html.notice(table.description, "warn")
            for table in profile.tables
            if table.status in ("stale", "unreadable")
        ]
        pages = {"Data": self._data, "Schema": self._schema, "Coverage": self._coverage}
        self.tabs = Tabs(pages)
        self.body.set(html.tiles(figures), *troubles, self.tabs)

    def _data(self) -> Widget:
        profile, volume = self.profile, self.region()
        timed = [table.name for table in profile.tables if table.latest]

        def draw(table: str, event: str | None = None) -> None:
            volume.start(
                "Counting rows",
                lambda _: self.bench.explore.volume(table, event),
                lambda spec: volume.set(Chart(spec)),
            )

        if timed:
            draw("events" if "events" in timed else timed[0])
        tables = Table(
            profile.tables,
            ("name", "status", "rows", "first", "latest"),
            zone=self.zone,
            on_select=self.guarded(lambda table: draw(table.name)),
        )
        events = Table(profile.events, on_select=self.guarded(lambda e: draw("events", e.event)))
        about = f"{profile.description[:-1]}. Click one to chart it. {profile.summary[0]}"
        top = html.section("Top events", html.paragraph(about, muted=True)), events
        return column(tables, volume, *(top if profile.events else ()))

    def _schema(self) -> Widget:
        names = sorted((table.name for table in self.profile.tables), key=lambda n: n != "events")
        table = controls.choice("Table", names)
        event = controls.choice("Event", [_ALL_ROWS])
        search = controls.text("Find a field", eager=True)
        listing = Table(size=15, empty="No field matches.")
        region, known = self.region(listing), list[Field]()

        def narrow() -> None:
            listing.set([field for field in known if search.value.lower() in field.name.lower()])

        def read() -> None:
            source, name = table.value, event.value if event.index else table.value

            def take(fields: list[Field]) -> None:
                known[:] = fields
                narrow()

            region.start("Sampling", lambda _: self.bench.schema(name, table=source), take)

        def choose() -> None:
            controls.offer(event, [_ALL_ROWS, *self.bench.explore.events(table.value)], _ALL_ROWS)
            event.disabled = len(event.options) == 1
            read()

        self.on(narrow, search)
        self.on(read, event, region=region)
        self.on(choose, table, region=region)
        self.guarded(choose, region)()
        return column(row(table, event, search), region)

    def _coverage(self) -> Widget:
        region = self.region()

        def draw(found: Coverage) -> None:
            covered = [
                vars(item) | {"scouts": [*map(short_name, item.scouts)]}
                for item in found
                if item.scouts
            ]
            gaps = Table(found.gaps, ("name", "kind", "rows"), empty="Everything is covered.")
            watched = Table(covered, ("name", "rows", "scouts"), empty=parts.NO_SCOUTS)
            region.set(
                row(
                    column(html.section("Nothing covers these"), gaps),
                    column(html.section("Covered"), watched),
                )
            )

        region.start("Reading the scouts", lambda _: self.bench.fleet.coverage(), draw)
        return region
