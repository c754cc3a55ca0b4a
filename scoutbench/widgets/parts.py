"""Pieces that several panels show."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from markupsafe import Markup

from scoutbench.analysis import Drivers
from scoutbench.analysis.charts import annotated
from scoutbench.domain.clock import format_time
from scoutbench.domain.objects import Annotation
from scoutbench.domain.records import Json
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import RunResult
from scoutbench.render import html
from scoutbench.render.charts import chart_html
from scoutbench.render.reports import report_body
from scoutbench.render.tables import records_html, table_html
from scoutbench.widgets.kit import Chart, FileLink, Html, Table, column, controls
from scoutbench.widgets.kit.layout import Widget
from scoutbench.workbench import Workbench

_SLOT = Markup("<!--charts-->")
MAX_ROWS = 5_000
NO_DATA = (
    "There is no table with a time column yet. Load one with `scoutbench load FILE`, or with "
    'bench.load("FILE") in a cell, then run this cell again.'
)
NO_SCOUTS = "There are no scouts yet. Make one in the Lab notebook, or with `scoutbench new NAME`."


def scout_choice(bench: Workbench, scout: str | None) -> Any:
    """None in a workspace with no scouts."""
    names = [config.short_name for config in bench.scouts.list()]
    chosen = bench.scouts.get(scout).short_name if scout else None
    return controls.choice("Scout", names, chosen) if names else None


def frame_table(frame: pl.DataFrame, zone: ZoneInfo, empty: str = "No rows.") -> Widget:
    """A click on a row shows it whole, since long cells are cut."""
    whole = Html()
    table = Table(
        frame.head(MAX_ROWS).to_dicts(),
        frame.columns,
        zone=zone,
        empty=empty,
        raw=True,
        on_select=lambda row: whole.set(table_html(_spread(row), zone=zone, limit=None)),
    )
    cut = f"The first {MAX_ROWS:,} of {len(frame):,} rows."
    return column(table, html.paragraph(cut, muted=True) if len(frame) > MAX_ROWS else None, whole)


def _spread(row: Json) -> list[Json]:
    """A row's fields, with each of its properties as one."""
    fields = dict(row)
    with suppress(KeyError, TypeError, ValueError, AttributeError, RecursionError):
        fields |= {f"properties.{k}": v for k, v in json.loads(row["properties"]).items()}
        del fields["properties"]
    return [{"field": name, "value": value} for name, value in fields.items()]


def drivers_view(found: Drivers) -> Widget:
    others = [
        {"segment": part.name, "before": part.before, "after": part.after, "change": part.change}
        for part in found.runners_up
    ]
    return column(
        html.paragraph(found.description),
        Chart({key: value for key, value in found.chart.items() if key != "title"}),
        html.folded("Other explanations", records_html(others)) if others else None,
    )


def run_view(run: RunResult) -> Widget:
    findings = records_html(run.findings, ("state", "priority", "title")) if run.findings else ""
    return column(
        html.notice(run.summary, html.tone(run.status), title=f"The run ended as {run.status}."),
        findings,
        html.folded("Traceback", html.code(run.error)) if run.error else None,
        notebook_link(run.notebook),
    )


def notebook_link(path: str | Path | None) -> Widget | None:
    """None for a notebook that was never written, or has been pruned."""
    kept = path and Path(path).exists()
    return FileLink("Open the executed notebook", Path(path or "")) if kept else None


def time_field(label: str, value: datetime | str | None, zone: ZoneInfo, hint: str = "") -> Widget:
    """Text, since the browser's own picker knows only the browser's zone."""
    shown = format_time(value, zone) if isinstance(value, datetime) else value or ""
    return controls.text(f"{label} ({zone.key})", shown, hint=hint or "2026-03-01 09:30")


def report_view(
    report: Report, annotations: Sequence[Annotation] = (), **context: Any
) -> list[Widget | str]:
    """Its charts are drawn in the browser, where they have tooltips and cost the kernel nothing."""
    head, tail = report_body(report, charts=[_SLOT], **context).split(_SLOT)
    head, tail = head + Markup("</article>"), Markup('<article class="sb-report">') + tail
    return [head, *(_report_chart(spec, annotations) for spec in report.charts), tail]


def _report_chart(spec: Json, annotations: Sequence[Annotation]) -> Widget | str:
    try:
        return Chart(annotated(spec, annotations))
    except (LookupError, TypeError, ValueError):  # a stored spec is untrusted
        return chart_html(spec)
