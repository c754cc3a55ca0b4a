"""Looking around in the data, at any time in its history."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from scoutbench.analysis import Drivers, Themes, log_templates, themes
from scoutbench.analysis.charts import series_chart
from scoutbench.domain.clock import DurationLike, TimeLike, parse_duration
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, ScoutbenchError
from scoutbench.services.data import Data
from scoutbench.services.objects import Metrics
from scoutbench.services.scouts import Scouts
from scoutbench.skills import read_skill
from scoutbench.tables.catalog import Table
from scoutbench.tables.reader import Reader
from scoutbench.tables.schema import Field
from scoutbench.tables.series.question import dimension
from scoutbench.tables.sql import check_expression, literal, quote_name
from scoutbench.workspace import Workspace

MAX_TEXTS = 20_000
"""Of each window. A larger one is sampled."""
BUSY_HOUR = 20
"""From this many rows an hour, hourly buckets tell a change from chance."""
FEW_VALUES = 200
_NUMBERS = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


@dataclass(frozen=True, kw_only=True)
class Suggestions:
    """What is worth offering in a form about one table. Any other SQL is as valid."""

    bucket: str
    measures: list[str]
    conditions: list[str]
    dimensions: list[str]
    texts: list[str]
    """Columns and properties of free text, the wordiest first."""
    query: str


@dataclass(frozen=True)
class Exploring:
    workspace: Workspace

    def tables(self) -> list[str]:
        """Those with a time column, `events` first."""
        tables = Data(self.workspace).reader().catalog.tables.values()
        return sorted((t.name for t in tables if t.time), key=lambda name: (name != "events", name))

    def span(self, *tables: str) -> tuple[datetime, datetime]:
        """From the first row of these tables, or of all, to now, or to the last if it is stale."""
        reader = Data(self.workspace).reader()
        starts, ends = [], []
        for table in map(reader.snapshot.table, tables or self.tables()):
            if (freshness := reader.freshness(table.name)).latest:
                ends.append(freshness.latest if freshness.stale else reader.now)
                first = f"select min({quote_name(table.time or '')}) from {quote_name(table.name)}"
                starts.append(self.workspace.time(reader.query(first).item()))
        return min(starts, default=reader.now), max(ends, default=reader.now)

    def suggestions(self, table: str) -> Suggestions:
        reader = Data(self.workspace).reader()
        found, fields = reader.snapshot.table(table), reader.schema(table, table=table)
        source, time = quote_name(found.name), quote_name(found.time or "")
        start, end = self.span(table)
        rows = reader.query(f"select count(*) from {source}").item()
        hourly = rows >= BUSY_HOUR * (end - start) / timedelta(hours=1)
        words = [field for field in fields if field.type == "VARCHAR"]
        few = [f for f in fields if f.type in ("VARCHAR", "BOOLEAN") and f.distinct <= FEW_VALUES]
        numbers = [f.name for f in fields if any(kind in f.type for kind in _NUMBERS)]
        saved = [m.body for m in Metrics(self.workspace).list() if m.body["table"] == found.name]
        measures = [
            "count(*)",
            *(f"count(distinct {f.name})" for f in words if f.name.lower().endswith("_id")),
            *(metric["measure"] for metric in saved if metric["measure"]),
            *(f"{how}({name})" for name in numbers for how in ("sum", "avg")),
        ]
        conditions = [
            f"{field.name} = {literal(common['value'])}"
            for field in few
            for common in field.common
            if field.distinct > 1 and field.name != "event"
        ]
        return Suggestions(
            bucket="1h" if hourly else "1d",
            measures=list(dict.fromkeys(measures)),
            conditions=[f"event = {literal(name)}" for name in self.events(table)] + conditions,
            dimensions=[_bare(field.name, found) for field in few],
            texts=[f.name for f in sorted(words, key=_wordiness, reverse=True)],
            query=(
                f"select date_trunc('{'hour' if hourly else 'day'}', {time}) as timestamp,\n"
                f"       count(*) as value\nfrom {source}\ngroup by all"
            ),
        )

    def events(self, table: str = "events") -> list[str]:
        """The most frequent event names; none for a table of another kind."""
        reader = Data(self.workspace).reader()
        if reader.snapshot.table(table).columns.get("event") != "VARCHAR":
            return []
        query = f"select event from {quote_name(table)} group by 1 order by count(*) desc, 1"
        return reader.query(f"{query} limit {FEW_VALUES}")["event"].drop_nulls().to_list()

    def volume(self, table: str, event: str | None = None) -> Json:
        """A chart of the rows a day."""
        where = None if event is None else f"event = {literal(event)}"
        series = Data(self.workspace).series(table, bucket="1d", where=where, history="90d")
        title = f"{table if event is None else event}, rows a day"
        return series_chart(series, title=title, zone=self.workspace.zone)

    def queries(self) -> dict[str, list[str]]:
        """The explore queries of each scout, then of each pattern, that has any."""
        scouts = Scouts(self.workspace)
        folders = {c.short_name: self.workspace.skills / c.name for c in scouts.list()}
        found: dict[str, list[str]] = {}
        for name, folder in (*folders.items(), *scouts.templates().items()):
            with suppress(ScoutbenchError):  # one broken skill must not hide the others
                found.setdefault(name, read_skill(folder).explore_queries)
        return {name: queries for name, queries in found.items() if queries}

    def run(self, query: str, now: TimeLike | None = None) -> pl.DataFrame:
        """With `$since` a day back. A model may have written a skill's text, so it is guarded."""
        data = Data(self.workspace)
        reader = data.reader(now)
        with data.observed(query):
            return reader.sql(query, {"since": reader.now - timedelta(days=1)}, guarded=True)

    def compare(
        self,
        table: str,
        measure: str,
        *,
        window: DurationLike = "1d",
        now: TimeLike | None = None,
        against: TimeLike | None = None,
        **options: Any,
    ) -> Drivers:
        """The window that ends `now` against the one that ends at `against`, or earlier weeks."""
        end = self.workspace.time(against) if against else None
        before = (end - parse_duration(window), end) if end else None
        reader = Data(self.workspace).reader(now)
        return reader.drivers(table, measure, before=before, after=window, **options)

    def templates(self, table: str, text: str, **windows: Any) -> list[Json]:
        """Each template's lines in a window and in the one before; new ones first, then by change.

        `windows` are `now`, `window` (a duration) and `where`. Counts are scaled up from a sample.
        """
        (recent, now_scale), (before, then_scale) = self._texts(table, text, **windows)
        found = log_templates([*recent["text"], *before["text"]])
        now, then = Counter(found[: len(recent)]), Counter(found[len(recent) :])
        rows: list[Json] = [
            {
                "template": template,
                "status": "new" if then and not then[template] else None,
                "recent": round(now[template] * now_scale),
                "before": round(then[template] * then_scale),
            }
            for template in dict.fromkeys(found)
        ]
        return sorted(
            rows, key=lambda row: (not row["status"], -abs(row["recent"] - row["before"]))
        )

    def themes(self, table: str, text: str, **windows: Any) -> Themes:
        """What people wrote about in a window, against the one before. See `templates`."""
        (recent, _), (before, _) = self._texts(table, text, **windows)
        user = "person" if "person" in recent.columns else None
        return themes(recent, before if len(before) else None, user=user)

    def _texts(
        self,
        table: str,
        text: str,
        *,
        now: TimeLike | None = None,
        window: DurationLike = "1d",
        where: str | None = None,
    ) -> list[tuple[pl.DataFrame, float]]:
        reader, length = Data(self.workspace).reader(now), parse_duration(window)
        ends = (reader.now, reader.now - length)
        return [_sampled(reader, table, text, where, end - length, end) for end in ends]


