"""Looking around: a scout's explore queries, two windows side by side, templates and themes."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import polars as pl

from scoutbench.analysis import Themes
from scoutbench.analysis.charts import series_chart
from scoutbench.authoring.exploring import Suggestions
from scoutbench.domain.config import short_name
from scoutbench.domain.records import Json
from scoutbench.errors import NotFoundError, suggest
from scoutbench.render import html
from scoutbench.render.values import clipped
from scoutbench.tables.sql import quote_name
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Chart, Panel, Region, Table, Tabs, column, controls, row
from scoutbench.widgets.kit.layout import Widget
from scoutbench.workbench import Workbench

_WINDOWS = {"1 hour": "1h", "6 hours": "6h", "1 day": "1d", "7 days": "7d", "28 days": "28d"}
_OWN = "your own SQL"


class Explore(Panel):
    """Every tab sees the data as it was at one time."""

    def __init__(
        self, bench: Workbench | None = None, *, scout: str | None = None, as_of: str | None = None
    ) -> None:
        super().__init__(bench)
        self.tables, self._first = self.bench.explore.tables(), scout
        if not self.tables:
            self.body.empty(parts.NO_DATA)
            return
        end = self.bench.explore.span()[1]
        past = end < self.bench.workspace.now() - timedelta(minutes=1)
        self.as_of = parts.time_field("As of", as_of or (end if past else None), self.zone, "now")
        self.tabs = Tabs(
            {
                "Queries": self._queries,
                "Compare two windows": lambda: self._on_table(self._compare),
                "Log templates": lambda: self._on_table(self._templates, "logs"),
                "Text themes": lambda: self._on_table(self._themes),
            }
        )
        self.body.set(row(self.as_of), self.tabs)

    def _now(self) -> str | None:
        return self.as_of.value.strip() or None

    def _queries(self) -> Widget:
        known = self.bench.explore.queries()
        own = [f"select *\nfrom {quote_name(self.tables[0])}\nlimit 100"]
        known = known | {_OWN: own}
        default = next(iter(known)) if "events" in self.tables else _OWN
        first = self._first and short_name(self._first)
        if first and first not in known:
            raise NotFoundError(f"{first} has no explore queries.{suggest(first, known)}")
        scout = controls.choice("Scout or pattern", known.keys(), first or default)
        query = controls.choice("Its explore query", []).add_class("sb-grow")
        editor, result = controls.area("SQL", rows=6, code=True), self.region()

        def run() -> None:
            sql, now = editor.value, self._now()
            result.start(
                "Running",
                lambda _: self.bench.explore.run(sql, now),
                lambda frame: result.set(self._drawn(frame), parts.frame_table(frame, self.zone)),
            )

        def choose_query() -> None:
            if query.value:
                editor.value = query.value
                run()

        def choose_scout() -> None:
            numbered = enumerate(known[scout.value], 1)
            controls.offer(query, {f"{n}. {_title(sql)}": sql for n, sql in numbered})

        self.on(choose_query, query, region=result)
        self.on(choose_scout, scout, region=result)
        self.on(run, self.as_of, region=result)
        self.guarded(choose_scout, result)()
        button = self.button("Run", run, result, primary=True, stale=True)
        return column(row(scout, query), editor, button, result)

    def _drawn(self, frame: pl.DataFrame) -> Widget | None:
        """A chart, for a result that is plainly one series."""
        times = [name for name, kind in frame.schema.items() if kind in (pl.Date, pl.Datetime)]
        numbers = [name for name, kind in frame.schema.items() if kind.is_numeric()]
        if not (times and numbers and len(frame) > 2 and frame[times[0]].is_unique().all()):
            return None
        rows = frame.select(times[0], numbers[0])
        return Chart(series_chart(rows, time=times[0], value=numbers[0], zone=self.zone))

    def _on_table(
        self, build: Callable[[Widget, Suggestions], Widget], prefer: str | None = None
    ) -> Widget:
        """A page whose form is made anew for each table."""
        table, page = controls.choice("Table", self.tables, prefer), self.region()

        def choose() -> None:
            name = table.value
            page.start(
                "Looking at the table",
                lambda _: self.bench.explore.suggestions(name),
                lambda offered: page.set(build(table, offered)),
            )

        self.on(choose, table, region=page)
        page.set(row(table))
        choose()
        return page

    def _runner(self, label: str, run: Callable[[], Any], result: Region) -> Widget:
        """The button for `run`, which runs again at another time once it has a result."""
        self.on(lambda: result.content.children and run(), self.as_of, region=result)
        return self.button(label, run, result, primary=True, stale=True)

    def _compare(self, table: Widget, offered: Suggestions) -> Widget:
        measure = controls.text("Measure", "count(*)", suggest=offered.measures)
        where = _where(offered)
        dimensions = controls.several("Split by (chosen for you, if empty)", offered.dimensions)
        window = controls.choice("Window", _WINDOWS, "1d")
        before = parts.time_field("Against the one ending", None, self.zone, "in earlier weeks")
        result = self.region()

        def run() -> None:
            asked: Json = {"dimensions": dimensions.value, "where": where.value.strip()}
            asked |= {"window": window.value, "now": self._now(), "against": before.value.strip()}
            name, what = table.value, measure.value
            result.start(
                "Comparing",
                lambda _: self.bench.explore.compare(name, what, **asked),
                lambda found: result.set(parts.drivers_view(found)),
            )

        compare = self._runner("Compare", run, result)
        return column(
            row(table, measure.add_class("sb-code").add_class("sb-grow"), where),
            row(dimensions.add_class("sb-grow"), window, before, compare),
            result,
        )

    def _templates(self, table: Widget, offered: Suggestions) -> Widget:
        def draw(rows: list[Json]) -> list[Widget]:
            empty = "No lines in either window. Try a longer one, or another time."
            return [Table(rows, size=15, empty=empty)]

        return self._texts(
            "Find templates", self.bench.explore.templates, draw, table, offered, "1d"
        )

    def _themes(self, table: Widget, offered: Suggestions) -> Widget:
        def draw(found: Themes) -> list[Widget]:
            if not found.themes:
                return [html.empty(f"{found.description} Try a longer window, or another field.")]
            return [Chart(found.chart), Table(found.themes)]

        return self._texts("Find themes", self.bench.explore.themes, draw, table, offered, "7d")

    def _texts(
        self,
        label: str,
        find: Callable[..., Any],
        draw: Callable[[Any], list[Widget]],
        table: Widget,
        offered: Suggestions,
        usual: str,
    ) -> Widget:
        if not offered.texts:
            return column(row(table), html.empty("This table holds no text. Choose another."))
        text, where = controls.choice("Text", offered.texts), _where(offered)
        window = controls.choice("Window", _WINDOWS, usual)
        result = self.region()

        def run() -> None:
            name, field = table.value, text.value
            asked = {"now": self._now(), "window": window.value, "where": where.value.strip()}
            result.start(
                "Grouping", lambda _: find(name, field, **asked), lambda r: result.set(*draw(r))
            )

        return column(row(table, text, window, where, self._runner(label, run, result)), result)


def _where(offered: Suggestions) -> Widget:
    box = controls.text("Rows where", hint="all rows", suggest=offered.conditions)
    return box.add_class("sb-code").add_class("sb-grow")


def _title(sql: str) -> str:
    """A query's opening comment, or else its first words."""
    first = sql.splitlines()[0] if sql.startswith("--") else sql
    return clipped(" ".join(first.removeprefix("--").split()), 90)
