"""A log line's *shape*: the line with everything that looks like a value replaced by `<*>`.

The rules describe kinds of value, never a system. They run in polars, the cheap one on every
line and the others only on the distinct lines that it leaves.
"""

import polars as pl

WILDCARD = "<*>"
MAX_CHARACTERS = 10_000

_V = "\x01"  # one character stands for a value until the end, so that later rules stay simple
_WITH_DIGIT = r"(?:[A-Za-z_]+[.\-]?)*-?[0-9](?:[.\-]{0,2}[A-Za-z0-9_])*"
_DAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_UNIT = "(?i:[kmgtp]i?b|b|bytes?|[nuµm]?s|m?secs?|(?:milli)?seconds?|mins?|minutes?|hours?|[ap]m)"
_ZONE = "(?:UTC|GMT|[A-Z]{1,2}[SD]T|CET)"
_PATH = r"""[^\s"'(),;<>\[\]{}]"""
_NAME = r"[A-Za-z_\x01][\w\x01\-]*"
_HEX = r"(?:\x01|\b[a-fA-F]{1,4}\b)"
_ITEM = r"""(?:\x01|'[^' ]*'|"[^" ]*")"""
# Scripts without spaces would otherwise lose a whole sentence to the number in it.
_GLUED = r"[\w\x01--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
_SUFFIX = "com|org|net|io|edu|gov|local|internal|log|txt|json|ya?ml|xml|conf|csv|py|js|jar|so|dll"
_TELLING = (
    "msg|message|event|level|lvl|severity|error|err|exception|reason|status|result|outcome|action"
)

_RULES = (
    (r"<\*>", _V),
    (r"\s+", " "),
    (rf"\b[a-zA-Z][a-zA-Z+]*://{_PATH}*|\b[A-Za-z]:\\{_PATH}*", _V),
    (rf"""(^|[\s"'(,=:\[<{{])[.~]*/{_PATH}*[\w\x01/]""", f"${{1}}{_V}"),
    (r"[\w.\x01\-]+(?:[/\\][\w.\x01\-$]+){2,}|[\w.\x01\-]+/[\w\-]*[.\x01][\w.\x01\-$]*", _V),
    (r"[\w.+\x01\-]+@[\w\x01][\w.\x01\-]*", _V),
    (rf"\b{_DAY},? (?:{_MONTH} |\x01 {_MONTH} )|\b{_MONTH}[ /]\x01|\x01 {_ZONE}\b", f"{_V} "),
    (rf"(?:{_HEX}::?){{2,}}{_HEX}|\b[a-f]{{8,}}\b|\b[A-F]{{8,}}\b", _V),
    (rf"\b(?:{_NAME}\.)+(?:{_SUFFIX})\b(?:\.[a-z]{{2}}\b)?($|[^.\w]|\.\W|\.$)", f"{_V}$1"),
    (rf"\b{_NAME}(?:\.[\w$\-]+)+:\x01", f"{_V}:{_V}"),
    (r"\b[a-z][a-z\-]*(?:(?:\.[a-z][a-z\-]*){2,}|\.[a-z]{2})($|[^.\w(\-]|\.\W|\.$)", f"{_V}$1"),
    (r"\b(?:[Tt]rue|[Ff]alse|TRUE|FALSE|null|NULL|nil)\b", _V),
    (rf"\x01 ?{_UNIT}\b($|[^=:])", f"{_V}$1"),
    # The value of a key, unless the key is one that says what happened.
    (rf"""(?i)\b({_TELLING})(=|": ?)""", "$1\x02$2"),
    (r"""([\w\x01])=(?:"[^"]*"|'[^']*'|[\w\x01][\w.$/@\x01\-]*)""", f"$1={_V}"),
    (r'''([\w\x01]": ?)"(?:[^"\\]|\\.)*"''', f'$1"{_V}"'),
    ("\x02", ""),
    (rf"{_GLUED}*\x01{_GLUED}*(?:[.:/+~#\-]+\x01)*", _V),
    # A list is one value, however long.
    (rf"\[ ?{_ITEM}(?:, ?{_ITEM})* ?\]|\[\]", f"[{_V}]"),
    (r"\x01(?:[ ,]+\x01){3,}", f"{_V} {_V} {_V}"),
    (" +", " "),
)


def shapes(lines: pl.Series) -> tuple[list[str], pl.Series]:
    """The distinct shapes, and for each line the index of its own."""
    rough = pl.col("line").str.head(MAX_CHARACTERS).str.replace_all(_WITH_DIGIT, _V)
    # The streaming engine spreads one column over all cores.
    coarse, first = _distinct(_apply(lines, rough))
    rules = pl.col("line")
    for pattern, replacement in _RULES:
        rules = rules.str.replace_all(pattern, replacement)
    rules = rules.str.strip_chars().str.replace_all(_V, WILDCARD, literal=True)
    fine, second = _distinct(_apply(coarse, rules))
    return fine.to_list(), second.gather(first)


def _apply(lines: pl.Series, expression: pl.Expr) -> pl.Series:
    return pl.LazyFrame({"line": lines}).select(expression).collect(engine="streaming").to_series()


def _distinct(lines: pl.Series) -> tuple[pl.Series, pl.Series]:
    values = lines.unique()
    numbered = pl.DataFrame({"line": values}).with_row_index()
    index = pl.DataFrame({"line": lines}).join(numbered, on="line", maintain_order="left")["index"]
    return values, index