def _sampled(
    reader: Reader, name: str, text: str, where: str | None, start: datetime, end: datetime
) -> tuple[pl.DataFrame, float]:
    """Texts from one window, and how many rows each stands for."""
    table = reader.snapshot.table(name)
    if table.time is None:
        raise InvalidError(f"The table {table.name} has no clock. Load it with --time.")
    time, value = quote_name(table.time), f"cast({dimension(table, text)} as text)"
    person = ", distinct_id as person" if "distinct_id" in table.columns else ""
    source = (
        f"from {quote_name(table.name)} where {time} >= {literal(start)} and {time} < "
        f"{literal(end)} and {value} is not null and {check_expression(where or 'true')}"
    )
    rows = reader.query(
        f"select {value} as text{person} {source} order by hash({time}, {value}) limit {MAX_TEXTS}"
    )
    return rows, reader.query(f"select count(*) {source}").item() / max(len(rows), 1)


def _bare(name: str, table: Table) -> str:
    """A property's key alone, where that names it too. It reads better in a report."""
    key = name.removeprefix("properties.")
    return key if key in table.properties and key not in table.columns else name


def _wordiness(field: Field) -> float:
    counts = [len(str(common["value"]).split()) for common in field.common]
    return sum(counts) / max(len(counts), 1)
