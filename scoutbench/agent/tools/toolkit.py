"""The analysis toolkit as tools. Each reads its rows by a query, so they never pass the model."""

from typing import Any

import polars as pl

from scoutbench import analysis
from scoutbench.agent.tool import Tool
from scoutbench.agent.tools.desk import Toolbox
from scoutbench.analysis.frames import require_columns
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError

MAX_INPUT_ROWS = 200_000


class Toolkit(Toolbox):
    def tools(self) -> list[Tool]:
        tools: list[Any] = [self.rate_change, self.reach, self.concentration, self.funnel]
        tools += [self.liveness, self.distribution_shift, self.sample_ratio]
        return [Tool.of(tool) for tool in (*tools, self.log_templates, self.themes)]

    def rate_change(
        self, before_count: float, before_total: float, after_count: float, after_total: float
    ) -> Json:
        """Whether a proportion has changed beyond chance."""
        self.desk.seen.require(before_count, before_total, after_count, after_total)
        change = analysis.rate_change((before_count, before_total), (after_count, after_total))
        return self.desk.result(change)

    def reach(self, query: str, by: list[str] | None = None) -> Json:
        """Events against distinct people in each group. The query gives `distinct_id` and `by`."""
        return self.desk.result(analysis.reach(self._rows(query), by=by))

    def concentration(self, query: str, by: str, value: str | None = None) -> Json:
        """How much of the query's rows, or of its column `value`, the top few of `by` hold."""
        return self.desk.result(analysis.concentration(self._rows(query), by, value=value))

    def funnel(
        self, query: str, steps: list[str], within: str = "1d", by: list[str] | None = None
    ) -> Json:
        """Conversion through events. The query gives `timestamp`, `event` and `distinct_id`."""
        rows = self._rows(query)
        return self.desk.result(
            analysis.funnel(rows, steps, within=within, now=self.run.now, by=by)
        )

    def liveness(self, query: str, by: list[str], count: str | None = None) -> Json:
        """Which sources have gone unusually silent. The query gives weeks of `timestamp` and `by`,
        as events, or as buckets with the column `count`."""
        rows = self._rows(query)
        return self.desk.result(analysis.liveness(rows, by, now=self.run.now, count=count))

    def distribution_shift(self, before_query: str, after_query: str) -> Json:
        """Whether numbers or categories have shifted. Each query gives a column `value`."""
        before, after = (self._rows(q, "value")["value"] for q in (before_query, after_query))
        return self.desk.result(analysis.distribution_shift(before, after))

    def sample_ratio(self, query: str, expected: dict[str, float] | None = None) -> Json:
        """Whether an experiment's split is off. The query gives each variant and its people."""
        return self.desk.result(analysis.sample_ratio(self._rows(query), expected))

    def log_templates(self, query: str) -> Json:
        """Group log lines into templates, and count them. The query gives a column `text`."""
        templates = analysis.log_templates(self._rows(query, "text")["text"].cast(pl.String))
        counts = pl.Series("template", templates, pl.String).value_counts(sort=True)
        return self.desk.table(counts)

    def themes(self, query: str, before_query: str | None = None) -> Json:
        """Group free texts into themes, and compare them with earlier texts. Each query gives a
        column `text`, and `distinct_id` if it can."""
        recent = self._rows(query, "text")
        before = self._rows(before_query, "text") if before_query else None
        user = "distinct_id" if "distinct_id" in recent.columns else None
        return self.desk.result(analysis.themes(recent, before, user=user))

    def _rows(self, query: str, *columns: str) -> pl.DataFrame:
        rows = self.run.sql(query, guarded=True, limit=MAX_INPUT_ROWS + 1)
        if rows.height > MAX_INPUT_ROWS:
            raise InvalidError(
                f"The query gives over {MAX_INPUT_ROWS:,} rows. Narrow or sample it."
            )
        require_columns(rows, *columns)
        return rows
