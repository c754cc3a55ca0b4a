"""A report as HTML and as Markdown. Only its summary is Markdown; the rest is plain text."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup

from scoutbench.domain.checks import Check
from scoutbench.domain.config import short_name
from scoutbench.domain.objects import Annotation
from scoutbench.domain.records import Json
from scoutbench.domain.reports import Report, ReportEvent, segment_label
from scoutbench.render import html
from scoutbench.render.charts import chart_html
from scoutbench.render.markdown import code_block, escape, safe_markdown
from scoutbench.render.tables import records_html, table_html, table_markdown
from scoutbench.render.values import UTC_ZONE, value_text, words

SHOWN_SEGMENTS = 20
SHOWN_EVIDENCE_ROWS = 10
_CHECK_COLUMNS = ("claim", "status", "due_at", "result")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:00[-+]\d\d:\d\d")


def report_body(
    report: Report,
    *,
    timeline: Sequence[ReportEvent] = (),
    checks: Sequence[Check] = (),
    annotations: Sequence[Annotation] = (),
    zone: ZoneInfo = UTC_ZONE,
    charts: Sequence[Markup] | None = None,
) -> Markup:
    """The whole report as a part, for `html.fragment` or `html.page`. `charts` replace its own."""
    return html.render(
        "report.html",
        report=report,
        zone=zone,
        charts=charts or [chart_html(spec, annotations) for spec in report.charts],
        evidence=[(piece, _rows_html(piece, zone), _bound(piece)) for piece in report.evidence],
        checks=records_html(checks, _CHECK_COLUMNS, zone=zone) if checks else None,
        timeline=timeline,
        details=_details(report, zone),
    )


def report_html(report: Report, **context: Any) -> Markup:
    """For a notebook. Takes what `report_body` takes."""
    return html.fragment(report_body(report, **context))


def report_page(report: Report, **context: Any) -> str:
    """One offline file, with its charts. Takes what `report_body` takes."""
    return html.page(report.title, report_body(report, **context))


def report_cards(
    reports: Iterable[Report],
    *,
    zone: ZoneInfo = UTC_ZONE,
    address: Callable[[Report], str] | None = None,
    empty: str = "No reports.",
) -> Markup:
    """Each report's title and first lines, linked to `address(report)` if that is given."""
    cards = [(report, address(report) if address else None) for report in reports]
    return html.render("cards.html", reports=cards, zone=zone) if cards else html.empty(empty)


def report_markdown(
    report: Report,
    *,
    timeline: Sequence[ReportEvent] = (),
    checks: Sequence[Check] = (),
    zone: ZoneInfo = UTC_ZONE,
) -> str:
    events = [
        f"{value_text(event.created_at, zone)}, {short_name(event.actor)}: {event.text}"
        for event in timeline
    ]
    count = len(report.charts)
    sections = {
        "Next step": escape(report.next_step or ""),
        "Metrics": _bullets(labelled(report.metrics, zone)),
        "Evidence": "\n\n".join(_evidence_markdown(piece, zone) for piece in report.evidence),
        "Charts": f"{count} in the HTML form of this report." if count else "",
        "Follow-up checks": _bullets(
            f"{check.claim} ({check.status}) {check.result or ''}" for check in checks
        ),
        "Timeline": _bullets(events),
        "Details": _bullets(labelled(_details(report, zone), zone)),
    }
    blocks = [f"# {escape(report.title)}", escape(byline(report, zone))]
    blocks.append(safe_markdown(report.summary))
    blocks += [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join(blocks) + "\n"


def byline(report: Report, zone: ZoneInfo) -> str:
    filed = f"{value_text(report.created_at, zone)} {zone.key}"
    return " · ".join((report.priority, words(report.status), short_name(report.scout), filed))


def labelled(values: Json, zone: ZoneInfo) -> list[str]:
    """`Name: value` for each value that is not empty."""
    texts = ((words(name), value_text(value, zone)) for name, value in values.items())
    return [f"{name}: {text}" for name, text in texts if text]


def _details(report: Report, zone: ZoneInfo) -> Json:
    segments = [segment_label(segment) for segment in report.segments[:SHOWN_SEGMENTS]]
    if (more := len(report.segments) - SHOWN_SEGMENTS) > 0:
        segments.append(f"and {more:,} more")
    window = dict.fromkeys(value_text(at, zone) for at in (report.onset, report.until) if at)
    reviewers = (
        f"{one['name']} ({one['reason']})" if one.get("reason") else one["name"]
        for one in report.reviewers
    )
    return {
        f"Why {report.priority}": report.priority_reason,
        "Flagged window": " to ".join(window),
        "Entity": report.entity,
        "Segments": "; ".join(segments),
        "Magnitude": report.magnitude,
        "Cause": report.cause,
        "Suggested reviewers": "; ".join(reviewers),
        "Rating": words(report.rating or ""),
        "Last seen": report.last_seen_at,
        "Snoozed until": report.snoozed_until,
        "Closed": report.closed_at,
        "Earlier report": report.previous_id,
        "Key": report.key,
        "Report": report.id,
        "Run": report.run_id,
    }


def _rows_html(piece: Json, zone: ZoneInfo) -> Markup:
    if "rows" not in piece:
        return Markup()
    rows = [_with_times(row) for row in piece["rows"]]
    first = table_html(rows[:SHOWN_EVIDENCE_ROWS], zone=zone)
    if not (rest := rows[SHOWN_EVIDENCE_ROWS:]):
        return first
    return first + html.folded(f"{len(rest)} more", table_html(rest, zone=zone, limit=None))


def _evidence_markdown(piece: Json, zone: ZoneInfo) -> str:
    blocks = ["  \n".join(escape(line) for line in piece.get("text", "").splitlines() if line)]
    if "rows" in piece:
        blocks.append(table_markdown([_with_times(row) for row in piece["rows"]], zone=zone))
    if "query" in piece:
        blocks += [
            code_block(piece["query"].strip(), "sql"),
            _bullets(labelled(_bound(piece), zone)),
        ]
    return "\n\n".join(filter(None, blocks))


def _bound(piece: Json) -> Json:
    """The values that a piece's query ran with."""
    given = piece.get("parameters") or {}
    named = given if isinstance(given, dict) else {"parameters": given}
    values = {"now": piece.get("now"), "since": piece.get("since"), **named}
    return _with_times({f"${name}": value for name, value in values.items()})


def _with_times(row: Json) -> Json:
    """Stored rows hold times as text. Those that lose nothing by it are shown in local time."""
    restored = dict(row)
    for name, value in row.items():
        if isinstance(value, str) and _MOMENT.fullmatch(value):
            with suppress(ValueError):
                if 1000 <= (moment := datetime.fromisoformat(value)).year <= 9000:
                    restored[name] = moment
    return restored


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)
