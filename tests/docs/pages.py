"""Reading the manual: its pages, their blocks, tables and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]

_MARK = re.compile(r"<!-- (not run|tested with|saved as)(?:: (.*?))? -->")


@dataclass
class Block:
    """A fenced block. Comments on the lines before it, which readers do not see, may say:

    <!-- not run: why -->
    <!-- tested with: OLD => NEW -->
    <!-- saved as: PATH -->
    """

    place: str
    language: str
    source: str
    runs: bool = True
    path: str | None = None


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    marks = []
    for token in tokens(page):
        if token.type == "fence":
            block = Block(f"{page.name}:{token.map[0] + 1}", token.info, token.content)
            for mark, value in marks:
                if mark == "tested with":
                    old, new = value.split(" => ")
                    assert old in block.source, f"{block.place} does not hold {old!r}."
                    block.source = block.source.replace(old, new)
                elif mark == "saved as":
                    block.path = value
                else:
                    block.runs = False
            yield block
        marks = marks + _MARK.findall(token.content) if token.type == "html_block" else []


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [target for t in inline if (target := t.attrs.get("href") or t.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them from headings."""
    titles = (text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    slugs = Counter(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def tables(page):
    """For each heading, the rows of the tables under it, without their headers."""
    found, in_body = {}, False
    for token, following in pairwise(tokens(page)):
        if token.type == "heading_open":
            rows = found[following.content] = []
        elif token.tag == "tbody":
            in_body = token.nesting > 0
        elif token.type == "tr_open" and in_body:
            rows.append([])
        elif token.type == "td_open":
            rows[-1].append(following.content)
    return found


def code(text):
    """The spans of code in some Markdown."""
    return re.findall(r"`([^`]+)`", text)
