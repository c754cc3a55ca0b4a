"""Keeping personal data and credentials out of what a report quotes."""

import hashlib
import hmac
import re
from collections.abc import Iterable
from typing import Any, overload

import polars as pl

from scoutbench.analysis.frames import as_series
from scoutbench.errors import InvalidError

_SECRET_KEY = r"(?:pass(?:word|wd|phrase|code)|pwd|secret|token|(?:api|access|private)[_\- ]?key)"
# Every repeat is bounded or starts at the edge of a run, so that time stays linear in the text.
TOKENS = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}KEY-----|\Z)"
    r"|(?<![\w\-])(?:eyJ[\w\-]{5,}\.[\w\-]{5,}\.[\w\-]*"
    r"|(?:[spr]k|gh[pousr]|github_pat|glpat|xox[a-z]|ph[cxs]|whsec|hf|npm)[_\-]"
    r"(?:(?:live|test)_\w{4,}|(?=[\w\-]{0,80}[A-Z\d])[\w\-]{10,})"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w\-]{30,})"
)
_AFTER_A_CUE = re.compile(
    rf"""((?i:{_SECRET_KEY})["']?\s{{0,3}}[=:]\s{{0,3}})(?:"[^"\n]*"|'[^'\n]*'|[^\s,;&"']+)"""
    rf"|((?i:{_SECRET_KEY}(?: is| was)?|\bbearer) )(?=[^\s\d]{{0,80}}\d)[^\s,;]{{6,}}"
    r"|((?i:authorization)[\"']?: ?[\"']?(?i:basic|bearer) )[^\s\"']+"
    r"|(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)"
)
_EMAIL = re.compile(r"(?<![\w.+%\-])[\w.+%\-]+(?:'[\w.+%\-]+)?(?:@|%40)[\w\-]+(?:\.[\w\-]+)+")
_DIGITS = re.compile(r"(?<!\d)\d(?:[ \u00a0.\-]?\d){12,}")
_OPAQUE = re.compile(r"[A-Za-z0-9+_\-]{24,}={0,2}")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


@overload
def mask(text: str) -> str: ...  # type: ignore[overload-overlap]
@overload
def mask(text: None) -> None: ...
@overload
def mask(text: pl.Series) -> pl.Series: ...
@overload
def mask(text: Iterable[str | None]) -> list[str | None]: ...
def mask(text: Any) -> Any:
    """Replace e-mail addresses, card numbers and tokens with [email], [card] and [token].

    Takes one text, or a column or list of them. Mask before shortening: half a card number no
    longer looks like one.
    """
    if text is None or isinstance(text, str):
        return text and _mask(text)
    masked = mask_column(as_series(text, "text").cast(pl.String))
    return masked if isinstance(text, pl.Series) else masked.to_list()


def mask_column(texts: pl.Series, placeholder: str | None = None) -> pl.Series:
    masked = {text: text and _mask(text, placeholder) for text in texts.unique()}
    return pl.Series(texts.name, [masked[text] for text in texts], dtype=pl.String)


def _mask(text: str, placeholder: str | None = None) -> str:
    email, card, token = (placeholder or f"[{kind}]" for kind in ("email", "card", "token"))
    text = TOKENS.sub(token, text)
    text = _AFTER_A_CUE.sub(lambda match: match[match.lastindex or 0] + token, text)
    text = _EMAIL.sub(email, text)
    text = _DIGITS.sub(lambda match: _without_cards(match[0], card), text)
    return _OPAQUE.sub(lambda match: token if _is_random(match[0]) else match[0], text)


def _without_cards(run: str, placeholder: str) -> str:
    """Mask each stretch of whole digit groups that is a card number, even beside other numbers."""
    groups = list(re.finditer(r"\d+", run))
    hidden: list[list[int]] = []
    for first, start in enumerate(groups):
        digits, sizes = "", []
        for end in groups[first : first + 19]:
            digits += end[0]
            sizes.append(len(end[0]))
            # Four groups of four are hidden even when mistyped: one digit off is still a leak.
            if sizes == [4] * 4 or _is_card(digits):
                if hidden and start.start() < hidden[-1][1]:
                    hidden[-1][1] = max(hidden[-1][1], end.end())
                else:
                    hidden.append([start.start(), end.end()])
    edges = [0, *(edge for span in hidden for edge in span), len(run)]
    return placeholder.join(run[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _is_card(digits: str) -> bool:
    # No issuer starts with 0 or 1, and epoch milliseconds do.
    if not 13 <= len(digits) <= 19 or digits[0] in "01":
        return False
    luhn = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in luhn) % 10 == 0


def _is_random(word: str) -> bool:
    """Whether letters and digits alternate as in a key. A UUID names a thing, and stays."""
    switches = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", word))
    longest = max(map(len, re.split(r"[_\-]", word)))
    return not _UUID.search(word) and longest >= 16 and switches >= 3


@overload
def hash_id(identifier: str | int, *, salt: str) -> str: ...
@overload
def hash_id(identifier: pl.Series, *, salt: str) -> pl.Series: ...  # type: ignore[overload-overlap]
@overload
def hash_id(identifier: Iterable[Any], *, salt: str) -> list[str | None]: ...
def hash_id(identifier: Any, *, salt: str) -> Any:
    """A short stable stand-in for an identifier, or for each in a column or list.

    Whoever knows `salt` can test guesses, and addresses are easy to guess: keep it private.
    """
    if not isinstance(salt, str) or not salt:
        raise InvalidError("hash_id needs a `salt`: any private text, the same from run to run.")

    def one(value: object) -> str | None:
        if value is None:
            return None
        data = str(value).encode(errors="replace")
        return hmac.new(salt.encode(), data, hashlib.sha256).hexdigest()[:12]

    if isinstance(identifier, str | bytes) or not isinstance(identifier, Iterable):
        return one(identifier)
    column = as_series(identifier, "identifier")
    hashed = [one(value) for value in column]
    return pl.Series(column.name, hashed, pl.String) if identifier is column else hashed
