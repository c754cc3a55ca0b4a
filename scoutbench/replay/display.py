"""How results show in a notebook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scoutbench.domain.records import Json

if TYPE_CHECKING:
    from scoutbench.replay.backtest import Backtest

REPORT_COLUMNS = ("created_at", "priority", "status", "scout", "title")


def catch_rows(backtest: "Backtest") -> list[Json]:
    return [
        {
            "incident": found.incident.name,
            "start": found.incident.start,
            "end": found.incident.end,
            "status": "caught" if found.caught else "missed",
            "delay": found.delay,
        }
        for found in backtest.catches
    ]


def backtest_html(backtest: "Backtest") -> str:
    from scoutbench.render import html
    from scoutbench.render.tables import records_html

    zone, catches = backtest.replay.zone, catch_rows(backtest)
    quiet = "No reports. To learn what this scout would notice, plant a change."
    tables = [
        *([html.section("Known incidents", records_html(catches, zone=zone))] if catches else []),
        html.section(
            "Reports", records_html(backtest.reports, REPORT_COLUMNS, zone=zone, empty=quiet)
        ),
    ]
    return _laid_out(backtest.headline, [backtest.scope, *backtest.caveats], backtest.chart, tables)


def result_html(
    headline: str,
    notes: list[str],
    chart: Json | None,
    rows: Sequence[Any],
    columns: Sequence[str] | None = None,
) -> str:
    from scoutbench.render.tables import records_html

    return _laid_out(headline, notes, chart, [records_html(rows, columns, limit=None)])


def _laid_out(headline: str, notes: list[str], chart: Json | None, tables: Sequence[str]) -> str:
    from scoutbench.render import html
    from scoutbench.render.charts import chart_html

    return html.fragment(
        *([html.notice(headline)] if headline else []),
        *(html.paragraph(note, muted=True) for note in notes),
        *([chart_html(chart)] if chart else []),
        *tables,
    )
