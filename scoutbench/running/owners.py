"""Who should look at a finding, by the project's memory and its CODEOWNERS files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from scoutbench.domain.records import Json

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
"""In the order that GitHub tries them."""
MAX_BYTES = 3_000_000
MAX_REVIEWERS = 10


def reviewers(
    recall: Callable[[str], str | None],
    scout: str,
    entity: str,
    paths: Sequence[str],
    roots: Iterable[Path],
) -> list[Json]:
    """The most specific answer: memory of the entity, the owners of a path, memory of the scout."""

    def remembered(key: str) -> list[Json]:
        names = filter(None, map(str.strip, re.split(r"[,\n]", recall(key) or "")))
        return [{"name": name[:300], "reason": f"Memory has {key}."[:1_000]} for name in names]

    found = (
        remembered(f"reviewer:{scout}:{entity}")
        or next((owners for root in roots for p in paths if (owners := _owners(root, p))), [])
        or remembered(f"reviewer:{scout}")
    )
    return found[:MAX_REVIEWERS]


def _owners(root: Path, path: str) -> list[Json]:
    """The last rule that matches wins. Failing one, the last that has the path's first word as a
    folder, since a page or a service is not a file; failing that, the rule for everything."""
    path = re.sub(r"^\w+://[^/]*|[?#].*$|(:\d+)+$", "", path[:500]).strip("/")
    rules = list(_rules(root))[::-1]
    exact = [rule for rule in rules if re.fullmatch(_regex(rule[0]), path)]
    named = [rule for rule in rules if path and path.split("/")[0] in rule[0].split("/")]
    ranked = [*(rule for rule in exact if rule[0].strip("/*")), *named, *exact]
    return [
        {"name": name[:300], "reason": f"CODEOWNERS gives them {pattern}"[:1_000]}
        for pattern, names in ranked[:1]
        for name in names
    ]


def _rules(root: Path) -> Iterator[tuple[str, list[str]]]:
    file = next((root / place for place in PLACES if (root / place).is_file()), None)
    if file is None or file.stat().st_size > MAX_BYTES:
        return
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        words = re.findall(r"(?:\\.|\S)+", re.split(r"(?:^|\s)#", line)[0])
        if words and not words[0].startswith(("[", "^[")):  # GitLab's section headings
            yield words[0].replace("\\", ""), words[1:]


def _regex(pattern: str) -> str:
    """A pattern with a slash before its end starts at the root; a folder owns all that is in it."""
    signs = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.findall(r"\*\*/|\*\*|.", pattern.strip("/"))
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    below = "" if pattern.endswith("/*") else "(?:/.*)?"
    return start + "".join(signs.get(part) or re.escape(part) for part in parts) + below
