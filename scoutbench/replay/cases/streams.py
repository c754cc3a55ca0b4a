"""Small tables from a few lines. Nothing is random, so a case can never be flaky."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from scoutbench.domain.clock import parse_duration
from scoutbench.domain.records import Json, to_json
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError
from scoutbench.replay.cases.spec import moment
from scoutbench.tables.catalog import EVENT_COLUMNS

MAX_ROWS = 200_000

# Multiples of these roots fall evenly in [0, 1), and independently of each other.
_STRIDES = [math.sqrt(n) % 1 for n in range(2, 400) if all(n % d for d in range(2, n))]
_RENAMED = {"from": "start", "to": "end"}


@dataclass(frozen=True, kw_only=True)
class Stream:
    """Rows spread evenly over a stretch of time. Every other key of its mapping is a column."""

    rows: int | None = None
    per_hour: float | None = None
    per_day: float | None = None
    start: Any = None
    end: Any = "now"
    at: Any = None
    users: int | None = None
    """How many people the rows go round, shared by all streams. By default each row is another."""
    steps: dict[str, float] = field(default_factory=dict)
    """Makes each row a journey: the share of people who reach each of these events."""
    step_gap: str = "1m"
    columns: Json = field(default_factory=dict)


_OWN_KEYS = {*Stream.__annotations__, *_RENAMED} - {"columns", *_RENAMED.values()}


def build_table(name: str, specs: list[Json], now: datetime, zone: ZoneInfo) -> pl.DataFrame:
    rows: list[Json] = []
    for spec in specs:
        own = {_RENAMED.get(key, key): spec[key] for key in spec.keys() & _OWN_KEYS}
        columns = {str(key): value for key, value in spec.items() if key not in _OWN_KEYS}
        stream = validated(Stream, {**own, "columns": columns}, f"The table {name}")
        rows += _rows(stream, name, len(rows), now, zone)
    if not rows:
        raise InvalidError(f"The table {name} has no rows. Leave it out, or give it some.")
    if name == "events":
        rows = [_as_event(row, number) for number, row in enumerate(rows)]
    try:
        return pl.DataFrame(rows, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise InvalidError(f"A column of {name} mixes types: {error}") from None


def _rows(stream: Stream, table: str, first: int, now: datetime, zone: ZoneInfo) -> Iterator[Json]:
    times = _times(stream, table, MAX_ROWS - first, now, zone)
    makers = {
        name: _maker(name, value, _STRIDES[(place + 1) % len(_STRIDES)], now, zone)
        for place, (name, value) in enumerate(stream.columns.items())
    }
    gap = parse_duration(stream.step_gap)
    for number, time in enumerate(times):
        user = f"u{number % stream.users}" if stream.users else f"p{first + number}"
        row: Json = {} if time is None else {"timestamp": time}
        if stream.users or stream.steps or table == "events":
            row["distinct_id"] = user
        row |= {name: make(number, user) for name, make in makers.items()}
        if not stream.steps or time is None:
            yield row
            continue
        for step, (event, share) in enumerate(stream.steps.items()):
            if _spread(number, _STRIDES[0]) < share:
                yield {**row, "event": event, "timestamp": time + step * gap}


def _times(
    stream: Stream, table: str, room: int, now: datetime, zone: ZoneInfo
) -> list[datetime] | list[None]:
    hourly = stream.per_hour or (stream.per_day or 0) / 24
    if stream.start is None and (hourly or (table == "events" and stream.at is None)):
        raise InvalidError(f"Rows of {table} need `from`, such as -14d, or else `at`.")
    if stream.start is not None and not hourly and stream.rows is None:
        raise InvalidError(f"Rows of {table} with `from` need per_hour, per_day or rows.")
    start = end = None if stream.at is None else moment(stream.at, now, zone)
    if stream.start is not None:
        start, end = moment(stream.start, now, zone), moment(stream.end, now, zone)
        if end <= start:
            raise InvalidError(
                f"Rows of {table} must have `to` after `from`. Write -3h for 3h ago."
            )
    span = end - start if start and end else timedelta()
    count = round(hourly * (span / timedelta(hours=1))) if hourly else stream.rows or 1
    if not 0 <= count <= room:
        raise InvalidError(f"A case's table holds from 0 to {MAX_ROWS:,} rows; {table} would not.")
    if start is None:
        return [None] * count
    return [start + span * ((number + 0.5) / count) for number in range(count)]


def _maker(
    name: str, value: Any, stride: float, now: datetime, zone: ZoneInfo
) -> Callable[[int, str], Any]:
    """What gives a column's value, from a row's number in its stream and its user."""
    match value:
        case [_, *_]:
            return _choice(value, [1] * len(value), stride)
        case {"shares": dict(shares)} if shares and all(_is_number(s) for s in shares.values()):
            return _choice(list(shares), list(shares.values()), stride)
        case {"between": [int(low), int(high)]}:
            return lambda number, _: low + int((high - low + 1) * _spread(number, stride))
        case {"between": [low, high]} if _is_number(low) and _is_number(high):
            return lambda number, _: low + (high - low) * _spread(number, stride)
        case {"time": given}:
            time = moment(given, now, zone)
            return lambda *_: time
        case {"value": constant}:
            return lambda *_: constant
        case dict() | list():
            raise InvalidError(
                f"The column {name} is {to_json(value)}. Give a value, a list to choose from, or "
                "one of shares, between, time and value."
            )
    return lambda number, user: _filled(value, number, user)


def _choice(options: list[Any], weights: list[float], stride: float) -> Callable[[int, str], Any]:
    bounds = list(accumulate(weights))

    def choose(number: int, user: str) -> Any:
        place = bisect_right(bounds, _spread(number, stride) * bounds[-1], hi=len(bounds) - 1)
        return _filled(options[place], number, user)

    return choose


def _filled(value: Any, number: int, user: str) -> Any:
    if not isinstance(value, str):
        return value
    return value.replace("{n}", str(number)).replace("{user}", user)


def _spread(number: int, stride: float) -> float:
    return (number + 0.5) * stride % 1


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _as_event(row: Json, number: int) -> Json:
    properties = {key: value for key, value in row.items() if key not in EVENT_COLUMNS}
    return {
        "uuid": str(row.get("uuid", f"e{number}")),
        "timestamp": row["timestamp"],
        "event": str(row.get("event", "$pageview")),
        "distinct_id": str(row["distinct_id"]),
        "properties": to_json(properties),
    }
