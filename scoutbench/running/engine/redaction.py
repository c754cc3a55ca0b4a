"""Keeping secrets out of whatever is written down."""

import html
import json
import re
from collections.abc import Iterable
from dataclasses import is_dataclass, replace
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "[secret]"
_NAMES = ("scout", "author")
"""Fields that the harness fills in. A password such as `postgres` may be part of one."""
_SHORTEST_CUT = 200
_TELLING = 8
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Redactor:
    """Masks each secret, as it is and as Python, JSON, HTML or a URL would spell it."""

    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {spelling for secret in secrets for spelling in _spellings(secret)}
        self._spellings = sorted(filter(str.strip, spellings), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._spellings)))

    def text(self, text: str) -> str:
        if not self._spellings:
            return text
        text = self._pattern.sub(MASK, text)
        # Highlighting in a traceback can put colour codes in the middle of a secret.
        if "\x1b" in text and self._pattern.search(bare := _COLOUR.sub("", text)):
            text = self._pattern.sub(MASK, bare)
        return self._ending(text) if len(text) >= _SHORTEST_CUT else text

    def _ending(self, text: str) -> str:
        """A long text may have been cut to fit, in the middle of a secret."""
        for spelling in self._spellings:
            start = text.rfind(spelling[:_TELLING], -len(spelling) - 1)
            if start >= 0 and spelling.startswith(text[start:].removesuffix("…")):
                return text[:start] + MASK
        return text

    def value(self, value: Any) -> Any:
        """A JSON value, or a dataclass of such, with its texts masked, keys included."""
        if not self._spellings:
            return value
        if is_dataclass(value) and not isinstance(value, type):
            content = {k: v for k, v in vars(value).items() if k not in _NAMES}
            return replace(value, **{name: self.value(item) for name, item in content.items()})
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        return MASK if str(value) in self._spellings else value


def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    return {
        secret,
        secret.strip(),
        secret.replace("\n", "\r\n"),
        repr(secret)[1:-1],
        repr(f'{secret}"')[1:-2],
        repr(raw)[2:-1],
        json.dumps(secret)[1:-1],
        html.escape(secret),
        html.escape(secret, quote=False),
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
    }
