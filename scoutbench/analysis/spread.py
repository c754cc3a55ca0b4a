"""Who is behind a count: many people once, or a few again and again?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from scoutbench.analysis.charts import bar_chart
from scoutbench.analysis.frames import Frame, amounts_of, as_table, column_names, require_free
from scoutbench.analysis.masking import hash_id
from scoutbench.analysis.results import Result, captioned, label, number, percent, plural
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError


@dataclass(frozen=True, kw_only=True)
class Reach(Result):
    groups: pl.DataFrame
    """The `by` columns, events, people, per_person, top_share and verdict; widest first."""
    by: list[str]

    @property
    def wide(self) -> pl.DataFrame:
        """The groups that reach enough people."""
        return self.groups.filter(verdict="wide")

    @property
    def description(self) -> str:
        if self.groups.is_empty():
            return "There are no events."
        row = self.groups.row(0, named=True)
        found = f"{plural(row['events'], 'event')} from {plural(row['people'], 'person', 'people')}"
        found += f", {percent(row['top_share'])} of them from the busiest: {row['verdict']}."
        if not self.by:
            return found
        wide = f"{len(self.wide):,} of {plural(len(self.groups), 'group')} reach widely."
        return f"{wide} {self._name(row)} has {found}"

    @property
    def chart(self) -> Json:
        rows = self.groups.head(15).to_dicts()
        names = [f"{self._name(row)} ({plural(row['events'], 'event')})" for row in rows]
        bars = pl.DataFrame({"group": names, "people": [row["people"] for row in rows]})
        return captioned(bar_chart(bars, label="group", value="people"), "Reach", self.description)

    def _name(self, row: Json) -> str:
        return ", ".join(label(row[name], 40) for name in self.by) or "all"


def reach(
    frame: Frame,
    *,
    by: str | Iterable[str] | None = None,
    user: str = "distinct_id",
    count: str | None = None,
    min_people: int = 5,
) -> Reach:
    """Events against distinct people, for each group. `count` names a column of event counts.

    A group is `wide` from `min_people` on, however loud one of them is. Below that it is
    `repeated` at five or more events a person, else `rare`. Rows without a user are one person.
    """
    names = column_names(by)
    table = as_table(frame, user, count, *names)
    require_free(names, {"events", "people", "per_person", "top_share", "verdict"})
    events = pl.col("events")
    each = table.select(
        names or pl.lit(0).alias("all"), people=user, events=amounts_of(table, count)
    )
    keys = each.columns[:-2]
    groups = (
        each.filter(events > 0)
        .group_by(*keys, "people")
        .agg(events.sum())
        .group_by(keys)
        .agg(events.sum(), people=pl.len().cast(pl.Int64), top_share=events.max() / events.sum())
        .with_columns(per_person=events / pl.col("people"))
    )
    narrow = pl.when(pl.col("per_person") >= 5).then(pl.lit("repeated")).otherwise(pl.lit("rare"))
    verdict = pl.when(pl.col("people") >= min_people).then(pl.lit("wide")).otherwise(narrow)
    groups = groups.select(*names, "events", "people", "per_person", "top_share", verdict=verdict)
    return Reach(groups=groups.sort(-pl.col("people"), -events, *names), by=names)


@dataclass(frozen=True, kw_only=True)
class Concentration(Result):
    total: float
    distinct: int
    top: pl.DataFrame
    """key, value and share of the largest."""
    top_share: float
    """What all of `top` hold together."""
    effective: float
    """How many equal keys would be as concentrated: one over the Herfindahl index."""
    gini: float

    @property
    def description(self) -> str:
        if not self.distinct:
            return "There is nothing to share out."
        key, _, share = self.top.row(0)
        return (
            f"The top {len(self.top)} of {self.distinct:,} hold {percent(self.top_share)} of "
            f"{number(self.total)}; {label(key)} alone holds {percent(share)}."
        )

    @property
    def chart(self) -> Json:
        bars = self.top.with_columns(key=pl.Series([label(key) for key in self.top["key"]]))
        spec = bar_chart(bars, label="key", value="value")
        return captioned(spec, "Concentration", self.description)


def concentration(
    frame: Frame, by: str, *, value: str | None = None, top: int = 5, salt: str | None = None
) -> Concentration:
    """How much of `sum(value)`, or of the rows, the largest few values of `by` hold.

    With a `salt`, keys are hashed (see `hash_id`) and the result holds no identifier. Rows
    without a key count toward the total, but are never taken for one large key.
    """
    table = as_table(frame, by, value)
    if top < 1:
        raise InvalidError("`top` must be at least 1.")
    amount = pl.col("value")
    rows = table.select(key=by, value=amounts_of(table, value)).filter(amount > 0)
    total = float(rows["value"].sum())
    keys = rows.drop_nulls("key").group_by("key").agg(amount.sum()).sort(-amount, "key")
    largest = keys.head(top).with_columns(share=amount / total)
    if salt is not None:
        largest = largest.with_columns(hash_id(largest["key"], salt=salt))
    sizes: Any = keys["value"].cast(pl.Float64).to_numpy()
    shares, count = sizes / (sizes.sum() or 1), len(keys)
    return Concentration(
        total=total,
        distinct=count,
        top=largest,
        top_share=float(largest["share"].sum()),
        effective=float(1 / (shares**2).sum()) if count else 0.0,
        gini=max(0.0, float((2 * shares.cumsum().sum() - 1) / count - 1)) if count else 0.0,
    )
