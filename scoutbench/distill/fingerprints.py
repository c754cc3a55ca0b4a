"""What is kept of a trace's texts: enough to see that two are alike, too little to read."""

import re
from itertools import groupby

from scoutbench.distill.kinds import is_sql, tool_name
from scoutbench.distill.templates import template_of
from scoutbench.distill.trace import Trace
from scoutbench.distill.wording import normal
from scoutbench.domain.records import stable_id

MAX_TOOLS = 50

_VARYING = re.compile(
    r"https?://\S+|(?<![a-z0-9])[a-z]*\d[a-z0-9]*|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
    r"|\b(?:january|february|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber)\b"
    r"|\b(?:please|kindly|can you|could you|thanks|the|an?)\b|请|帮我|帮忙|麻烦|一下"
)
_BLOCKS = {"code": r"```", "table": r"\|", "list": r"[-*+•]\s|\d+[.)、]", "quote": r">"}


def intent_hash(intent: str) -> str:
    """The same whatever the case, punctuation, politeness, numbers, dates and links."""
    return stable_id(template_of(intent) if is_sql(intent) else _gist(intent))


def tool_pattern(trace: Trace) -> list[str]:
    """The tools in order of first use, so that reading three pages is like reading four."""
    return list(dict.fromkeys(tool_name(step.tool) for step in trace.steps))[:MAX_TOOLS]


def answer_form(answer: str) -> str | None:
    """A hash of the outline: its headings, and the order of prose, lists, tables and code."""
    lines = re.sub(r"(?s)```.*?```", "```", answer).splitlines()
    blocks = [_block(line.strip()) for line in lines if line.strip()]
    return stable_id([block for block, _ in groupby(blocks)]) if blocks else None


def _block(line: str) -> str:
    if re.match(r"#{1,6}\s", line):
        return f"# {_gist(line)}"
    return next((name for name, start in _BLOCKS.items() if re.match(start, line)), "prose")


def _gist(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", _VARYING.sub("", normal(text))))
