"""Checking what users hand in, with messages that name the field at fault."""

import json
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

from scoutbench.errors import InvalidError, suggest

Model = TypeVar("Model")


@cache
def adapter(model: Any) -> Any:
    from pydantic import TypeAdapter  # 80 ms, which quick commands must not pay

    return TypeAdapter(model)


def validated(model: type[Model], value: object, what: str) -> Model:
    """`value` as an instance of `model`, a dataclass or any type that pydantic reads."""
    from pydantic import ValidationError

    try:
        result: Model = adapter(model).validate_python(value, extra="forbid")  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".") + "."
        if problem["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
            top = is_dataclass(model) and len(problem["loc"]) == 1
            names = [field.name for field in fields(model)] if top else []  # type: ignore[arg-type]
            reason = f"no such field.{suggest(place, names)}"
        raise InvalidError(f"{what}: {place + ': ' if place else ''}{reason}") from None
    return result


def text(value: object, what: str, limit: int, *, required: bool = True) -> str:
    if not isinstance(value, str):
        raise InvalidError(f"{what} must be text, not {type(value).__name__}.")
    if required and not value.strip():
        raise InvalidError(f"{what} is empty.")
    if len(value) > limit:
        raise InvalidError(f"{what} has {len(value):,} characters; the limit is {limit:,}.")
    # A lone surrogate cannot be stored, and would fail the whole commit.
    return value.encode(errors="replace").decode()


def read_value(text: str) -> Any:
    """A value as a person typed it: JSON where it parses, else text."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def one_of(value: Any, what: str, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise InvalidError(f"{what} is {value!r}; it must be one of {', '.join(allowed)}.")
    return value
