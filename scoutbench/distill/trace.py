"""A piece of work as the policy reads it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from scoutbench.errors import InvalidError

SHAPE = '{"intent", "steps": [{"tool", "ok", "note"}], "answer", "feedback": [...]}'

_SPEAKER_KEYS = ("by", "from", "role", "source", "author", "actor")
_MACHINES = ("assistant", "model", "agent", "ai", "bot", "system", "tool", "self", "llm")
_BOOKKEEPING_KEYS = (*_SPEAKER_KEYS, "user", "id", "at", "time", "timestamp", "created_at")


@dataclass(frozen=True, kw_only=True)
class Step:
    tool: str
    ok: bool
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Trace:
    intent: str = ""
    steps: tuple[Step, ...] = ()
    answer: str = ""
    feedback: tuple[str, ...] = ()
    """The user's signals and words."""

    @classmethod
    def of(cls, document: object) -> "Trace":
        """Keys of other tools are ignored, but not a misspelt one, which could hide a signal."""
        if not isinstance(document, Mapping):
            raise InvalidError(f"A trace is one JSON object: {SHAPE}.")
        known = [field.name for field in fields(cls)]
        absent = [name for name in known if name not in document]
        for key in document.keys() - known:
            if near := get_close_matches(str(key).lower(), absent, n=1, cutoff=0.75):
                raise InvalidError(f"A trace has no {key!r}. Did you mean {near[0]!r}?")
        if "steps" not in document:
            raise InvalidError(f"The trace has no steps. Its form is {SHAPE}.")
        steps, feedback = document["steps"], document.get("feedback") or []
        if not isinstance(steps, list | tuple):
            raise InvalidError(f"The trace's steps must be a list. Its form is {SHAPE}.")
        items = feedback if isinstance(feedback, list | tuple) else [feedback]
        return cls(
            intent=_text(document.get("intent"), "The trace's intent"),
            steps=tuple(_step(step, number) for number, step in enumerate(steps, 1)),
            answer=_text(document.get("answer"), "The trace's answer"),
            feedback=tuple(words for item in items for words in _said(item)),
        )

    @classmethod
    def parse(cls, content: bytes, where: str) -> "Trace":
        """From JSON in UTF-8, UTF-16 or UTF-32."""
        try:
            document = json.loads(content)
        except UnicodeDecodeError:
            raise InvalidError(f"{where} is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise InvalidError(f"{where} is not JSON ({error}). A trace is {SHAPE}.") from None
        return cls.of(document)


def _text(value: object, what: str) -> str:
    if not isinstance(value, str | None):
        raise InvalidError(f"{what} must be text, not {type(value).__name__}.")
    return (value or "").encode(errors="replace").decode()


def _step(step: Any, number: int) -> Step:
    if not isinstance(step, Mapping):
        raise InvalidError(f'Step {number} must be an object: {{"tool", "ok", "note"}}.')
    if not (tool := _text(step.get("tool"), f"The tool of step {number}").strip()):
        raise InvalidError(f'Step {number} needs "tool", the name of what it called.')
    if not isinstance(step.get("ok"), bool):
        raise InvalidError(f'Step {number} needs "ok", as true or false.')
    return Step(tool=tool, ok=step["ok"], note=_text(step.get("note"), f"Step {number}'s note"))


def _said(item: object) -> list[str]:
    """Text as it is; of an object such as `{"type": "like", "text": "..."}`, each value."""
    if isinstance(item, str):
        return [_text(item, "Feedback")]
    if not isinstance(item, Mapping):
        raise InvalidError('Feedback is a list of signals or the user\'s words, such as ["like"].')
    if any(str(item.get(key)).lower() in _MACHINES for key in _SPEAKER_KEYS):
        return []
    if item.get("value") is False:
        return []
    said = {key: value for key, value in item.items() if key not in _BOOKKEEPING_KEYS}
    flags = [str(key) for key, value in said.items() if value is True and key != "value"]
    words = [value for value in said.values() if isinstance(value, str)]
    return [*flags, *words, *["correction"] * bool(said.get("correction"))]
