"""Charts as Vega-Lite v5 specs: plain dicts with inline data, in one visual language.

Version 5 is what JupyterLab draws offline. Text from data travels only as values, titles and
axis titles, never as a field name or inside an expression, so it stays text.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.analysis.frames import Frame, as_polars, require_columns, require_numbers
from scoutbench.domain.clock import TimeLike, parse_time, parse_zone
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError

SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
MIME_TYPE = "application/vnd.vegalite.v5+json"

# Mid-tones, so that one stored spec is legible on white and on near-black.
BLUE, ORANGE, GREEN, PURPLE = "#3b82d6", "#d97a1e", "#2f9e77", "#9a6bd4"
RED, GREY = "#e0474c", "#767c86"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#d45d9b", "#2a9db0", "#a08f1c", GREY)
WIDTH, HEIGHT = 640, 200
MAX_POINTS = 1200
MAX_BARS = 30

# These have the same widths, so text fits wherever it was measured.
_FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
_TEXT = {"labelColor": GREY, "titleColor": GREY, "labelFontSize": 11, "titleFontWeight": 400}
_THEME: Json = {
    "background": "transparent",
    "font": _FONT,
    "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
    "title": {
        "color": GREY,
        "subtitleColor": GREY,
        "anchor": "start",
        "fontSize": 13,
        "limit": 680,
    },
    "axis": {**_TEXT, "domain": False, "ticks": False, "labelPadding": 6, "gridColor": "#8883"},
    "legend": {**_TEXT, "orient": "bottom"},
    "header": _TEXT,
    "mark": {"color": BLUE},
    "text": {"color": GREY},
    "range": {"category": list(PALETTE)},
}


def themed(spec: Mapping[str, Any]) -> Json:
    """`spec` in the product's look. Whatever its own `config` sets is kept."""
    config = dict(_THEME)
    for key, own in spec.get("config", {}).items():
        both = isinstance(own, dict) and isinstance(config.get(key), dict)
        config[key] = {**config[key], **own} if both else own
    return {**spec, "$schema": SCHEMA, "config": config}


def mimebundle(spec: Mapping[str, Any], text: str) -> Json:
    """What `_repr_mimebundle_` returns for a chart; `text` shows where charts cannot."""
    return {MIME_TYPE: themed(spec), "text/plain": text}


def wall_millis(moment: TimeLike, zone: ZoneInfo) -> int:
    """Where `moment` falls on a time axis.

    Vega knows only UTC and the browser's zone, so local times are drawn as if they were UTC.
    """
    local = parse_time(moment, zone).astimezone(zone)
    return round(local.replace(tzinfo=UTC).timestamp() * 1000)


def from_wall_millis(millis: float, zone: ZoneInfo) -> datetime:
    """The moment at a position on a time axis, such as a click or the end of a brush."""
    return datetime.fromtimestamp(millis / 1000, UTC).replace(tzinfo=zone).astimezone(UTC)


def time_axis(field: str, zone: ZoneInfo) -> Json:
    """The `x` encoding for a field that holds `wall_millis`."""
    midnight = "utchours(datum.value) + utcminutes(datum.value) == 0"
    label = f"utcFormat(datum.value, {midnight} ? '%b %-d' : '%H:%M')"
    axis = {"title": f"Time ({zone.key})", "grid": False, "tickCount": 8, "labelExpr": label}
    return {"field": field, "type": "temporal", "scale": {"type": "utc"}, "axis": axis}


