"""Which segments of a table explain a measure's change between two windows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from scoutbench import analysis
from scoutbench.domain.clock import DurationLike, TimeLike, format_time, parse_duration, parse_time
from scoutbench.errors import InvalidError
from scoutbench.tables.catalog import Table
from scoutbench.tables.instants import micros
from scoutbench.tables.schema import fields, sample
from scoutbench.tables.series.grid import of_no_rows
from scoutbench.tables.series.question import SUMS, Question, dimension
from scoutbench.tables.series.totals import compute
from scoutbench.tables.sql import tree
from scoutbench.tables.sql.tree import Node

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

Window = tuple[TimeLike, TimeLike]
Span = tuple[datetime, datetime]

CHOSEN_DIMENSIONS = 8
CHOSEN_VALUES = 200
SAMPLED_ROWS = 2500

_ADDITIVE = {*SUMS, "count", "count_star", "sumif"}


def drivers(
    reader: "Reader",
    question: Question,
    *,
    name: str,
    before: Window | Sequence[Window] | DurationLike | None,
    after: Window | DurationLike,
    depth: int,
) -> analysis.Drivers:
    table = reader.snapshot.table(question.table)
    recent = _span(reader, after)
    earlier = _earlier(reader, table, before, recent)
    if not question.dimensions:
        question = replace(
            question, dimensions=_choose(reader, table, question, earlier[0], recent)
        )
    question, caveat = _as_sums(reader, question)

    def leaves(spans: list[Span]) -> pl.DataFrame:
        edges = (np.array([micros(start), micros(end)]) for start, end in spans)
        frames = [compute(reader, question, pair).frame for pair in edges]
        keys = {f"key{place}": name for place, name in enumerate(question.names)}
        numbers = (pl.col(n).cast(pl.Float64).alias(f"__sb_{n}") for n in ("value", "per"))
        return pl.concat(frames, how="vertical_relaxed").select(*keys, *numbers).rename(keys)

    result = analysis.drivers(
        leaves(earlier),
        leaves([recent]),
        question.names,
        value="__sb_value",
        per="__sb_per" if question.per else None,
        lengths=(sum((end - start for start, end in earlier), timedelta()), recent[1] - recent[0]),
        depth=depth,
    )
    return replace(result, measure=name + caveat)


def _span(reader: "Reader", window: Any) -> Span:
    if isinstance(window, str | timedelta):
        window = reader.now - parse_duration(window), reader.now
    if not isinstance(window, Sequence) or len(window) != 2:
        raise InvalidError(f"A window is a start and an end, not {window!r}.")
    start, end = (parse_time(time, reader.zone) for time in window)
    if start >= min(end, reader.now):
        raise InvalidError(
            f"The window from {format_time(start, reader.zone)} is empty: it must begin before "
            "its end, and before now."
        )
    return start, min(end, reader.now)


def _earlier(reader: "Reader", table: Table, before: Any, recent: Span) -> list[Span]:
    if before is None:
        if spans := reader.pulse(table.name).earlier(*recent):
            return spans
        raise InvalidError(f"{table.name} has no earlier window to compare with. Give `before`.")
    if isinstance(before, str | timedelta):
        return [_span(reader, (recent[0] - parse_duration(before), recent[0]))]
    several = isinstance(before, Sequence) and before and not isinstance(before[0], str | date)
    return [_span(reader, window) for window in (before if several else [before])]


def _choose(
    reader: "Reader", table: Table, question: Question, *spans: Span
) -> tuple[tuple[str, str], ...]:
    """The texts with a few repeated values. What the measure reads would explain it trivially."""
    rows = pl.concat(
        (
            sample(reader, table, question.where or "true", *span, size=SAMPLED_ROWS)
            for span in spans
        ),
        how="vertical_relaxed",
    )
    measured = tree.walk(tree.parse(f"select {question.measure}, {question.per or 0}"))
    read = {name.lower() for node in measured for name in node.get("column_names", ())}
    fitting = [
        field
        for field in fields(table, rows)
        if field.type in ("VARCHAR", "BOOLEAN")
        and 2 <= field.distinct + (field.share < 1) <= min(CHOSEN_VALUES, max(rows.height // 5, 2))
        and field.name.removeprefix("properties.").strip('"').lower() not in read
    ]
    if not fitting:
        raise InvalidError(f"No column of {table.name} suits as a dimension. Give `dimensions`.")
    fitting.sort(key=lambda field: (-round(field.share, 1), field.distinct))
    names = (field.name for field in fitting[:CHOSEN_DIMENSIONS])
    return tuple((name.removeprefix("properties."), dimension(table, name)) for name in names)


def _as_sums(reader: "Reader", question: Question) -> tuple[Question, str]:
    """The question in terms that add up across segments, and what to say where that is inexact."""
    measure, per, exact = _split(question.measure)
    if question.per:
        exact = exact and not per and _split(question.per)[1:] == (None, True)
        return question, "" if exact else " (summed over segments)"
    if exact:
        return replace(question, measure=measure, per=per), ""
    if of_no_rows(reader, question)[0] == 0:
        return question, " (summed over segments)"
    weight = f"(case when {measure} is not null then count(*) end)"
    averaged = replace(question, measure=f"({measure} * count(*))", per=weight)
    return averaged, " (averaged over segments)"


@lru_cache(maxsize=256)
def _split(measure: str) -> tuple[str, str | None, bool]:
    """A sum, or the two sums of a ratio or an average; False if the measure is neither."""
    [root] = tree.parse(f"select {measure}")["select_list"]
    if _adds_up(root):
        return measure, None, True
    if not (pair := _ratio(root)):
        return measure, None, False
    top, bottom = tree.unparse_expressions(pair)
    return f"({top})", f"({bottom})", True


def _ratio(node: Node) -> list[Node] | None:
    name = node.get("function_name") if node["class"] == "FUNCTION" else None
    given = tree.arguments(node) if name else []
    if name in ("avg", "mean", "avgif") and not node["distinct"]:
        value = tree.fill("if($2, $1, NULL)", *given) if name == "avgif" else given[0]
        parts = [tree.fill(f"{call}($1)", tree.copy(value)) for call in ("sum", "count")]
        return [{**part, "filter": node["filter"]} for part in parts]
    if name == "/" and (bottom := given[1]).get("function_name") == "nullif":
        given[1] = tree.arguments(bottom)[0]
    if name == "/" and all(map(_adds_up, given)):
        return given
    for inner, factor in (given, given[::-1]) if name == "*" else ():
        if factor["class"] == "CONSTANT" and (pair := _ratio(inner)):
            return [tree.fill("$1 * $2", pair[0], factor), pair[1]]
    return None


def _adds_up(node: Node) -> bool:
    if node["class"] == "CAST":
        return _adds_up(node["child"])
    if node["type"] == "OPERATOR_COALESCE":
        return _adds_up(node["children"][0])
    if node["class"] != "FUNCTION":
        return False
    name, given = node["function_name"], tree.arguments(node)
    if name in ("*", "/"):
        orders = (given, given[::-1]) if name == "*" else (given,)
        return any(_adds_up(a) and b["class"] == "CONSTANT" for a, b in orders)
    return all(map(_adds_up, given)) if name in "+-" else name in _ADDITIVE and not node["distinct"]
