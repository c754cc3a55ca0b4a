"""What every toolkit result shares: a sentence, a chart, and how numbers read in them."""

import math
from abc import ABC, abstractmethod
from typing import Any

from scoutbench.analysis.charts import mimebundle
from scoutbench.domain.records import Json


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
        return mimebundle(self.chart, self.description)


def captioned(spec: Json, title: str, description: str) -> Json:
    """`spec` with a sentence under its title. Vega does not wrap text by itself."""
    from textwrap import wrap

    return {**spec, "title": {"text": title, "subtitle": wrap(description, 105)}}


def number(value: float) -> str:
    """Three significant digits, or the whole number; never an exponent in the usual range."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"


def percent(share: float) -> str:
    return "n/a" if math.isnan(share) else f"{number(100 * share)}%"


def label(value: object, limit: int = 60) -> str:
    """A value from the data, on one short line."""
    text = "(none)" if value is None else " ".join(str(value).split()) or "(empty)"
    return text if len(text) <= limit else text[: limit - 1] + "…"
