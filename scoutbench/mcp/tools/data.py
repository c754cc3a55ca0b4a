"""Tools that read the tables."""

from typing import Any, Literal

from scoutbench.domain.records import Json
from scoutbench.mcp.desk import Limit, Toolbox
from scoutbench.services.objects import Objects


class Data(Toolbox):
    def data_profile(self) -> Json:
        """The time now, the tables with their freshness, the top events, and the inbox's size."""
        bench = self.bench
        return {"now": bench.workspace.now(), "profile": bench.profile()}

    def data_schema(self, name: str = "events", table: str = "events") -> Any:
        """A table's columns, or the event `name`'s properties, with types and common values."""
        return self.bench.schema(name, table=table)

    def execute_sql(
        self, query: str, params: Json | None = None, now: str | None = None, limit: Limit = 100
    ) -> Json:
        """Run one SELECT, in DuckDB's SQL or HogQL, over the data and the state tables reports,
        timeline, runs, memory and records. `properties.name` reads an event property. `params`
        binds $names, $since among them. `now` sets the clock, and hides later rows."""
        frame = self.bench.data.reader(now).sql(query, params, guarded=True, limit=limit + 1)
        rows = frame.head(limit)
        return {"columns": rows.columns, "rows": rows.rows(), "more_rows": frame.height > limit}

    def data_drivers(
        self,
        table: str = "events",
        measure: str = "count(*)",
        after: str | tuple[str, str] = "1d",
        before: str | tuple[str, str] | None = None,
        where: str | None = None,
        per: str | None = None,
        dimensions: list[str] | None = None,
    ) -> Json:
        """Find the segments that explain a change in a SQL aggregate (over the aggregate `per`,
        for a rate). A window is a duration or [start, end]; `before` is by default the same hours
        of four earlier weeks."""
        found = self.bench.drivers(
            table, measure, before=before, after=after, where=where, per=per, dimensions=dimensions
        )
        return {"summary": str(found), "segments": found.segments}

    def data_coverage(self) -> Any:
        """Each event and table, with the enabled scouts that read it. One with none is a gap."""
        return self.bench.fleet.coverage()

    def data_objects(self, kind: Literal["metric", "alert", "annotation", "view"]) -> Any:
        """The team's saved metrics, alerts, annotations (such as deploys) or views."""
        return Objects(self.bench.workspace, kind).list()
