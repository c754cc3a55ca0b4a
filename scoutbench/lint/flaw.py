"""What lint finds."""

from dataclasses import dataclass
from typing import ClassVar

RULES = (
    *("frontmatter", "description", "discriminator", "sections", "explore", "lean", "todo"),
    *("rollout", "notebook", "parameters", "clock", "secret", "query", "event", "property"),
    *("run", "overlap"),
)
IGNORE = "lint-ignore"
"""The key in a skill's metadata that lists the rules it is excused from."""


@dataclass(frozen=True, kw_only=True)
class Flaw:
    HEADLINE: ClassVar[tuple[str, ...]] = ("scout", "severity", "rule", "where", "message")

    scout: str = ""
    rule: str
    severity: str = "error"
    """Or `warning`, where the author may well have meant it."""
    where: str
    message: str


def error(rule: str, where: str, message: str) -> Flaw:
    return Flaw(rule=rule, where=where, message=message)


def warning(rule: str, where: str, message: str) -> Flaw:
    return Flaw(rule=rule, severity="warning", where=where, message=message)
