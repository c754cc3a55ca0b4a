"""A scout's config: the row that makes a skill a scout, and the rule for each setting."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, ClassVar

from scoutbench.domain.objects import WRITE_SCOPES
from scoutbench.domain.records import Json, Record, plain
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError, suggest

PREFIX = "signals-scout-"
REASONING_EFFORTS = ("minimal", "low", "medium", "high", "xhigh")


@dataclass(frozen=True, kw_only=True)
class Config(Record):
    TABLE: ClassVar[str] = "scouts"
    IDENTITY: ClassVar[tuple[str, ...]] = ("name",)
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "name",
        "status",
        "run_interval_minutes",
        "run_cron_schedule",
        "tags",
    )

    name: str
    display_name: str | None = None
    owner: str | None = None
    tags: list[str] = field(default_factory=list)
    enabled: bool = True
    emit: bool = True
    run_interval_minutes: int = 1440
    run_cron_schedule: str | None = None
    parameters: Json = field(default_factory=dict)
    precheck_query: str | None = None
    precheck_disabled: bool = False
    auto_pause_exempt: bool = False
    output_destinations: Json = field(default_factory=dict)
    write_scopes: list[str] = field(default_factory=lambda: ["notebook:write"])
    structured_output_schema: Json | None = None
    deadline_minutes: float = 15
    memory_mb: int = 8192
    kernel: bool = False
    model: str | None = None
    reasoning_effort: str | None = None
    network_access: str = "trusted"
    mcp_gateway_server_ids: list[str] = field(default_factory=list)
    repositories: list[str] = field(default_factory=list)

    # The harness writes these.
    status: str = "active"
    """active, paused, pending_pause or paused_by_system."""
    pause_reason: str | None = None
    """ignored, no_output or failing."""
    status_at: datetime
    enabled_at: datetime
    created_at: datetime

    @property
    def interval(self) -> timedelta:
        return timedelta(minutes=self.run_interval_minutes)

    @property
    def short_name(self) -> str:
        return short_name(self.name)


def short_name(scout: str) -> str:
    return scout.removeprefix(PREFIX)


def checked_name(name: str) -> str:
    if not (len(name) <= 64 and re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)):
        raise InvalidError(
            f"{name!r} is not a valid name. Use up to 64 lower-case letters, digits and single "
            f"hyphens, such as {kebab(name)[:64].strip('-') or 'checkout-errors'!r}."
        )
    return name


def kebab(words: str) -> str:
    return re.sub(r"[\W_]+", "-", words.lower()).strip("-")


def checked_changes(config: Config, changes: Mapping[str, Any]) -> Json:
    """The settings that `changes` alters, in their stored form.

    `parameters` and `output_destinations` merge key by key, and `a.b` addresses one key. Null
    returns a setting to its default and removes a destination.
    """
    defaults = Config(
        name=config.name,
        status_at=config.status_at,
        enabled_at=config.enabled_at,
        created_at=config.created_at,
    )
    values: Json = {}
    for key, given in changes.items():
        name, _, member = key.partition(".")
        if name not in RULES or (member and name not in _MERGED):
            raise InvalidError(f"There is no setting {key!r}.{suggest(key, RULES)}")
        value = {member: given} if member else given
        if value is None:
            values[name] = getattr(defaults, name)
        elif name in _MERGED:
            values[name] = {**values.get(name, getattr(config, name)), **RULES[name](value, name)}
        else:
            values[name] = RULES[name](value, name)
    if destinations := values.get("output_destinations"):
        values["output_destinations"] = {k: v for k, v in destinations.items() if v is not None}
    return {name: value for name, value in values.items() if value != getattr(config, name)}


def replacing(settings: Json) -> Json:
    """Changes that leave these settings exactly as given, even those that merge key by key."""
    result: Json = {}
    for name, value in settings.items():
        if name in _MERGED:
            result |= {name: None, **{f"{name}.{key}": item for key, item in value.items()}}
        else:
            result[name] = value
    return result


Rule = Callable[[Any, str], Any]


def _flag(value: Any, name: str) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise InvalidError(f"{name} is {value!r}; it must be true or false.")
    return str(value).lower() == "true"


def _number(low: float, high: float, kinds: tuple[type, ...] = (int,)) -> Rule:
    def rule(value: Any, name: str) -> Any:
        if type(value) not in kinds or not low <= value <= high:
            kind = "a number" if float in kinds else "a whole number"
            raise InvalidError(f"{name} is {value!r}; it must be {kind} from {low:,} to {high:,}.")
        return value

    return rule


def _line(limit: int) -> Rule:
    def rule(value: Any, name: str) -> str | None:
        given = str(value) if type(value) in (int, float) else value
        return text(given, name, limit, required=False).strip() or None

    return rule


def _names(limit: int, each: Callable[[str, str], str] = lambda value, _: value) -> Rule:
    def rule(value: Any, name: str) -> list[str]:
        items = [v for v in value.split(",") if v.strip()] if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            raise InvalidError(f'{name} is {value!r}; it must be a list, such as ["a", "b"].')
        cleaned = list(dict.fromkeys(each(text(item, name, 500).strip(), name) for item in items))
        if len(cleaned) > limit:
            raise InvalidError(f"{name} has {len(cleaned)} items; the limit is {limit}.")
        return cleaned

    return rule


def _mapping(value: Any, name: str) -> Json:
    if not isinstance(value, Mapping):
        raise InvalidError(f"{name} is {value!r}; it must be an object of names and values.")
    return dict(plain(value))


def _destinations(value: Any, name: str) -> Json:
    """A name or a list of names is short for those destinations with no overrides."""
    if isinstance(value, str | list):
        return {destination: {} for destination in _names(20)(value, name)}
    return {
        key: None if item in (None, False) else {} if item is True else _mapping(item, name)
        for key, item in _mapping(value, name).items()
    }


def _scope(scope: str, name: str) -> str:
    if re.fullmatch(r"mcp:[^:]+:.+", scope):
        return scope
    return one_of(scope, name, (*WRITE_SCOPES, "mcp:SERVER:write", "mcp:SERVER:TOOL"))


def _cron(value: Any, name: str) -> str | None:
    from scoutbench.domain.cron import checked_cron

    expression = _line(200)(value, name)
    return checked_cron(expression) if expression else None


def _schema(value: Any, name: str) -> Json:
    from scoutbench.domain.output_schema import checked_schema

    return checked_schema(_mapping(value, name))


_MERGED = ("parameters", "output_destinations")
RULES: dict[str, Rule] = {
    "display_name": _line(200),
    "owner": _line(200),
    "tags": _names(10, lambda tag, _: text(kebab(tag), f"The tag {tag!r}", 50)),
    "enabled": _flag,
    "emit": _flag,
    "run_interval_minutes": _number(30, 43_200),
    "run_cron_schedule": _cron,
    "parameters": _mapping,
    "precheck_query": _line(20_000),
    "precheck_disabled": _flag,
    "auto_pause_exempt": _flag,
    "output_destinations": _destinations,
    "write_scopes": _names(20, _scope),
    "structured_output_schema": _schema,
    "deadline_minutes": _number(0.001, 1440, (int, float)),
    "memory_mb": _number(256, 1_048_576),
    "kernel": _flag,
    "model": _line(200),
    "reasoning_effort": lambda value, name: one_of(value, name, REASONING_EFFORTS),
    "network_access": lambda value, name: one_of(value, name, ("trusted", "full")),
    "mcp_gateway_server_ids": _names(20),
    "repositories": _names(10),
}
