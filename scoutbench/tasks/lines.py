"""Status lines: all that a worker can say."""

import re
from typing import NamedTuple

from scoutbench.tasks.task import MAX_LINE

KEY = r"[a-z0-9][a-z0-9._-]{0,63}"
ENDINGS = ("done", "blocked", "failed")

_LINE = re.compile(
    rf"(?:(?P<kind>working|instruction|{'|'.join(ENDINGS)})|decision\s+(?P<key>{KEY}))"
    r"\s*(?::\s*(?P<text>.*))?",
    re.IGNORECASE | re.ASCII,
)
_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\0\ufeff]")
_NO_DECISIONS = re.compile(r"decisions\s*:\s*none\.?", re.IGNORECASE)


class Line(NamedTuple):
    kind: str
    """working, instruction, done, blocked, failed, decision, no_decisions, or else note."""
    text: str
    key: str = ""


def parse_line(line: str) -> Line:
    line = " ".join(_UNSEEN.sub("", line).split())
    if _NO_DECISIONS.fullmatch(line):
        return Line("no_decisions", "")
    if found := _LINE.fullmatch(line):
        text = (found["text"] or "")[:MAX_LINE]
        if found["key"] and text:
            return Line("decision", text, found["key"].lower())
        if found["kind"] and (text or found["kind"].lower() in ENDINGS):
            return Line(found["kind"].lower(), text)
    return Line("note", line[:MAX_LINE])


def whole_lines(content: str, *, final: bool) -> list[str]:
    """Until the worker has ended, a line without its newline may be half written."""
    *whole, rest = re.split(r"[\r\n]", content)
    return [line for line in (*whole, rest if final else "") if line.strip()]
