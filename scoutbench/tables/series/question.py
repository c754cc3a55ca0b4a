"""What a series asks of a table, checked, and as one query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from scoutbench.errors import InvalidError, suggest
from scoutbench.tables.catalog import Table
from scoutbench.tables.sql import check_expression, quote_name, tree
from scoutbench.tables.sql.slices import BUCKET_COLUMN, STAMP_COLUMNS

Dimensions = str | Iterable[str] | Mapping[str, str] | None

MAX_DIMENSIONS = 12

SUMS = {"sum", "fsum", "sumkahan", "kahan_sum", "count_if", "countif"}
"""The aggregates that are NULL over no rows, where a series means zero."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """Every field but `table` and the dimensions' names is one checked SQL expression."""

    table: str
    measure: str
    per: str | None = None
    where: str | None = None
    dimensions: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(
        cls,
        table: Table,
        measure: str,
        *,
        dimensions: Dimensions = None,
        per: str | None = None,
        where: str | None = None,
    ) -> "Question":
        if table.time is None:
            raise InvalidError(f"The table {table.name} has no clock. Load it with --time.")
        if isinstance(dimensions, Mapping):
            named = dict(dimensions)
        else:
            several = isinstance(dimensions, Iterable) and not isinstance(dimensions, str)
            listed: Any = dimensions if several else filter(None, [dimensions])
            named = {_text(name, "A dimension"): name for name in listed}
        if len(named) > MAX_DIMENSIONS:
            raise InvalidError(f"There can be {MAX_DIMENSIONS} dimensions, not {len(named)}.")
        return cls(
            table=table.name,
            measure=_zeroed(_text(measure, "A measure")),
            per=_zeroed(_text(per, "`per`")) if per else None,
            where=check_expression(_text(where, "`where`")) if where else None,
            dimensions=tuple((name, dimension(table, text)) for name, text in named.items()),
        )

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.dimensions]

    def describe(self, how: str) -> str:
        """For the query log."""
        items = [*(sql for _, sql in self.dimensions), self.measure, *filter(None, [self.per])]
        where = f" where {self.where}" if self.where else ""
        return (
            f"select {', '.join(items)} from {quote_name(self.table)}{where} group by all -- {how}"
        )

    @cached_property
    def sql(self) -> str:
        """Over a `Slice`: the bucket, the dimensions, the measure, `per`, rows and the stamps."""
        keys = [BUCKET_COLUMN, *(sql for _, sql in self.dimensions)]
        totals = [self.measure, self.per or "count(*)", "count(*)"]
        totals += [f"max({stamp})" for stamp in STAMP_COLUMNS]
        items = (f"{sql} as __sb_item{place}" for place, sql in enumerate([*keys, *totals]))
        return (
            f"select {', '.join(items)} from {quote_name(self.table)} "
            f"where {self.where or 'true'} group by {', '.join(map(str, range(1, len(keys) + 1)))}"
        )


def dimension(table: Table, text: str) -> str:
    """A column, a property's key with or without `properties.`, or any expression, as SQL."""
    columns = {name.lower(): name for name in table.columns}
    if _text(text, "A dimension") in table.columns:
        return quote_name(text)
    if (key := text.removeprefix("properties.")) in table.properties:
        return f"properties.{quote_name(key)}"
    if text.lower() in columns:
        return quote_name(columns[text.lower()])
    if not text.lstrip("$").isidentifier():
        return check_expression(text)
    # A table that lives elsewhere lists no properties, and an empty one has none yet.
    if "properties" in columns and not table.properties:
        return f"properties.{quote_name(text)}"
    known = suggest(text, [*table.columns, *table.properties])
    raise InvalidError(f"{table.name} has no column or property named {text!r}.{known}")


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidError(f"{what} is SQL text, not {value!r}.")
    return value


@lru_cache(maxsize=512)
def _zeroed(measure: str) -> str:
    checked = check_expression(measure)
    [root] = tree.parse(f"select {checked}")["select_list"]
    sums = [
        n for n in tree.walk(root) if n.get("class") == "FUNCTION" and n["function_name"] in SUMS
    ]
    for node in reversed(sums):
        tree.replace(node, tree.fill("coalesce($1, 0)", dict(node)))
    return f"({tree.unparse_expressions([root])[0]})" if sums else checked
