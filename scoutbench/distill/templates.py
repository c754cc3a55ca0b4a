"""Taking the values out of a query, each as a `$name` after what it is compared with."""

import re
from itertools import pairwise

from scoutbench.domain.records import Json
from scoutbench.tables.sql.spelling import is_blank, tokens

_COMPARING = ("=", "<", ">", "between", "like", "ilike")
_TYPES = ("date", "time", "timestamp", "timestamptz", "interval")
_GRAMMAR = ("and", "between", "else", "ilike", "in", "is", "like", "not", "or", "then")
_UNIT = re.compile(r"'(\d+ )?(second|minute|hour|day|week|month|quarter|year)s?'", re.IGNORECASE)


def template_of(query: str) -> str:
    """On one line, with no comment, text or compared number, so that repeats are alike."""
    bare = "".join(" " if is_blank(piece) else piece for piece in tokens(query))
    return re.sub(r"\s+", " ", parameterized(bare, every_text=True)[0])


def parameterized(query: str, *, every_text: bool = False) -> tuple[str, Json]:
    """The query with a parameter for each value that it compares, and those values."""
    pieces = [piece for piece in tokens(query) if piece != ";"]
    places = [place for place, piece in enumerate(pieces) if not is_blank(piece)]
    words = ["", *(pieces[place].lower() for place in places), ""]
    own = (word[1:] for before, word in pairwise(words) if word[:1] == "$" and before != ".")
    taken = {*own, "now", "since"}
    values: Json = {}
    subject, comparing, listing, ranging = "value", False, False, False
    for at, place in enumerate(places, 1):
        piece, word, before = pieces[place], words[at], words[at - 1]
        typed = word in _TYPES and _is_text(words[at + 1])
        compared = (comparing or listing) and before != "interval"
        if _is_text(piece) if every_text and not compared else compared and _is_value(piece):
            name = _fresh(subject, taken)
            values[name], pieces[place] = _value(piece), f"${name}"
            if before in _TYPES:
                pieces[places[at - 2] : place] = [""] * (place - places[at - 2])
                pieces[place] = f"cast(${name} as {before})"
        elif re.match(r'[^\W\d]|["`$]', piece) and word not in _GRAMMAR and not typed:
            subject = re.sub(r"^[^a-z]+|[^a-z0-9_]", "", word) or "value"
        arrow = word == ">" and before in ("-", ">")  # JSON's -> and ->>
        carried = comparing and (typed or word == "-")
        comparing = (word in _COMPARING and not arrow) or carried or (word == "and" and ranging)
        ranging = word == "between" or (ranging and word != "and")
        listing = (before, word) == ("in", "(") or (listing and word not in (")", "select", "from"))
    return "".join(pieces).strip(), values


def _is_text(piece: str) -> bool:
    quoted = re.match(r"[eE]?'.|\$\w*\$.", piece, re.DOTALL)
    return bool(quoted) and not _UNIT.fullmatch(piece)


def _is_value(piece: str) -> bool:
    return _is_text(piece) or piece[0].isdecimal()


def _value(piece: str) -> str | float:
    if piece[0].isdecimal():
        return float(piece) if "." in piece else int(piece)
    return piece[1:-1].replace("''", "'")


def _fresh(subject: str, taken: set[str]) -> str:
    name, number = subject, 1
    while name in taken:
        number += 1
        name = f"{subject}_{number}"
    taken.add(name)
    return name
