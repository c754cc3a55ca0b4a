"""A letter as Slack posts, within Slack's limits."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from scoutbench.delivery.letters import Letter, PlainWriter
from scoutbench.domain.records import Json

MAX_SECTION = 3_000
MAX_POST = 12_000
MAX_LEAD = 1_500
MAX_SECTIONS = 20
_FENCE = "```"

# mrkdwn has no way to escape its own marks, so text gets characters that look the same.
_LOOKALIKES = {"*": "\u2217", "~": "\u223c", "`": "\u02cb", "_": "\u02cd"}
_MARKS = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])")
_ATOM = re.compile(r"&\w+;|.", re.DOTALL)


class SlackWriter(PlainWriter):
    """Markdown as mrkdwn."""

    STRONG, EMPHASIS, STRUCK = "*", "_", "~"

    def text(self, text: str) -> str:
        return self._literal(_MARKS.sub(lambda mark: _LOOKALIKES[mark[0]], text))

    def code(self, code: str) -> str:
        return f"`{self._literal(code)}`"

    def heading(self, text: str, level: int) -> str:
        return f"*{text.replace('*', '')}*" if text else ""

    def code_block(self, code: str, language: str) -> str:
        return f"{_FENCE}\n{self._literal(code.rstrip())}\n{_FENCE}"

    def _literal(self, text: str) -> str:
        return escape(super().text(text.replace("`", _LOOKALIKES["`"])), quote=False)


def posts(letter: Letter, *, threaded: bool) -> list[Json]:
    """One post. Or, when `threaded`, a short lead and then a reply for each section."""
    shown, replies = letter.paragraphs, []
    if threaded:
        opening = _packed(letter.lead, MAX_LEAD)
        shown, sections = opening[:1], [opening[1:], *letter.sections]
        if len(sections) > MAX_SECTIONS:
            merged = [text for section in sections[MAX_SECTIONS:] for text in section]
            sections = [*sections[:MAX_SECTIONS], merged]
        replies = [group for section in sections for group in _grouped(section)]
    first, *cut = _grouped([f"*{letter.title}*", *shown])
    blocks = [_section(text) for text in first]
    notes = (letter.byline, "Shortened to fit." if cut else "", letter.footer)
    if context := [_mrkdwn(note) for note in notes if note]:
        blocks.append({"type": "context", "elements": context})
    lead = {"text": next(_pieces(letter.title, MAX_SECTION)), "blocks": blocks}
    return [lead, *({"text": g[0], "blocks": [_section(text) for text in g]} for g in replies)]


def _section(text: str) -> Json:
    return {"type": "section", "text": _mrkdwn(text)}


def _mrkdwn(text: str) -> Json:
    # Without `verbatim`, Slack turns bare addresses, channel names and mentions into live ones.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _grouped(paragraphs: Iterable[str]) -> list[list[str]]:
    """The texts of section blocks, as many to a group as one post takes."""
    texts, size = _packed(paragraphs, MAX_SECTION), MAX_POST // MAX_SECTION
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def _packed(paragraphs: Iterable[str], limit: int) -> list[str]:
    texts: list[str] = []
    for piece in (piece for text in paragraphs for piece in _pieces(text, limit) if piece.strip()):
        if texts and _size(texts[-1]) + _size(piece) + 2 <= limit:
            texts[-1] += f"\n\n{piece}"
        else:
            texts.append(piece)
    return texts


def _pieces(text: str, limit: int) -> Iterator[str]:
    """Cut at a line or a word where possible, never in an entity. Cut code stays fenced."""
    while _size(text) > limit:
        end, room = 0, limit - len(_FENCE) - 1
        for atom in _ATOM.finditer(text):
            if (room := room - _size(atom[0])) < 0:
                break
            end = atom.end()
        breaks = (text.rfind(space, end // 2, end) for space in "\n ")
        end = next((place + 1 for place in breaks if place > 0), end)
        while end > limit // 4 and text[end - 1] == "`" == text[end]:
            end -= 1
        piece, text = text[:end], text[end:]
        if piece.count(_FENCE) % 2:
            piece, text = f"{piece}\n{_FENCE}", f"{_FENCE}\n{text}"
        yield piece
    yield text


def _size(text: str) -> int:
    """In UTF-16 units, the strictest way to count characters."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