def series_chart(
    frame: Frame,
    *,
    time: str = "timestamp",
    value: str = "value",
    title: str = "",
    zone: ZoneInfo | str = "UTC",
    annotations: Iterable[Any] = (),
    by: str | None = None,
) -> Json:
    """A line over time, with the columns `low`, `high`, `expected` and `anomaly` where present.

    With `by`, one line for each of the largest series, and flags but no band. An annotation is a
    `(time, text)` or `(start, end, text)` tuple, or a mapping or record with `at`, `text` and
    optionally `until`. A long series is thinned, keeping its peaks, troughs and flags.
    """
    zone = parse_zone(zone) if isinstance(zone, str) else zone
    points = _points(as_polars(frame), time, value, by, zone)
    banded = "low" in points.columns and "high" in points.columns
    x = time_axis("time", zone)
    y = {
        "type": "quantitative",
        "axis": {
            "title": None if value == "value" else value,
            "tickCount": 5,
            "format": _format(points),
        },
    }
    tooltip = [{"field": "when", "title": "time"}, *([{"field": "series"}] if by else [])]
    tooltip += [
        {"field": name, "type": "quantitative", "format": ",.5~r"}
        for name in ("value", "expected", "low", "high")
        if name in points.columns
    ]

    def layer(mark: Json, field: str, **encoding: Any) -> Json:
        encoding = {"x": x, "y": {"field": field, **y}, **encoding}
        return {"mark": {**mark, "aria": False}, "encoding": encoding}

    layers = []
    if banded:
        layers.append(layer({"type": "area", "opacity": 0.16}, "low", y2={"field": "high"}))
    if "expected" in points.columns:
        dashed = {"type": "line", "color": GREY, "strokeWidth": 1, "strokeDash": [3, 3]}
        layers.append(layer(dashed, "expected"))
    colour = {"color": {"field": "series", "type": "nominal", "title": None}} if by else {}
    line = {"type": "line", "strokeWidth": 1.5, "strokeJoin": "round", "point": len(points) < 32}
    layers.append(layer(line, "value", **colour))
    layers.append(layer({"type": "circle", "size": 120, "opacity": 0}, "value", tooltip=tooltip))
    if "anomaly" in points.columns:
        flag = {"type": "circle", "size": 48, "color": RED, "opacity": 1}
        flags = layer(flag, "value", tooltip=tooltip)
        layers.append({**flags, "name": "flags", "transform": [{"filter": "datum.anomaly"}]})
    span = [1000 * s for s in points["seconds"].sort()[[0, -1]]] if len(points) else None

    # One list a column takes a third of the room of one object a row.
    columns = {name: [_short(v) for v in points[name]] for name in points.columns}
    spec = themed(
        {
            **({"title": title} if title else {}),
            "usermeta": {"span": span, "zone": zone.key},
            "width": WIDTH,
            "height": HEIGHT,
            "data": {"values": [columns]},
            "transform": [
                {"flatten": points.columns},
                {"calculate": "datum.seconds * 1000", "as": "time"},
                {"calculate": "utcFormat(datum.time, '%a %Y-%m-%d %H:%M')", "as": "when"},
            ],
            "layer": layers,
        }
    )
    return annotated(spec, annotations)


def annotated(spec: Json, annotations: Iterable[Any]) -> Json:
    """A `series_chart` with these annotations beside those it has. Other specs stay as they are.

    A deploy is often noted after the report on it was filed, so this can run when someone looks.
    """
    match spec:
        case {"usermeta": {"span": [int(first), int(last)], "zone": str(name)}, "layer": [*layers]}:
            zone = parse_zone(name)
        case _:
            return spec
    marks = set(_marks(annotations, first, last, zone))
    if not marks:
        return spec
    match layers:
        case [{"name": "annotations", "data": {"values": [*rows]}}, *layers_above]:
            marks |= {(row["time"], row["end"], row["text"]) for row in rows}
            layers = layers_above
    return {**spec, "layer": [_annotation_layer(sorted(marks), first, last, zone), *layers]}


def bar_chart(frame: Frame, *, label: str, value: str, title: str = "") -> Json:
    """Horizontal bars for the first rows, in the frame's order. Negative values are orange."""
    table = as_polars(frame)
    require_columns(table, label, value)
    bars = table.select(label=pl.col(label).cast(pl.String), value=_number(table, value))
    rows = [{"label": name, "value": _short(size)} for name, size in bars.head(MAX_BARS).rows()]
    axis = {"title": value, "tickCount": 5, "format": _format(bars)}
    return themed(
        {
            **({"title": title} if title else {}),
            "width": WIDTH - 160,
            "height": {"step": 22},
            "data": {"values": rows},
            "mark": {"type": "bar", "cornerRadiusEnd": 2, "tooltip": True},
            "encoding": {
                "y": {"field": "label", "sort": None, "axis": {"title": None, "labelLimit": 220}},
                "x": {"field": "value", "type": "quantitative", "axis": axis},
                "color": {"condition": {"test": "datum.value < 0", "value": ORANGE}, "value": BLUE},
            },
        }
    )


def _number(table: pl.DataFrame, name: str) -> pl.Series:
    require_numbers(table, name)
    return table[name].cast(pl.Float64).fill_nan(None)


