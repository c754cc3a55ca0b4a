"""What every stored record shares: ids, a JSON form and a notebook display."""

import hashlib
import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

if TYPE_CHECKING:
    import polars as pl

Json = dict[str, Any]


def new_id() -> str:
    return os.urandom(6).hex()


def stable_id(*parts: object) -> str:
    """The same id for the same parts, so that repeating a write repeats nothing."""
    return hashlib.sha256(json.dumps(plain(parts), sort_keys=True).encode()).hexdigest()[:12]


def plain(value: Any) -> Any:
    """`value` in JSON's own types. NaN and the infinities, which JSON lacks, become null."""
    if value is None or isinstance(value, str | bool | int):
        return value
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:
        return int(value)  # a long id would lose digits as a float
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    # Frames, results with a JSON form of their own, then numpy's arrays and scalars.
    for method in ("to_dicts", "to_json_value", "tolist"):
        if hasattr(value, method):
            return plain(getattr(value, method)())
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return str(value)


def to_json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False)


class Record:
    """Base of the frozen dataclasses that are one row of one table.

    Lists and dicts are kept in JSON columns; every other field in a column of its own type.
    """

    TABLE: ClassVar[str]
    IDENTITY: ClassVar[tuple[str, ...]] = ("id",)
    HEADLINE: ClassVar[tuple[str, ...]] = ()
    """The fields that a listing shows; all of them when empty."""

    def _repr_html_(self) -> str:
        shown = ((k, v) for k, v in plain(self).items() if v not in (None, "", [], {}))
        return _html_table((), shown)


Item = TypeVar("Item")


class Listing(list[Item]):
    """A list of dataclasses that shows as a table and converts to a frame."""

    SHOWN = 50

    def to_polars(self) -> "pl.DataFrame":
        """One row per item, with nested values as JSON text."""
        import polars as pl

        rows = [
            {k: to_json(v) if isinstance(v, list | dict) else v for k, v in vars(item).items()}
            for item in self
        ]
        return pl.DataFrame(rows, infer_schema_length=None)

    def _repr_html_(self) -> str:
        if not self:
            return "<p>Nothing here.</p>"
        names = getattr(self[0], "HEADLINE", ()) or tuple(vars(self[0]))
        rows = ([plain(getattr(item, name)) for name in names] for item in self[: self.SHOWN])
        more = len(self) - self.SHOWN
        return _html_table(names, rows) + (f"<p>and {more:,} more</p>" if more > 0 else "")


class Listed(ABC, Generic[Item]):
    """A service that stands for its `list()` in a loop, or at the end of a cell."""

    @abstractmethod
    def list(self) -> Listing[Item]: ...

    def __iter__(self) -> Iterator[Item]:
        return iter(self.list())

    def _repr_html_(self) -> str:
        return self.list()._repr_html_()


def _html_table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    def line(tag: str, values: Iterable[Any]) -> str:
        texts = (escape("" if value is None else str(value)[:300]) for value in values)
        cells = "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts)
        return f"<tr>{cells}</tr>"

    body = "".join(line("td", row) for row in rows)
    # The class keeps MathJax from reading `$browser ... $os` as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{line("th", header)}{body}</table>'
