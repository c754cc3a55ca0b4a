"""Small tables on disk, and readers of them."""

import json
from datetime import UTC, datetime, timedelta

import polars as pl

import scoutbench as sb
from scoutbench.tables.reader import Reader

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
START = datetime(2026, 1, 5, tzinfo=UTC)
"""A Monday."""


def new_bench(folder, zone="UTC"):
    return sb.init(folder / "ws", timezone=zone, fleet=False, now="2027-01-01")


def every(step, length, start=START):
    return [start + step * count for count in range(length // step)]


def event_rows(times, properties=lambda number: {}, event="$pageview", **columns):
    times = list(times)
    return pl.DataFrame(
        {
            "timestamp": times,
            "event": [event] * len(times) if isinstance(event, str) else event,
            "distinct_id": [f"u{number % 7}" for number in range(len(times))],
            "properties": [json.dumps(properties(number)) for number in range(len(times))],
            **columns,
        }
    )


def catalog_of(bench):
    return bench.data.reader().catalog


def reader(source, now, zone="UTC", **options):
    """Of a workbench's tables, or of a catalog."""
    catalog = catalog_of(source) if hasattr(source, "data") else source
    return Reader(catalog, now=now, zone=zone, **options)
