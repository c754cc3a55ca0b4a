"""The rules for SKILL.md and its references."""

import re
from collections.abc import Iterator
from itertools import pairwise

from scoutbench.domain.config import checked_name
from scoutbench.errors import InvalidError, suggest
from scoutbench.lint.flaw import IGNORE, RULES, Flaw, error, warning
from scoutbench.skills import MANIFEST, Skill

MAX_DESCRIPTION = 300
MAX_BODY_WORDS = 1_200
NEAR_THE_TOP = 200
"""Words that may come before the discriminator."""

SECTIONS = {
    "Discriminator": r"\b(discriminator|rubric)",
    "Quick close-out": r"\b(quick|early) (close|exit)",
    "Orientation": r"\borient",
    "Explore": r"^explore",
    "Memory": r"\bmemory\b",
    "Decision": r"\bdeci(de|ding|sions?)\b",
    "Disqualifiers": r"\bdisqualif",
    "Close-out": r"\bclos(e|ing)[- ]?out\b",
}

_FENCED = re.compile(r"(?ms)^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)")
_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]*”")
_TODO = re.compile(
    r"\b(?:TODO|FIXME|TBD)\b(?! (?:comments?|markers?|lists?)\b)|^ *[-*] \[ \]"
    r"|(?i:^\W*to-?do:|\bto be (?:written|added|decided|implemented)\b"
    r"|\bwe(?:'ll| will| plan to| intend to) (?:add|support|implement)\b)",
    re.MULTILINE,
)
# Scouts watch rollouts, flags and betas, so those words alone prove nothing.
_ROLLOUT = re.compile(
    r"\b(?:coming soon|(?:recently|being) renamed|not yet (?:available|supported|implemented)"
    r"|(?:currently|still|is) in (?:beta|preview|early access)|in a (?:future|later) release"
    r"|(?:currently|still) (?:being rolled|rolling) out|will be (?:available|rolled out|renamed))\b"
    .replace(" ", r"\s+"),
    re.IGNORECASE,
)  # fmt: skip


def check_prose(skill: Skill) -> Iterator[Flaw]:
    yield from _frontmatter(skill)
    yield from _sections(skill)
    if (words := len(skill.body.split())) > MAX_BODY_WORDS:
        advice = f"Keep it to {MAX_BODY_WORDS:,}, and move detail to references/."
        yield error("lean", MANIFEST, f"The body has {words:,} words. {advice}")
    references = (p for p in skill.files if p.startswith("references/") and p.endswith(".md"))
    for path in (MANIFEST, *references):
        lines = skill.files[path].decode(errors="replace").splitlines()
        words_only = _QUOTED.sub("…", _unfenced("\n".join(lines)))
        for rule, pattern, advice in (
            ("todo", _TODO, "is a to-do, which a run cannot act on. Do it, or keep it elsewhere."),
            ("rollout", _ROLLOUT, "will go out of date. Say how a run can tell what is there."),
        ):
            for match in pattern.finditer(words_only):
                line = words_only.count("\n", 0, match.end()) + 1
                yield error(rule, f"{path}:{line}", f"{' '.join(match[0].split())!r} {advice}")


def _frontmatter(skill: Skill) -> Iterator[Flaw]:
    try:
        checked_name(skill.name)
    except InvalidError as problem:
        yield error("frontmatter", MANIFEST, f"Rename the folder: {problem}")
    if skill.frontmatter.get("name") != skill.name:
        yield error("frontmatter", MANIFEST, f"Write `name: {skill.name}`, as the folder is named.")
    for rule in ignored_rules(skill):
        if rule not in RULES:
            message = f"{IGNORE} names no rule {rule!r}.{suggest(rule, RULES)}"
            yield warning("frontmatter", MANIFEST, message)
    if (size := len(skill.description)) > MAX_DESCRIPTION:
        advice = f"Say in {MAX_DESCRIPTION} at most what it watches, and for what."
        yield error("description", MANIFEST, f"The description has {size:,} characters. {advice}")


def ignored_rules(skill: Skill) -> list[str]:
    return skill.metadata.get(IGNORE, "").replace(",", " ").split()


def _sections(skill: Skill) -> Iterator[Flaw]:
    parts = re.split(r"(?m)^## +(.*)$", _unfenced(skill.body, keep=True))
    found: dict[str, int] = {}
    for place in range(1, len(parts), 2):
        names = (n for n, pattern in SECTIONS.items() if re.search(pattern, parts[place].lower()))
        if (name := next(names, None)) and parts[place + 1].strip():
            found.setdefault(name, place)
    top = " ".join(" ".join(parts).split()[:NEAR_THE_TOP]).lower()
    first = found.pop("Discriminator", None)
    if first is None and not re.search(r"(discriminator|rubric)\W*(:|is\b)", top):
        advice = "Start with `## Discriminator`: what tells worth a look from baseline."
        yield error("discriminator", MANIFEST, f"It names no discriminator or rubric. {advice}")
    elif first and len(" ".join(parts[:first]).split()) > NEAR_THE_TOP:
        yield error("discriminator", MANIFEST, "The discriminator is far down. Move it to the top.")
    wanted = [*SECTIONS][1:]
    if missing := [f"`## {name}`" for name in wanted if name not in found]:
        yield error("sections", MANIFEST, f"Missing or empty: {', '.join(missing)}.")
    for before, after in pairwise(name for name in wanted if name in found):
        if found[before] > found[after]:
            yield error("sections", MANIFEST, f"Move {before} above {after}.")
    if "Explore" in found:
        # A pattern may be a tool call under a subheading or in a list, and may hold two queries.
        text, queries = parts[found["Explore"] + 1], len(skill.explore_queries)
        listed = len(re.findall(r"(?m)^### ", text) or re.findall(r"(?m)^(?:[-*]|\d+\.) ", text))
        if not (2 <= queries <= 4 or 2 <= listed <= 4):
            message = f"Explore has {queries or listed} patterns. Give 2 to 4, with `sql` blocks."
            yield error("explore", MANIFEST, message)


def _unfenced(text: str, *, keep: bool = False) -> str:
    """With code blocks blank, line for line; or with `keep`, indented so that none is a heading."""
    return _FENCED.sub(
        lambda block: block[0].replace("\n", "\n ") if keep else "\n" * block[0].count("\n"), text
    )
