"""Checking that the figures in a model's words are ones that its queries gave."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import permutations
from typing import Any, NamedTuple

from scoutbench.errors import InvalidError

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]*(?:ry|ch|il|ne|ly|st|er))?\b"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_NOT_FIGURES = re.compile(
    "|".join(
        (
            r"https?://\S+",
            r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?(?:Z|[+-]\d\d:\d\d)?)?",
            r"\b\d{1,2}:\d\d(?::\d\d)?\b",
            rf"\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})(?:,? 20\d\d\b)?|\b{_MONTH} 20\d\d\b",
            r"\b\d+(?:\.\d+){2,}",  # versions and addresses
            r"(?<![\d,.])\d{1,3}[ -]?(?:hour|day|week|month|h|d|w|am|pm)s?\b",  # windows of time
            r"(?m:^ *\d{1,2}[.)] )",  # numbered lists
        )
    )
)
_NUMBER = re.compile(
    r"(?<![\w.#])(?<![A-Za-z]-)(?P<digits>(?>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?>\.\d+)?)"
    r"(?P<unit> ?%| (?:percent|thousand|million|billion)\b|(?:[kKMBx×s]|ms|pp)?(?!\w))"
)
_SCALES = {"k": 1e3, "K": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6, "B": 1e9, "billion": 1e9}
_PERCENT = ("%", "percent", "pp")
_MOST_OPERANDS = 40


class UnsupportedError(InvalidError):
    """A model stated figures that no result gave."""


class Figure(NamedTuple):
    text: str
    value: float
    slack: float
    """Half of its last digit: how far the number that it rounds may be."""
    unit: str

    def among(self, values: list[float]) -> float | None:
        """The one of the sorted values that this may stand for."""
        other = 100 if self.unit in _PERCENT else 0.001 if self.unit == "s" else 1
        for scale in (1, other):
            index = bisect_left(values, (self.value - self.slack) / scale)
            if index < len(values) and values[index] <= (self.value + self.slack) / scale:
                return values[index]
        return None


def figures_in(text: str) -> Iterator[Figure]:
    for match in _NUMBER.finditer(_NOT_FIGURES.sub(" ", text)):
        digits, unit = match["digits"].replace(",", ""), match["unit"].strip()
        whole, _, decimals = digits.partition(".")
        # "1,200" may round 1,234, but "100" does not round 149: two digits always count.
        zeros = min(len(whole) - len(whole.rstrip("0")), max(len(whole) - 2, 0))
        step = 10.0 ** (-len(decimals) if decimals else min(zeros, 300))
        scale = _SCALES.get(unit, 1)
        yield Figure(match[0], float(digits) * scale, step * scale * 0.500001, unit)


class Seen:
    """The numbers that a model has been shown."""

    def __init__(self) -> None:
        self._values: set[float] = set()

    def add(self, value: Any) -> None:
        """Every number in a JSON value, those inside its texts too."""
        if isinstance(value, str):
            self._values.update(figure.value for figure in figures_in(value))
        elif isinstance(value, dict | list):
            for member in value.items() if isinstance(value, dict) else value:
                self.add(list(member) if isinstance(member, tuple) else member)
        elif type(value) in (int, float) and abs(value) < 1e300:
            self._values.add(abs(float(value)))

    def unsupported(self, texts: Iterable[str]) -> list[str]:
        """The figures that were not seen, and do not follow from two others that the texts cite.

        Arithmetic on any two numbers ever seen would support nearly every figure.
        """
        values = sorted(self._values)
        cited = {figure: figure.among(values) for text in texts for figure in figures_in(text)}
        operands = list(dict.fromkeys(v for v in cited.values() if v))[:_MOST_OPERANDS]
        derived = sorted(
            result
            for a, b in permutations(operands, 2)
            for result in (a + b, abs(a - b), a / b, abs(a - b) / b)
            if math.isfinite(result)
        )
        doubtful = (f for f, found in cited.items() if found is None and f.among(derived) is None)
        return list(dict.fromkeys(figure.text for figure in doubtful))

    def require(self, *content: Any) -> None:
        """Send back a JSON value whose numbers, or whose texts' figures, have no support."""
        if missing := self.unsupported(texts_in(list(content))):
            raise UnsupportedError(
                f"No result in this run supports these figures: {'; '.join(missing[:20])}. "
                "Query each one, or cite the two numbers that it comes from, or leave it out."
            )


def texts_in(value: Any) -> Iterator[str]:
    """The texts and numbers that a JSON value holds."""
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from texts_in(member)
    elif isinstance(value, str):
        yield value
    elif type(value) in (int, float):
        yield f"{value:.10f}".rstrip("0").rstrip(".")
