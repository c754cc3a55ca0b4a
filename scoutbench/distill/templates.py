"""A query with its values taken out, so that repeats of it are alike and no value is stored."""

import re

from scoutbench.tables.sql.spelling import is_blank, tokens

_COMPARING = ("=", "<", ">", "between")
_UNIT = re.compile(r"'(\d+ )?(second|minute|hour|day|week|month|quarter|year)s?'", re.IGNORECASE)
_TYPES = ("date", "time", "timestamp", "timestamptz", "interval")
_GRAMMAR = {"and", "between", "ilike", "in", "is", "like", "not", "or", "then", "else", *_TYPES}


def template_of(query: str) -> str:
    """Each text, and each number that is compared, becomes a `$name` after what it is set against.

    Units of time stay, as do the numbers of `limit`, `group by` and arithmetic. Comments go.
    """
    pieces = [" " if is_blank(piece) else piece for piece in tokens(query) if piece != ";"]
    taken = {piece[1:].lower() for piece in pieces if piece[0] == "$"} | {"now", "since"}
    out: list[str] = []
    subject, comparing, listing, ranging = "value", False, False, False
    for piece in pieces:
        if piece == " ":
            out += [" "] if out and out[-1] != " " else []
            continue
        word = piece.lower()
        if _is_text(piece) or (piece[0].isdigit() and (comparing or listing)):
            piece = _parameter(subject, taken)
            if len(out) > 1 and out[-1] == " " and out[-2].lower() in _TYPES:
                piece, out = f"cast({piece} as {out[-2]})", out[:-2]
        elif re.match(r'[^\W\d]|["`$]', piece) and word not in _GRAMMAR:
            subject = re.sub(r"^[^a-z]+|[^a-z0-9_]", "", word) or "value"
        out.append(piece)
        comparing = word in _COMPARING or (word == "-" and comparing) or (word == "and" and ranging)
        ranging = word == "between" or (ranging and word != "and")
        listing = word == "in" or (listing and word not in (")", "select", "from"))
    return "".join(out).strip()


def _is_text(piece: str) -> bool:
    quoted = re.match(r"[eE]?'.|\$\w*\$.", piece, re.DOTALL)
    return bool(quoted) and not _UNIT.fullmatch(piece)


def _parameter(subject: str, taken: set[str]) -> str:
    name, number = subject, 1
    while name in taken:
        number += 1
        name = f"{subject}_{number}"
    taken.add(name)
    return f"${name}"
