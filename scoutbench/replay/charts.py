"""The timeline, the trade-off and the sensitivity curve, as Vega-Lite specs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.results import label
from scoutbench.domain.clock import format_duration, format_time
from scoutbench.domain.config import short_name
from scoutbench.domain.records import Json

if TYPE_CHECKING:
    from scoutbench.replay.backtest import Backtest
    from scoutbench.replay.sensitivity import Level

_COLOURS = {
    "caught": charts.GREEN,
    "missed": charts.RED,
    "report": charts.BLUE,
    "failed": charts.ORANGE,
    "blocked": charts.GREY,
}
_INCIDENTS = "known incidents"


def timeline(backtest: "Backtest") -> Json:
    """A lane of known incidents, then one for each scout's flagged windows and bad runs."""
    zone = backtest.replay.zone
    first, last = backtest.replay.first_since, backtest.replay.ticks[-1].now
    rows = [
        {
            "lane": short_name(lane),
            "kind": kind,
            "start": charts.wall_millis(min(max(start, first), last), zone),
            "end": charts.wall_millis(min(max(end, first), last), zone),
            "what": label(what, 200),
            "when": f"{format_time(start, zone)} to {format_time(end, zone)}",
            "id": key,
        }
        for lane, kind, start, end, what, key in _spans(backtest)
    ]
    scouts = [scout.config.short_name for scout in backtest.replay.scouts]
    lanes = [_INCIDENTS] * bool(backtest.catches) + scouts + [str(row["lane"]) for row in rows]
    kinds = [kind for kind in _COLOURS if any(row["kind"] == kind for row in rows)]
    x = charts.time_axis("start", zone)
    x["scale"]["domain"] = [charts.wall_millis(moment, zone) for moment in (first, last)]
    x["axis"]["grid"] = True
    colours = {"domain": kinds, "range": [_COLOURS[kind] for kind in kinds]}
    lane_axis = {"title": None, "labelLimit": 160}
    return charts.themed(
        {
            "width": charts.WIDTH,
            "height": {"step": 30},
            "data": {"values": rows},
            "encoding": {
                "x": x,
                "y": {
                    "field": "lane",
                    "scale": {"domain": list(dict.fromkeys(lanes))},
                    "axis": lane_axis,
                },
                "color": {"field": "kind", "scale": colours, "title": None},
                "tooltip": [{"field": "what"}, {"field": "when"}],
            },
            "layer": [
                {"mark": {"type": "bar", "size": 14}, "encoding": {"x2": {"field": "end"}}},
                # An hour in a year is narrower than a pixel.
                {
                    "name": "marks",
                    "mark": {"type": "tick", "size": 14, "thickness": 3, "opacity": 1},
                },
            ],
        }
    )


def _spans(backtest: "Backtest") -> Iterator[tuple[str, str, datetime, datetime, str, str]]:
    for found in backtest.catches:
        known, kind = found.incident, "caught" if found.caught else "missed"
        yield _INCIDENTS, kind, known.start, known.end, known.name, known.id
    in_order = sorted(backtest.runs, key=lambda run: run.scout)
    for (scout, status), streak in groupby(in_order, lambda run: (run.scout, run.status)):
        if status in ("failed", "blocked"):
            runs = list(streak)
            yield scout, status, runs[0].now, runs[-1].now, runs[0].summary, runs[0].id
    windows = {flag.report_id: (flag.onset, flag.until) for flag in backtest.flags}
    for report in backtest.reports:
        start, end = windows.get(report.id, (report.created_at, report.created_at))
        yield report.scout, "report", start, end, report.title, report.id


def trade_off(rows: list[Json]) -> Json:
    incidents = max(row["incidents"] for row in rows)
    if not incidents:
        weekly = pl.DataFrame(
            [{"label": r["label"], "reports a week": r["per_week"]} for r in rows]
        )
        return charts.bar_chart(weekly, label="label", value="reports a week")
    # Points with equal results share one mark, or their labels would be printed over each other.
    marks: dict[tuple[int, float, bool], list[str]] = defaultdict(list)
    for row in rows:
        marks[row["caught"], row["other_per_week"], row["best"]].append(row["label"])
    widest = max(other for _, other, _ in marks) or 1
    values, taken = [], list[tuple[int, float]]()
    for (caught, other, best), labels in sorted(marks.items(), key=lambda mark: not mark[0][2]):
        text = label(labels[0], 26) + (f" +{len(labels) - 1}" if len(labels) > 1 else "")
        if any(abs(caught - y) < incidents / 14 and abs(other - x) < widest / 4 for y, x in taken):
            text = ""
        else:
            taken.append((caught, other))
        kind = "best trade-off" if best else "other"
        points = "; ".join(labels)
        values.append(
            {"caught": caught, "other": other, "kind": kind, "text": text, "points": points}
        )
    colours = {"domain": ["best trade-off", "other"], "range": [charts.BLUE, charts.GREY]}
    x_axis = {"title": "Other reports a week", "tickCount": 6}
    y_axis = {
        "title": f"Incidents caught, of {incidents}",
        "tickMinStep": 1,
        "format": "d",
        "labelPadding": 10,
    }
    return charts.themed(
        {
            "data": {"values": values},
            "width": charts.WIDTH - 100,
            "height": charts.HEIGHT + 40,
            "encoding": {
                "x": _quantity("other", x_axis, [0, widest * 1.1]),
                "y": _quantity("caught", y_axis, [0, incidents]),
            },
            "layer": [
                {
                    "transform": [{"filter": "datum.kind != 'other'"}],
                    "mark": {"type": "line", "interpolate": "step-after", "opacity": 0.4},
                },
                {
                    "mark": {"type": "circle", "size": 90, "opacity": 1},
                    "encoding": {
                        "color": {"field": "kind", "scale": colours, "title": None},
                        "tooltip": {"field": "points"},
                    },
                },
                {
                    "mark": {"type": "text", "align": "left", "dx": 7, "dy": -9},
                    "encoding": {"text": {"field": "text"}},
                },
            ],
        }
    )


def sensitivity_curve(levels: Sequence["Level"], kind: str) -> Json:
    values = [
        {
            "size": f"{level.size:.0%}",
            "noticed": level.noticed / level.planted,
            "delay": "" if level.median_delay is None else format_duration(level.median_delay),
        }
        for level in levels
    ]
    x_axis = {"title": f"Size of the planted {kind.replace('_', ' ')}", "labelAngle": 0}
    y_axis = {"title": "Noticed, with median delay", "format": "%", "tickCount": 5}
    return charts.themed(
        {
            "data": {"values": values},
            "width": charts.WIDTH - 100,
            "height": charts.HEIGHT,
            "encoding": {
                "x": {"field": "size", "type": "ordinal", "sort": None, "axis": x_axis},
                "y": _quantity("noticed", y_axis, [0, 1]),
            },
            "layer": [
                {"mark": {"type": "line", "point": {"size": 60}}},
                {
                    "mark": {"type": "text", "align": "right", "dx": -4, "dy": -10},
                    "encoding": {"text": {"field": "delay"}},
                },
            ],
        }
    )


def _quantity(field: str, axis: Json, domain: list[float]) -> Json:
    return {"field": field, "type": "quantitative", "axis": axis, "scale": {"domain": domain}}