def _points(
    table: pl.DataFrame, time: str, value: str, by: str | None, zone: ZoneInfo
) -> pl.DataFrame:
    """The rows to draw, under fixed names."""
    require_columns(table, time, value, by)
    times = table[time]
    if not isinstance(times.dtype, pl.Datetime | pl.Date | pl.Null):
        raise InvalidError(f"The column {time!r} holds {times.dtype}, not times or dates.")
    local = times.cast(pl.Datetime) if not isinstance(times.dtype, pl.Datetime) else times
    if getattr(local.dtype, "time_zone", None):
        local = local.dt.convert_time_zone(zone.key).dt.replace_time_zone(None)
    columns = {"seconds": local.dt.epoch("s"), "value": _number(table, value)}
    if by:
        columns["series"] = table[by].cast(pl.String).fill_null("(none)")
    else:
        columns |= {n: _number(table, n) for n in ("expected", "low", "high") if n in table.columns}
    if table.schema.get("anomaly") == pl.Boolean:
        columns["anomaly"] = table["anomaly"].fill_null(False).cast(pl.Int8)
    points = pl.DataFrame(columns).drop_nulls("seconds").sort("seconds", maintain_order=True)
    if not by:
        return _thinned(points, MAX_POINTS)
    sizes = points.group_by("series").agg(size=pl.col("value").abs().sum())
    largest = sizes.sort("size", "series", descending=[True, False])["series"][: len(PALETTE)]
    lines = [points.filter(pl.col("series") == name) for name in largest]
    return pl.concat([points.clear(), *(_thinned(one, MAX_POINTS // len(lines)) for one in lines)])


def _thinned(points: pl.DataFrame, limit: int) -> pl.DataFrame:
    """The lowest, the highest and the first flagged point of each stretch."""
    if len(points) <= limit:
        return points
    row, value = pl.col("row"), pl.col("value")
    keep = [row.get(value.fill_null(math.inf).arg_min())]
    keep.append(row.get(value.fill_null(-math.inf).arg_max()))
    if "anomaly" in points.columns:
        keep.append(row.get(pl.col("anomaly").arg_max()))
    stretch = (row.cast(pl.Int64) * (limit // len(keep)) // len(points)).alias("stretch")
    kept = points.with_row_index("row").group_by(stretch)
    rows = kept.agg(pick.alias(str(i)) for i, pick in enumerate(keep)).drop("stretch")
    return points[pl.concat(rows.get_columns()).unique().sort()]


def _format(points: pl.DataFrame) -> str:
    # SI prefixes read well for thousands, but would write 0.2 as 200m.
    return "~s" if (points["value"].abs() >= 10_000).any() else ",~r"


def _short(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return round(value) if value.is_integer() or abs(value) >= 1e4 else float(f"{value:.5g}")


def _marks(
    annotations: Iterable[Any], first: int, last: int, zone: ZoneInfo
) -> Iterator[tuple[int, int, str]]:
    """The start, end and text of each annotation that touches the span, cut to it."""
    for item in annotations.to_dicts() if isinstance(annotations, pl.DataFrame) else annotations:
        if isinstance(item, tuple | list):
            start, end, text = item[0], item[-2], item[-1]
        else:
            fields = item if isinstance(item, Mapping) else vars(item)
            start, end, text = fields["at"], fields.get("until"), fields["text"]
        left, right = wall_millis(start, zone), wall_millis(end or start, zone)
        if right >= first and left <= last:
            yield max(left, first), min(right, last), str(text)[:200]


def _annotation_layer(
    marks: list[tuple[int, int, str]], first: int, last: int, zone: ZoneInfo
) -> Json:
    # Each label gets the room up to the next, so that none overlap; a tooltip has the rest.
    # The latest mark matters most and has the least room, so its label may run leftwards.
    rows: list[Json] = []
    taken = WIDTH
    for start, end, text in reversed(marks):
        place = round(WIDTH * (start - first) / max(last - first, 1))
        wanted = min(6 * len(text) + 12, WIDTH // 3)
        leftwards = not rows and taken - place < wanted
        room, align = (wanted, "right") if leftwards else (taken - place - 6, "left")
        rows.append({"time": start, "end": end, "text": text, "room": room, "align": align})
        taken = min(taken, place - room if leftwards else place)
    x, tooltip = time_axis("time", zone), {"field": "text"}
    label = {"baseline": "bottom", "dy": -2, "fontSize": 10, "color": PURPLE}
    layers = [
        {
            "mark": {"type": "rect", "color": PURPLE, "opacity": 0.1},
            "encoding": {"x": x, "x2": {"field": "end"}},
        },
        {
            "mark": {"type": "rule", "color": PURPLE, "opacity": 0.7, "strokeDash": [2, 2]},
            "encoding": {"x": x, "tooltip": tooltip},
        },
        {
            "transform": [{"filter": "datum.room > 24"}],
            "mark": {
                "type": "text",
                "limit": {"expr": "datum.room"},
                "align": {"expr": "datum.align"},
                **label,
            },
            "encoding": {"x": x, "y": {"value": 0}, "text": {"field": "text"}, "tooltip": tooltip},
        },
    ]
    return {"name": "annotations", "data": {"values": rows}, "layer": layers}
