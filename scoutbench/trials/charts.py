"""The interval plot, as a Vega-Lite spec."""

from scoutbench.analysis import charts
from scoutbench.domain.records import Json
from scoutbench.trials.comparison import Comparison
from scoutbench.trials.intervals import Interval
from scoutbench.trials.verdict import OTHER, Measure

_COLOURS = {"better": charts.GREEN, "worse": charts.RED, "may be chance": charts.GREY}
_PANEL_WIDTH = 290


def interval_plot(comparison: Comparison) -> Json | None:
    """A panel for each measure, in which each variant's difference from the baseline is a bar."""
    panels = [_panel(comparison, measure) for measure in comparison.contest.measures]
    if not panels:
        return None
    return charts.themed({"concat": panels, "columns": 2, "spacing": 24})


def standing_of(found: Interval, measure: Measure) -> str:
    if found.low <= 0 <= found.high:
        return "may be chance"
    return "better" if found.estimate * measure.sign > 0 else "worse"


def _panel(comparison: Comparison, measure: Measure) -> Json:
    scale = 1 if measure is OTHER else 100
    rows = [
        {
            "variant": standing.label,
            "difference": measure.span(found),
            "reading": standing_of(found, measure),
            **{name: scale * getattr(found, name) for name in ("estimate", "low", "high")},
        }
        for standing in comparison.standings
        if (found := standing.differences.get(measure.name))
    ]
    # Never narrower than the margin, or a difference that does not matter would look large.
    least = scale * measure.margin
    reach = max(least, *(abs(float(row[end])) for row in rows for end in ("low", "high")))
    x = {
        "type": "quantitative",
        "scale": {"domain": [-reach, reach], "nice": True},
        "axis": {"tickCount": 5, "title": None},
    }
    marks = {
        "y": {
            "field": "variant",
            "scale": {"domain": comparison.contest.rivals},
            "axis": {"title": None, "labelLimit": 130},
        },
        "color": {
            "field": "reading",
            "scale": {"domain": list(_COLOURS), "range": list(_COLOURS.values())},
            "legend": {"title": None, "orient": "bottom"},
        },
        "tooltip": [{"field": "variant"}, {"field": "difference"}],
    }
    better = "more" if measure.sign > 0 else "less"
    return {
        "title": {
            "text": f"{measure.title} ({better} is better)",
            "fontSize": 12,
            "frame": "group",
        },
        "width": _PANEL_WIDTH,
        "height": {"step": 22},
        "data": {"values": rows},
        "layer": [
            {
                "mark": {"type": "rule", "color": charts.GREY, "strokeDash": [3, 3]},
                "encoding": {"x": {"datum": 0, **x}},
            },
            {
                "mark": {"type": "rule", "strokeWidth": 2},
                "encoding": {**marks, "x": {"field": "low", **x}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 70, "opacity": 1},
                "encoding": {**marks, "x": {"field": "estimate", **x}},
            },
        ],
    }
