"""What `cases.yaml` may say."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from scoutbench.domain.clock import TimeLike, parse_duration, parse_time
from scoutbench.domain.records import Json
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError
from scoutbench.replay.cases.props import Answer
from scoutbench.skills import Skill

CASES = "cases.yaml"
MAX_CASES = 200


@dataclass(frozen=True, kw_only=True)
class Expectation:
    reports: int | None = None
    """By default, at least one."""
    key: str | None = None
    priority: str | None = None
    mentions: list[str] = field(default_factory=list)
    recovered: bool | None = None
    """One report must meet these four together."""
    records: int | None = None
    status: str | None = None
    """Of the last run. No run may fail or be blocked, unless this says so."""


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    expect: Expectation
    tables: dict[str, list[Json]] = field(default_factory=dict)
    plant: list[Json] = field(default_factory=list)
    parameters: Json | None = None
    """With these, the files run as a new scout; without, as the saved one is configured."""
    settings: Json = field(default_factory=dict)
    objects: dict[str, dict[str, Json]] = field(default_factory=dict)
    """By kind, then name: metrics, alerts, annotations and views."""
    memory: dict[str, str] = field(default_factory=dict)
    repository: dict[str, str] = field(default_factory=dict)
    """Paths and their text."""
    pages: dict[str, Answer] = field(default_factory=dict)
    """By path, on the site that `{site}` stands for in parameters."""
    note: str | None = None
    now: Any = "2024-06-05T12:00"
    timezone: str = "UTC"
    slots: int = 1
    """How many runs, of which the last is at `now`."""
    every: str | None = None


def read_cases(skill: Skill) -> list[Case]:
    """Keys beside `cases` hold for every case. A case's tables, plants and objects add to them."""
    where = f"{skill.name}/{CASES}"
    try:
        document = YAML(typ="safe", pure=True).load(skill.text(CASES))
    except (YAMLError, RecursionError, ValueError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise InvalidError(f"{where}, line {line}: {getattr(error, 'problem', error)}.") from None
    listed = document.pop("cases", None) if isinstance(document, dict) else None
    if not (isinstance(listed, list) and listed and all(isinstance(c, dict) for c in listed)):
        raise InvalidError(f"{where} needs `cases`: a list, each with a name and `expect`.")
    if len(listed) > MAX_CASES:
        raise InvalidError(f"{where} has {len(listed):,} cases; the limit is {MAX_CASES}.")
    shared = _spelt_out(document, where)
    return [
        validated(Case, _merged(shared, _spelt_out(own, where)), f"{where}, case {number}")
        for number, own in enumerate(listed, 1)
    ]


def moment(value: TimeLike | int, now: datetime, zone: ZoneInfo) -> datetime:
    """A time, `now`, or a distance from it such as `-3h`."""
    if value in ("now", 0):
        return now
    if isinstance(value, str) and (match := re.fullmatch(r"([-+])(\d.*)", value)):
        return now + parse_duration(match[2]) * (-1 if match[1] == "-" else 1)
    return parse_time(str(value), zone)


def _spelt_out(given: Json, where: str) -> Json:
    """The short forms as long ones."""
    values = dict(given)
    if isinstance(expect := values.get("expect"), str):
        if expect not in ("fire", "quiet"):
            raise InvalidError(f"{where}: expect is {expect!r}; write fire, quiet, or the details.")
        values["expect"] = {} if expect == "fire" else {"reports": 0}
    elif isinstance(expect, dict) and "mentions" in expect:
        values["expect"] = {**expect, "mentions": list(map(str, _listed(expect["mentions"])))}
    if "plant" in values:
        values["plant"] = _listed(values["plant"])
    if isinstance(tables := values.get("tables"), dict):
        values["tables"] = {
            name: [{"file": part} if isinstance(part, str) else part for part in _listed(parts)]
            for name, parts in tables.items()
        }
    return values


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _merged(shared: Json, own: Json) -> Json:
    merged = {**shared, **own}
    for key in shared.keys() & own.keys():
        first, second = shared[key], own[key]
        if key in ("tables", "plant", "objects"):
            merged[key] = _added(first, second)
        elif key != "expect" and isinstance(first, dict) and isinstance(second, dict):
            merged[key] = {**first, **second}
    return merged


def _added(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _added(first.get(key), value) for key, value in second.items()}
    return first + second if isinstance(first, list) and isinstance(second, list) else second
