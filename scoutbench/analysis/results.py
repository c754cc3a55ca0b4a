"""What every toolkit result shares: a sentence, a chart, and how numbers read in them."""

import math
from abc import ABC, abstractmethod
from textwrap import wrap
from typing import Any

import polars as pl

from scoutbench.analysis import charts
from scoutbench.domain.records import Json
from scoutbench.domain.words import plural as plural


class Result(ABC):
    """Prints as its sentence, and draws its chart in a notebook."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What was found, in words fit for a report."""

    @property
    @abstractmethod
    def chart(self) -> Json:
        """A Vega-Lite spec."""

    def __str__(self) -> str:
        return self.description

    def _repr_mimebundle_(self, **_: Any) -> Json:
        return charts.mimebundle(self.chart, self.description)


def captioned(spec: Json, title: str, description: str) -> Json:
    """`spec` with a sentence under its title. Vega does not wrap text by itself."""
    return {**spec, "title": {"text": title, "subtitle": wrap(description, 105)}}


def paired_bars(shares: pl.DataFrame) -> Json:
    """Two bars for each of the first rows. The columns are a label, a reference and a share."""
    _, reference, current = shares.columns
    rows = [
        {"label": label(name), "side": side, "share": share}
        for name, old, new in shares.head(15).rows()
        for side, share in ((reference, old), (current, new))
    ]
    colours = {"domain": [reference, current], "range": [charts.GREY, charts.BLUE]}
    axis = {"title": None, "format": "~%", "tickCount": 5}
    return charts.themed(
        {
            "width": charts.WIDTH - 200,
            "height": {"step": 11},
            "data": {"values": rows},
            "mark": {"type": "bar", "tooltip": True},
            "encoding": {
                "y": {"field": "label", "sort": None, "axis": {"title": None, "labelLimit": 240}},
                "yOffset": {"field": "side", "sort": None},
                "x": {"field": "share", "type": "quantitative", "axis": axis, "stack": None},
                "color": {"field": "side", "scale": colours, "title": None},
            },
        }
    )


def number(value: float) -> str:
    """Three significant digits, or the whole number; never an exponent in the usual range."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"


def percent(share: float) -> str:
    return "n/a" if math.isnan(share) else f"{number(100 * share)}%"


def label(value: object, limit: int = 60) -> str:
    """A value from the data, on one short line."""
    text = "(none)" if value is None else " ".join(str(value).split()) or "(empty)"
    return text if len(text) <= limit else text[: limit - 1] + "…"
