"""Spellings that DuckDB's parser refuses, changed token by token into ones that it reads.

Of valid DuckDB SQL only `dateDiff`, spelled so, changes here. Strings and comments never do.
"""

import re

from scoutbench.tables.sql.quoting import quote_name

_TOKEN = re.compile(
    r"""
      \s+ | --[^\n\r]* | /\*.*?\*/
    | [eE]'(?:[^'\\]|\\.|'')*' | '(?:[^']|'')*' | "(?:[^"]|"")*" | `[^`]+`
    | \d+\.?\d*
    | (?<=\.)\$[\w$]+
    | \$(?P<tag>[^\W\d]\w*|)\$.*?\$(?P=tag)\$
    | \$?\w[\w$]* | .
    """,
    re.VERBOSE | re.DOTALL,
)
# ClickHouse writes these as `name(parameters)(arguments)`.
_PARAMETRIC = re.compile(r"(quantiles|quantile(Exact)?|groupArray|groupUniqArray|topK)(If)?")
# DuckDB gives these a grammar of their own, without commas.
_KEYWORDS = {"extract", "position"}
# What `any(` follows in DuckDB, as in `x = any(...)` or `x like any(...)`.
_COMPARISONS = {"=", "<", ">", "~", "*", "like", "ilike"}
# HogQL's syntax that DuckDB has another way to say, as patterns over a query's bare words.
_UNCOVERED = {
    r"\barray join\b": "ARRAY JOIN is not covered. Select `arrayJoin(list) AS item` instead.",
    r"\blimit \d+ (, \d+ |offset \d+ )?by\b": "LIMIT BY is not covered. Before ORDER BY, write "
    "`QUALIFY row_number() OVER (PARTITION BY key ORDER BY ...) <= n`.",
    r"(^|\( )with (?!recursive |\S+ (\( [^()]* \) )?as (not )?(materialized )?\( ).*? as \w": (
        "WITH names only subqueries here. Name a value in the SELECT list, for later items to use."
    ),
    r" \? .* : ": "`a ? b : c` is not covered. Write `if(a, b, c)`.",
}


def tokens(sql: str) -> list[str]:
    """The text in pieces that join back into it."""
    return [match[0] for match in _TOKEN.finditer(sql)]


def is_blank(token: str) -> bool:
    return token.isspace() or token.startswith(("--", "/*"))


def respell(sql: str) -> str:
    """Quote `.$key` and `name` in backticks, and flatten HogQL's `any(x)` and `quantile(p)(x)`."""
    pieces = tokens(sql)
    places = [place for place, piece in enumerate(pieces) if not is_blank(piece)]
    words = [pieces[place] for place in places] + ["", ""]
    opened: list[int] = []
    for at, place in enumerate(places):
        word, before, after = words[at], words[at - 1], words[at + 1]
        if word[0] == "$" and before == "." and len(word) > 1:
            pieces[place] = quote_name(word)
        elif word[0] == "`" and len(word) > 1:
            pieces[place] = quote_name(word[1:-1])
        elif word == "any" and after == "(" and before.lower() not in _COMPARISONS:
            pieces[place] = "any_value"
        elif word == "(":
            opened.append(at)
        elif word == "," and opened and (name := words[opened[-1] - 1].lower()) in _KEYWORDS:
            pieces[places[opened[-1] - 1]] = quote_name(name)
        elif word == "dateDiff" and after == "(":  # DuckDB's `datediff` counts differently
            pieces[place] += "Of"
        elif word == "isNull" and after == "(":
            pieces[place] = quote_name(word)
        elif word == ")" and opened:
            callee = opened.pop() - 1
            if after == "(" and _PARAMETRIC.fullmatch(words[callee]):
                pieces[places[callee]] += "Of"
                pieces[place], pieces[places[at + 1]] = ",", " "
    return "".join(pieces)


def hogql_advice(sql: str) -> str | None:
    """For a query that does not parse: what to write for the HogQL syntax that it holds."""
    words = " ".join(
        "''" if "'" in t else t.lower() for t in tokens(sql[:20_000]) if not is_blank(t)
    )
    return next((advice for form, advice in _UNCOVERED.items() if re.search(form, words)), None)


def property_name(key: str) -> str:
    """A property as a person would write it."""
    plain = re.fullmatch(r"(\$\w|[^\W\d])[\w$]*", key)
    return f"properties.{key if plain else quote_name(key)}"
