"""A workflow's note, such as `Issue #{event.properties.issue_number}`.

Only identifiers are filled in. An event's free text is a stranger's, and a note steers a run.
"""

import re
from collections.abc import Sequence
from typing import Any

from scoutbench.domain.memory import MAX_RUN_NOTE
from scoutbench.domain.records import Json
from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError

MAX_TEMPLATE = 500
MISSING = "[missing]"
NOT_AN_IDENTIFIER = "[not an identifier]"

_PIECE = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_FIELD = re.compile(r"event\.(uuid|timestamp|event|distinct_id|properties(\.[^.]+)+)")
_IDENTIFIER = re.compile(r"[\w$.:/#@+=?&%~-]{1,200}")


def checked_template(template: object) -> str:
    checked = text(template, "A workflow's note", MAX_TEMPLATE).strip()
    if len(checked.splitlines()) > 1:
        raise InvalidError("A workflow's note is one line, as a burst's notes share a run.")
    for piece in _PIECE.finditer(checked):
        if piece[0] not in ("{{", "}}") and not _FIELD.fullmatch((piece[1] or "").strip()):
            raise InvalidError(
                f"A workflow's note cannot hold {piece[0]}. Use {{event.properties.NAME}}, "
                "{event.uuid}, {event.distinct_id}, {event.event} or {event.timestamp}, and "
                "double a brace that is meant as text."
            )
    return checked


def fill(template: str, event: Json) -> str:
    def replace(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return piece[0][0]
        return _identifier(_lookup(event, piece[1].strip().split(".")[1:]))

    return _PIECE.sub(replace, template)[:MAX_RUN_NOTE]


def how_many_fit(notes: Sequence[str]) -> int:
    """How many of `notes`, a line each, one run's note has room for."""
    length = -1
    for count, note in enumerate(notes):
        if (length := length + len(note) + 1) > MAX_RUN_NOTE:
            return count
    return len(notes)


def _lookup(value: Any, path: list[str]) -> Any:
    for place, key in enumerate(path):
        if not isinstance(value, dict):
            return None
        if (dotted := ".".join(path[place:])) in value:  # a flattened export has keys with dots
            return value[dotted]
        value = value.get(key)
    return value


def _identifier(value: Any) -> str:
    if value is None or value == "":
        return MISSING
    if isinstance(value, bool):
        return str(value).lower()
    # A CSV column of whole numbers with gaps is often written as 42.0.
    word = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return word if _IDENTIFIER.fullmatch(word) else NOT_AN_IDENTIFIER
