"""Recognising secrets. A flaw says where one is, and never repeats it."""

import re
from collections.abc import Collection, Iterator

from scoutbench.analysis.masking import TOKENS
from scoutbench.lint.flaw import Flaw, error

ADVICE = "Revoke it, and read the new one from an environment variable."

_NAME = re.compile(
    r"(.*[_-])?(password|passwd|secret|token|authorization|(api|access|private|secret)[_-]?key)",
    re.IGNORECASE,
)
_IN_URL = re.compile(
    r"://[^\s/:@]{1,100}:(?!pass(word)?@)[^\s/@{<$*][^\s/@]{2,200}@\w"
    r"|hooks\.slack\.com/services/T\w+/B\w+/\w{16}"
)
_SHORTEST_KNOWN = 8


def is_secret(name: str, value: object) -> bool:
    """Whether the name says so, and the value is no plain word, placeholder or variable's name."""
    if not (isinstance(value, str) and _NAME.fullmatch(name)) or TOKENS.search(value):
        return False  # `check_text` finds a token under any name
    word = re.sub(r"(?i)^(bearer|basic|token) ", "", value)
    harmless = r"[A-Z][A-Z\d]*(_[A-Z\d]+)+|[A-Za-z_.$-]*|.*[\s<{].*"
    return len(word) >= 6 and not re.fullmatch(harmless, word, re.DOTALL)


def check_text(text: str, where: str, known: Collection[str] = ()) -> Iterator[Flaw]:
    """Tokens by their look, passwords in URLs, and the `known` secrets of the workspace."""
    values = [value for value in known if len(value) >= _SHORTEST_KNOWN]
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if TOKENS.search(line) or _IN_URL.search(line) or any(value in line for value in values):
            place = f"{where}:{number}" if len(lines) > 1 else where
            yield error("secret", place, f"This looks like a secret. {ADVICE}")
