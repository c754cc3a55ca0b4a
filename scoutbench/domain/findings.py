"""Checking and normalising what a scout hands to `run.report`."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import parse_time
from scoutbench.domain.records import Json, plain, to_json
from scoutbench.domain.reports import PRIORITIES, STATUS_BY_ACTIONABILITY
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError, suggest

MAX_TITLE = 300
MAX_SUMMARY = 20_000
MAX_EVIDENCE = 50
MAX_EVIDENCE_ROWS = 100
MAX_SEGMENTS = 1_000
MAX_BYTES = 2_000_000
_REQUIRED = ("key", "title", "summary", "evidence")


def checked_content(values: Mapping[str, Any], zone: ZoneInfo) -> Json:
    """Fields of a report in their stored form. An optional field that is None is left out."""
    rules: dict[str, Callable[[Any], Any]] = {
        "key": lambda v: text(v, "A report's key", 300),
        "title": lambda v: " ".join(text(v, "A report's title", MAX_TITLE).split()),
        "summary": lambda v: text(v, "A report's summary", MAX_SUMMARY),
        "evidence": lambda v: _items(v, "evidence", 1, MAX_EVIDENCE, _evidence),
        "priority": lambda v: one_of(v, "priority", PRIORITIES),
        "priority_reason": lambda v: text(v, "priority_reason", 2_000, required=False),
        "next_step": lambda v: text(v, "next_step", 2_000, required=False),
        "reviewers": lambda v: _items(v, "reviewers", 0, 10, _reviewer),
        "metrics": _metrics,
        "charts": lambda v: _items(v, "charts", 0, 10, _chart),
        "actionability": lambda v: one_of(v, "actionability", STATUS_BY_ACTIONABILITY),
        "entity": lambda v: text(str(v), "entity", 2_000, required=False),
        "segments": lambda v: _items(v, "segments", 0, MAX_SEGMENTS, _segment),
        "magnitude": _magnitude,
        "onset": lambda v: parse_time(v, zone),
        "until": lambda v: parse_time(v, zone),
        "cause": lambda v: text(v, "cause", 300),
    }
    for name in values:
        if name not in rules:
            raise InvalidError(f"A report has no field {name!r}.{suggest(name, rules)}")
    content = {k: rules[k](v) for k, v in values.items() if v is not None or k in _REQUIRED}
    if (size := len(to_json(content))) > MAX_BYTES:
        raise InvalidError(
            f"The report takes {size:,} bytes; the limit is {MAX_BYTES:,}. "
            "Aggregate the data in its charts and evidence."
        )
    return content


def as_list(value: Any) -> list[Any]:
    """One item stands for a list of one."""
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _items(value: Any, name: str, least: int, most: int, rule: Callable[[Any], Json]) -> list[Json]:
    items = as_list(value)
    if not least <= len(items) <= most:
        raise InvalidError(f"{name} has {len(items)} items; it takes {least} to {most}.")
    return [rule(item) for item in items]


def _evidence(item: Any) -> Json:
    if isinstance(item, str):
        return {"text": text(item, "A piece of evidence", MAX_SUMMARY)}
    if not isinstance(item, Mapping) or not {"text", "query", "rows"} & item.keys():
        raise InvalidError("Evidence is text, a frame, or a dict with text, query and rows.")
    label = text(item.get("text", ""), "A piece of evidence", MAX_SUMMARY, required=False)
    piece: Json = {**plain({k: v for k, v in item.items() if k != "rows"}), "text": label}
    if "query" in item:
        text(item["query"], "The query in a piece of evidence", 100_000)
    if "rows" in item:
        piece["rows"] = plain(item["rows"][:MAX_EVIDENCE_ROWS])
        if not (isinstance(piece["rows"], list) and all(type(r) is dict for r in piece["rows"])):
            raise InvalidError("The rows of a piece of evidence are a frame or a list of dicts.")
    return piece


def _reviewer(item: Any) -> Json:
    given = item if isinstance(item, Mapping) else {"name": item}
    return {
        "name": text(given.get("name"), "A reviewer's name", 300),
        "reason": text(given.get("reason", ""), "A reviewer's reason", 1_000, required=False),
    }


def _metrics(value: Any) -> Json:
    if not isinstance(value, Mapping):
        raise InvalidError("metrics maps names to values, such as {'observed': 472}.")
    return dict(plain(value))


def _chart(item: Any) -> Json:
    """A spec, a toolkit result that has one, or an altair chart."""
    spec = getattr(item, "chart", item)
    spec = spec() if callable(spec) else spec
    spec = spec.to_dict() if hasattr(spec, "to_dict") else spec
    if not isinstance(spec, Mapping):
        raise InvalidError("A chart is a Vega-Lite spec, an altair chart or a toolkit result.")
    return dict(plain(spec))


def _segment(item: Any) -> Json:
    return dict(plain(item)) if isinstance(item, Mapping) else {"segment": plain(item)}


def _magnitude(value: Any) -> float:
    number = plain(value)
    if not isinstance(number, Real) or not math.isfinite(number):
        raise InvalidError(f"magnitude is {value!r}; it must be a finite number.")
    return float(number)
