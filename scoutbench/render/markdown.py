"""Untrusted Markdown, made safe: no raw HTML, no images, and no link that hides its host."""

import re
from collections.abc import Sequence
from functools import cache
from textwrap import indent
from typing import NamedTuple
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node
from markupsafe import Markup

MAX_NESTING = 20

_MARKUP = re.compile(
    r"""[\\`*\[\]|~]
    | <(?!\s)
    | &(?=\#?\w+;)
    | (?<![^\W_])_ | _(?![^\W_])  # inside a word, an underscore means nothing
    | (?<=\s)\#(?=\#*$)
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[+=>#]|-(?!\d)))", re.MULTILINE)


class Block(NamedTuple):
    text: str
    is_label: bool
    """Whether it opens a section: a heading, or a paragraph that starts with a bold label."""


def escape(text: object) -> str:
    """A value from the data as Markdown that reads as exactly that text, on one line."""
    return Writer().paragraph(Writer().text(" ".join(str(text).split())))


def code_block(code: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_backticks(code) + 1)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def pipe_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Cells that are already Markdown, padded so that the source reads as a table too."""
    widths = [min(40, max(3, *map(len, column))) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def markdown_html(source: str) -> Markup:
    """Headings start at `h3`, below those of the page."""
    tokens = _parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, max(3, int(token.tag[1]) + 1))}"
    return Markup(_parser().renderer.render(tokens, _parser().options, {}))


class Writer:
    """Writes Markdown afresh from its parse, so nothing that the parser refused gets through.

    A subclass writes another dialect.
    """

    STRONG, EMPHASIS, STRUCK, BULLET, BREAK = "**", "*", "~~", "- ", "  \n"
    _has_dollars = False

    def write(self, source: str) -> str:
        return "\n\n".join(block.text for block in self.blocks(source))

    def blocks(self, source: str) -> list[Block]:
        self._has_dollars = source.count("$") > 1
        return [Block(self._block(node), _is_label(node)) for node in Node(_parse(source)).children]

    def text(self, text: str) -> str:
        escaped = _MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", text))
        # Notebooks and GitHub read what lies between two dollar signs as a formula.
        return escaped.replace("$", r"\$") if self._has_dollars or text.count("$") > 1 else escaped

    def paragraph(self, text: str) -> str:
        """Text that is already written, kept from starting a list, a quote or a heading."""
        return _BLOCK_START.sub(r"\1\\", text)

    def code(self, code: str) -> str:
        ticks = "`" * (_longest_backticks(code) + 1)
        pad = " " if "`" in code else ""
        return f"{ticks}{pad}{code}{pad}{ticks}"

    def link(self, label: str, address: str) -> str:
        return f"[{label}](<{address}>)"

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * min(6, max(2, level))} {text}"

    def code_block(self, code: str, language: str) -> str:
        return code_block(code, language)

    def table(self, rows: list[list[str]]) -> str:
        piped = [[re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row] for row in rows]
        return pipe_table(piped[0], piped[1:])

    def _block(self, node: Node) -> str:
        match node.type:
            case "heading":
                return self.heading(" ".join(self._inline(node).splitlines()), int(node.tag[1]))
            case "fence" | "code_block":
                return self.code_block(node.content, node.info if node.info.isalnum() else "")
            case "blockquote":
                return indent("\n\n".join(map(self._block, node.children)), "> ", lambda _: True)
            case "bullet_list" | "ordered_list":
                numbered = enumerate(node.children, int(node.attrs.get("start", 1)))
                return "\n".join(
                    self._item(self.BULLET if node.tag == "ul" else f"{number}. ", item)
                    for number, item in numbered
                )
            case "table":
                rows = [row for row in node.walk() if row.type == "tr"]
                return self.table([[self._inline(cell) for cell in row.children] for row in rows])
            case "hr":
                return "---"
        return self.paragraph(self._inline(node))

    def _item(self, marker: str, item: Node) -> str:
        body = "\n\n".join(map(self._block, item.children))
        return marker + indent(body, " " * len(marker))[len(marker) :]

    def _inline(self, node: Node) -> str:
        inner = ""
        for child in node.children:
            text = self._inline(child)
            # Joined as they are, an exclamation mark and a link would make an image.
            inner += f" {text}" if inner.endswith("!") and text.startswith("[") else text
        match node.type:
            case "text":
                return self.text(node.content)
            case "code_inline":
                return self.code(node.content)
            case "softbreak" | "hardbreak":
                return self.BREAK
            case "link":
                return self.link(inner, str(node.attrs["href"]))
        mark = {"strong": self.STRONG, "em": self.EMPHASIS, "s": self.STRUCK}.get(node.type, "")
        return f"{mark}{inner}{mark}"


def safe_markdown(source: str) -> str:
    """`source` as Markdown that any viewer may show, and that cannot swallow what follows it."""
    return Writer().write(source)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _host(url) is not None


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "breaks": True}
    return _Parser("commonmark", options).enable(["table", "strikethrough"]).disable("reference")


def _parse(source: str) -> list[Token]:
    tokens = _parser().parse(source)
    for token in tokens:
        if token.children:
            token.children = _disarmed(token.children)
    return tokens


def _disarmed(inline: list[Token]) -> list[Token]:
    """Images become their own source, and a link with a label is followed by its host."""
    tokens, hosts, depth = [], [], 0
    for token in inline:
        depth += token.nesting
        if token.nesting and max(depth, depth - token.nesting) > MAX_NESTING:
            continue  # a long run of asterisks would nest deeper than Python can recurse
        if token.type == "image":
            token = Token("text", "", 0, content=f"![{token.content}]({token.attrs.get('src')})")
        tokens.append(token)
        if token.type == "link_open":
            token.attrs["rel"] = "noopener noreferrer nofollow"
            hosts.append(_host(str(token.attrs.get("href"))))
        elif token.type == "link_close" and (host := hosts.pop()) and token.markup != "autolink":
            tokens.append(Token("text", "", 0, content=f" ({host})"))
    return tokens


def _is_label(block: Node) -> bool:
    if block.type != "paragraph":
        return block.type == "heading"
    parts = [n for n in block.children[0].children if n.type != "text" or n.content]
    if not parts or parts[0].type != "strong":
        return False
    label = "".join(n.content for n in parts[0].walk() if n.type == "text")
    after = parts[1].content if len(parts) > 1 and parts[1].type != "softbreak" else ":"
    return label.endswith((":", ".")) or after.startswith(":")


def _host(address: str) -> str | None:
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    return parts.hostname if parts.scheme in ("http", "https") else None


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
