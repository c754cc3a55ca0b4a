"""`log_templates`: grouping log lines by the statement that wrote them.

Values that can be told by their look are masked first (see `shapes`). What is left is words. Two
lines with the same words are one template, and a word becomes a wildcard when enough lines differ
in that word alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from scoutbench.analysis.frames import as_texts
from scoutbench.analysis.masking import mask_column
from scoutbench.analysis.shapes import WILDCARD, shapes

MAX_WORDS = 200
MAX_PLACES = 16
VARIANTS = 4
"""How many different words in one place make it a wildcard."""

Words = tuple[str, ...]

_TOKEN = re.compile(r"<\*>|[^\W\d](?:[\w.$'\-]*\w)?")
_OUTCOME = re.compile(
    r"[A-Z_]{2,}|\w*(?:Error|Exception)|[\w.$]+\.\w*(?:Error|Exception)|[A-Za-z][a-z]{2,}ed"
    r"|(?:[A-Z][a-z]{2,}|\w*start|stopp|runn|pend|miss|wait|retry|fail|clos|open|warn|skipp)ing"
    r"|(?i:not?|ok|up|down|on|off|errors?|fail(?:s|ure)?|success(?:ful(?:ly)?)?|fatal|panic|warn"
    r"|info|debug|critical|timeout|start|stop|begin|end|done|complete|invalid|lost|unavailable)"
)
_GRAMMAR = re.compile(
    r"an|and|are|as|at|be|but|by|can|cannot|for|from|has|in|into|is|of|or|the|to|was|will|with"
)
_NAMES_A_THING = re.compile(
    r"(?i:user(?:name)?|account|host(?:name)?|tenant|table|queue|topic|database|bucket)"
)


def log_templates(messages: Iterable[str | None], *, known: Iterable[str] = ()) -> list[str]:
    """One template for each message, in order, with `<*>` where the lines of a group differ.

    A message that fits one of `known` gets that very string. Pass the templates of earlier runs,
    and identities stay the same from run to run. A missing message has the template "".
    """
    distinct, index = shapes(as_texts(messages, "messages"))
    lines = [_Line.parse(shape) for shape in distinct]
    matcher = _Matcher()
    given = as_texts(known, "known").unique(maintain_order=True)
    if len(given):
        forms, which = shapes(given)
        for template, form in zip(given, which, strict=True):
            matcher.add(_Line.parse(forms[form]), template)
    found = [matcher.match(line) for line in lines]

    learned = _learn(line for line, hit in zip(lines, found, strict=True) if hit is None)
    texts = mask_column(pl.Series([line.text for line in learned], dtype=pl.String), WILDCARD)
    for line, text in zip(learned, texts, strict=True):
        matcher.add(line, text)
    # The matcher has the last word, so that passing a result back as `known` reproduces it.
    found = [
        hit if hit is not None else matcher.match(line) or line.text
        for line, hit in zip(lines, found, strict=True)
    ]
    return [found[number] or "" for number in index.to_list()]


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    words: Words
    gaps: tuple[int, ...]
    """How many wildcards stand before each word, and after the last."""

    @classmethod
    def parse(cls, text: str) -> "_Line":
        words: list[str] = []
        gaps = [0]
        for token in _TOKEN.findall(text):
            if token == WILDCARD:
                gaps[-1] += 1
            elif len(words) == MAX_WORDS:
                break
            else:
                words.append(token)
                gaps.append(0)
        # Without any word, only punctuation is left to tell lines apart.
        return cls(text, tuple(words), tuple(gaps)) if words else cls(text, (f" {text}",), (0, 0))

    def spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in _TOKEN.finditer(self.text) if match[0] != WILDCARD]

    def without(self, places: tuple[int, ...]) -> "_Line":
        """This line with wildcards for the words at `places`."""
        text, spans = self.text, self.spans()
        for place in reversed(places):
            text = text[: spans[place][0]] + WILDCARD + text[spans[place][1] :]
        return _Line.parse(text)


@lru_cache(maxsize=1 << 16)
def _may_vary(word: str) -> bool:
    """Words that say what happened stay apart: "job failed" is not a kind of "job finished"."""
    return not (word[0] == " " or _OUTCOME.fullmatch(word) or _GRAMMAR.fullmatch(word))


@dataclass(slots=True)
class _Node:
    children: dict[str, dict[int, "_Node"]] = field(default_factory=dict)
    """By the next word, then by the number of wildcards before it. "" ends a template."""
    room: int = 0
    template: str = ""


class _Matcher:
    """Finds the template with the most words in common. Each wildcard may stand for one word."""

    def __init__(self) -> None:
        self.exact: dict[Words, str] = {}
        self.root = _Node()

    def add(self, line: _Line, template: str) -> None:
        self.exact.setdefault(line.words, template)
        if not any(line.gaps):
            return
        node = self.root
        for word, gap in zip((*line.words, ""), line.gaps, strict=True):
            node.room = max(node.room, gap)
            node = node.children.setdefault(word, {}).setdefault(gap, _Node())
        node.template = node.template or template

    def match(self, line: _Line) -> str | None:
        exact = self.exact.get(line.words)
        return exact if exact is not None else self.match_wider(line)

    def match_wider(self, line: _Line) -> str | None:
        words, gaps = (*line.words, ""), line.gaps
        best: tuple[int, str] | None = None
        stack, seen = [(self.root, 0, 0)], set()
        while stack:
            node, start, skipped = stack.pop()
            if start == len(words):
                if best is None or (skipped, node.template) < best:
                    best = (skipped, node.template)
                continue
            needed = gaps[start]
            for at in range(start, len(words)):
                if options := node.children.get(words[at]):
                    for room, child in options.items():
                        if (at == start or needed <= room) and (id(child), at) not in seen:
                            seen.add((id(child), at))
                            stack.append((child, at + 1, skipped + at - start))
                if not words[at] or (needed := needed + 1 + gaps[at + 1]) > node.room:
                    break
                # In "user <*> logged in" the place is a name's, whatever the name looks like.
                named = 0 < at < len(words) - 2 and _NAMES_A_THING.fullmatch(words[at - 1])
                if not (_may_vary(words[at]) or (named and not _GRAMMAR.fullmatch(words[at]))):
                    break
        return best and best[1]


def _learn(lines: Iterable[_Line]) -> list[_Line]:
    templates = _by_words(lines)
    for width in (1, 2, 3):
        while merged := _merge(templates, width):
            templates = _by_words(merged)
    # A line that a more general template already covers needs none of its own.
    matcher, kept = _Matcher(), []
    for line in sorted(templates, key=lambda line: (len(line.words), line.text)):
        if matcher.match_wider(line) is None:
            matcher.add(line, line.text)
            kept.append(line)
    return kept


def _by_words(lines: Iterable[_Line]) -> list[_Line]:
    """One line for each sequence of words: the one with most wildcards, whatever the order."""
    best: dict[Words, _Line] = {}
    for line in lines:
        other = best.setdefault(line.words, line)
        if other is not line and (sum(line.gaps), line.text) > (sum(other.gaps), other.text):
            best[line.words] = line
    return list(best.values())


def _merge(lines: list[_Line], width: int) -> list[_Line] | None:
    """Join the lines that differ in `width` places only. None when there are no such lines."""
    usage = Counter(word for line in lines for word in line.words)
    families: dict[tuple[tuple[int, ...], Words], list[_Line]] = defaultdict(list)
    for line in lines:
        words = line.words
        alone = sum(usage[word] == 1 for word in words)
        if len(words) < 2 * width + (width > 1) or alone > width:
            continue
        # What varies is mostly rarer than what stays, which spares trying every set of places.
        free = sorted((usage[word], at) for at, word in enumerate(words) if _may_vary(word))
        rarest = [at for _, at in free[:MAX_PLACES]]
        choices = [(at,) for at in rarest] if width == 1 else [tuple(sorted(rarest[:width]))]
        for places in choices:
            if len(places) == width:
                rest = list(words)
                for at in places:
                    rest[at] = ""
                families[places, tuple(rest)].append(line)

    merged: list[_Line] = []
    used: set[Words] = set()
    large = [family for family in families.items() if len(family[1]) > 1]
    for (places, _), members in sorted(large, key=lambda family: (-len(family[1]), family[0])):
        members = [line for line in members if line.words not in used]
        members.sort(key=lambda line: line.text)  # the first speaks for all, whatever the order
        if members and all(_varies(members, at) for at in places):
            used.update(line.words for line in members)
            merged.append(members[0].without(places))
    return merged + [line for line in lines if line.words not in used] if merged else None


def _varies(members: list[_Line], at: int) -> bool:
    """Whether enough words were seen in one place. Less is needed where a value is expected."""
    variants, line = {member.words[at] for member in members}, members[0]
    start, end = line.spans()[at]
    quoted = line.text[start - 1 : start] in ("'", '"') and line.text[end : end + 1] in ("'", '"')
    if len(line.words) < 3 or not (at or quoted or line.gaps[0]):
        return len(variants) >= 2 * VARIANTS
    cued = quoted or (at and _NAMES_A_THING.fullmatch(line.words[at - 1]))
    names = all(re.search(r"[._\-]", word) for word in variants)
    return len(variants) >= (2 if cued or names else VARIANTS)
