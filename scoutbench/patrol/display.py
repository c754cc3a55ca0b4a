"""Health as a notebook shows it, and as the monitor page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import format_time
from scoutbench.domain.records import Json
from scoutbench.patrol.fleet import ScoutHealth
from scoutbench.render import html
from scoutbench.render.tables import records_html

if TYPE_CHECKING:
    from scoutbench.patrol.health import Health


def health_parts(health: "Health") -> list[str]:
    zone = health.zone
    if health.problems:
        lines = "\n".join(f"• {problem}" for problem in health.problems)
        verdict = html.notice(lines, "bad", title="Needs attention")
    else:
        verdict = html.notice("Nothing needs attention.", "good")
    figures = {
        "as_of": health.now,
        "scheduler": health.scheduler.state.replace("_", " "),
        "last_tick": health.scheduler.last_tick,
        "overdue": sum(scout.overdue for scout in health.scouts),
    }
    fleet = records_html(
        [scout_row(scout, zone) for scout in health.scouts],
        limit=None,
        empty="There are no scouts yet. Make one with `scoutbench new`.",
    )
    parts: list[str] = [verdict, html.tiles(figures, zone), html.section("Scouts", fleet)]
    for title, (rows, columns) in health.sections().items():
        parts.append(html.section(title, records_html(rows, columns, zone=zone, limit=20)))
    return parts


def scout_row(scout: ScoutHealth, zone: ZoneInfo) -> Json:
    """One line of a fleet table, for `records_html`."""
    runs: Sequence[Any] = scout.recent_runs
    marks = [(run["status"], f"{format_time(run['now'], zone)} {run['status']}") for run in runs]
    return {
        "name": scout.display_name or scout.name,
        "status": scout.status,
        "schedule": scout.schedule,
        "next_run": scout.next_window and scout.next_window.describe(zone),
        "recent_runs": html.strip(marks),
        "reports": scout.reports,
        "acted_on": None if scout.acted_on is None else f"{scout.acted_on:.0%}",
    }
