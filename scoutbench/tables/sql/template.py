"""A rewritten query, with holes for what differs between readers: the clock, files and types."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

Path = tuple[str, ...]
"""The keys that lead to a value inside `properties`."""

# No query can spell a hole, because it cannot know this prefix.
_PREFIX = f"sb{os.urandom(6).hex()}_"
_HOLE = re.compile(rf"{_PREFIX}(\d+)")


def hole_name(number: int) -> str:
    return f"{_PREFIX}{number}"


def is_hole(name: str) -> bool:
    return name.startswith(_PREFIX)


@dataclass(eq=False, kw_only=True)
class Scan:
    """One mention of a data table, and what the query needs from it."""

    number: int
    table: str
    columns: tuple[str, ...]
    time: str | None
    has_properties: bool
    properties: dict[Path, str] = field(default_factory=dict)
    """The properties to offer as extra columns, with the names of those."""
    late: str | None = None
    """The name of an extra column that says whether the row is late."""
    lower: list[str] = field(default_factory=list)
    upper: list[str] = field(default_factory=list)
    """Constant expressions that the clock of every row that matters lies between, inclusive."""
    parameters: set[str] = field(default_factory=set)
    """Those that the bounds use."""
    from_since: bool = False
    """Only rows from `$since` on matter, and the late ones."""

    @property
    def extras(self) -> list[str]:
        return [*self.properties.values(), *filter(None, [self.late])]

    def offer(self, path: Path) -> str:
        return self.properties.setdefault(path, f"__sb{self.number}_{len(self.properties)}")

    def offer_late(self) -> str:
        self.late = f"__sb{self.number}_late"
        return self.late


@dataclass(frozen=True, kw_only=True)
class Property:
    """`properties.a.b`, read from an extra column if `carried`, else from the JSON in `column`."""

    scan: Scan
    path: Path
    column: str
    carried: bool


Hole = Scan | Property | str
"""A text is `now` or `since`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Template:
    sql: str
    holes: tuple[Hole, ...]
    parameters: frozenset[str]
    """The names of the parameters that the caller must give."""
    state: frozenset[str]
    """The state tables that it names."""
    texts: frozenset[str]
    """Its string constants."""
    separable: bool
    """It has no subquery, window or random number, so a group depends on its own rows alone."""

    @property
    def scans(self) -> list[Scan]:
        return [hole for hole in self.holes if isinstance(hole, Scan)]

    @property
    def tables(self) -> list[str]:
        return sorted({scan.table for scan in self.scans} | self.state)

    @property
    def reads_since(self) -> bool:
        return "1" in _HOLE.findall(self.sql)

    @property
    def reads_now(self) -> bool:
        return "0" in _HOLE.findall(self.sql)

    def fill(self, text: Callable[[Hole], str], sql: str | None = None) -> str:
        """The query, or a part of it, with each hole replaced by its `text`."""
        return _HOLE.sub(lambda match: text(self.holes[int(match[1])]), sql or self.sql)
