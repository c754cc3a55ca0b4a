"""A scout's structured records as a chart."""

from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.results import label
from scoutbench.domain.effects import Output
from scoutbench.domain.records import Json
from scoutbench.render.values import is_number


def record_fields(records: Sequence[Output]) -> list[str]:
    """The fields that hold single values, those with the fewest different ones first."""
    seen: dict[str, set[Any]] = {}
    for record in records:
        for name, value in record.payload.items():
            if isinstance(value, str | int | float):
                seen.setdefault(name, set()).add(value)
    return sorted(seen, key=lambda name: (len(seen[name]) == 1, len(seen[name])))


def record_chart(records: Sequence[Output], field: str, zone: ZoneInfo) -> Json:
    """By day: a number's mean, or how often each other value was recorded."""
    held = [record for record in records if record.payload.get(field) is not None]
    values = [record.payload[field] for record in held]
    days = pl.Series([record.created_at.astimezone(zone).date() for record in held], dtype=pl.Date)
    if all(map(is_number, values)):
        rows = pl.DataFrame({"timestamp": days, "value": [float(value) for value in values]})
        means = rows.group_by("timestamp").mean()
        return charts.series_chart(means, title=f"Mean {field}, by day", zone=zone)
    rows = pl.DataFrame({"timestamp": days, "kind": [label(value) for value in values]})
    common = rows["kind"].value_counts(sort=True)["kind"].head(len(charts.PALETTE))
    grid = days.unique().to_frame("timestamp").join(common.to_frame(), how="cross")
    counts = grid.join(rows.group_by(rows.columns).len("value"), on=rows.columns, how="left")
    title = f"Records a day, by {field}"
    return charts.series_chart(counts.fill_null(0), by="kind", title=title, zone=zone)
