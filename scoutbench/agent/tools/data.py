"""Tools that read the tables."""

from typing import Any, Literal

import polars as pl

from scoutbench.agent.tool import Tool
from scoutbench.agent.tools.desk import MAX_ROWS, Toolbox
from scoutbench.analysis import anomalies
from scoutbench.domain.records import Json


class Data(Toolbox):
    def tools(self) -> list[Tool]:
        tools = (self.sql, self.profile, self.schema, self.anomalies, self.drivers, self.metric)
        return [Tool.of(tool) for tool in tools]

    def sql(self, query: str) -> Json:
        """Run one SELECT in DuckDB's SQL or HogQL, and see up to 100 rows. `properties.name` reads
        an event property. `now()` is the run's time, and `$since` that of the last complete run."""
        frame = self.run.sql(query, guarded=True, limit=MAX_ROWS + 1)
        # `select 4711` is no evidence of 4711.
        return self.desk.table(frame, counts=bool(self.run.reader.log[-1]["tables"]))

    def profile(self) -> Any:
        """The tables with their freshness, the top events, and the state of the inbox."""
        return self.desk.fact(self.run.profile())

    def schema(self, name: str = "events") -> Any:
        """A table's columns, or an event's properties, with their types and common values."""
        return self.desk.fact(self.run.schema(name))

    def anomalies(
        self,
        table: str = "events",
        measure: str = "count(*)",
        bucket: str = "1h",
        where: str | None = None,
        per: str | None = None,
        dimensions: list[str] | None = None,
        direction: Literal["up", "down", "both"] = "both",
        fresh: bool = True,
    ) -> Json:
        """Judge a SQL aggregate (over the aggregate `per`, for a rate) in each closed bucket
        against its seasonal history. Gives the latest bucket and the anomalous ones, newest first;
        `new` marks those since the last run. A stale table ends the run, unless fresh is false."""
        series = self.run.series(
            table, measure, bucket=bucket, where=where, per=per, dimensions=dimensions, fresh=fresh
        )
        weight = "weight" if series.weighted else None
        scored = anomalies(series, by=series.dimensions, weight=weight, direction=direction)
        latest = pl.col("timestamp") == pl.col("timestamp").max()
        shown = scored.filter(pl.col("anomaly") | latest)
        shown = shown.sort("timestamp", "score", descending=True, nulls_last=True)
        judged = f"{scored['anomaly'].sum():,} anomalies in {scored['expected'].count():,} judged."
        return self.desk.table(shown, f"{series.title}: {judged}", chart=scored)

    def drivers(
        self,
        table: str = "events",
        measure: str = "count(*)",
        after: str | list[str] = "1d",
        before: str | list[str] | None = None,
        where: str | None = None,
        per: str | None = None,
        dimensions: list[str] | None = None,
    ) -> Json:
        """Find the segments that explain a change in a SQL aggregate. A window is a duration or
        [start, end]; `before` is by default the same hours of four earlier weeks."""
        early, late = (tuple(w) if isinstance(w, list) else w for w in (before, after))
        found = self.run.drivers(
            table, measure, before=early, after=late, where=where, per=per, dimensions=dimensions
        )
        return self.desk.result(found)

    def metric(self, name: str | None = None) -> Any:
        """Compute an approved metric, newest first. Without a name, list them."""
        if name is None:
            return {key: metric.definition for key, metric in self.run.metrics().items()}
        frame = self.run.metric(name)
        timed = "timestamp" in frame.columns
        return self.desk.table(frame.sort("timestamp", descending=True) if timed else frame)
