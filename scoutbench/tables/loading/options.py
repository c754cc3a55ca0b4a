"""What a load may be told, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from html import escape
from pathlib import Path
from typing import Any, Literal

from scoutbench.domain.records import Json
from scoutbench.domain.validation import one_of
from scoutbench.domain.words import plural
from scoutbench.errors import InvalidError, suggest

ROLES = ("time", "event", "user", "id", "arrived")


@dataclass(frozen=True, kw_only=True)
class Options:
    table: str | None = None
    """`events`, unless the file is an export of persons."""
    time: str | None = None
    """The clock column. Empty text gives a table with no clock."""
    event: str | None = None
    user: str | None = None
    id: str | None = None
    arrived: str | None = None
    append: bool = False
    """Keep every row, even one that is already stored."""
    update: bool = False
    """A row replaces the stored row with the same id."""
    set_aside: bool = False
    """Write bad rows to a file and load the rest."""
    timezone: str | None = None
    """The zone of times that carry none."""
    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    text: tuple[str, ...] = ()
    """Columns that stay text, whatever they look like."""
    promote: tuple[str, ...] = ()
    """Properties that get a typed column, however rare they are."""
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    skip: int | None = None
    """The number of lines above the header."""
    sheet: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """Check options by hand, since importing pydantic would double the time of a small load."""
        names = [option.name for option in fields(cls)]
        for name in set(given) - set(names):
            raise InvalidError(f"A load has no option {name!r}.{suggest(name, names)}")
        values = {name: value for name, value in given.items() if value is not None}
        for name, allowed in (("dates", ("dmy", "mdy")), ("decimal", (".", ","))):
            one_of(values.get(name, allowed[0]), name, allowed)
        for name in ("text", "promote"):
            value = values.get(name, ())
            values[name] = (value,) if isinstance(value, str) else tuple(value)
        options = cls(**values)
        if options.append and options.update:
            raise InvalidError("A load can append or update, but not both.")
        if options.skip is not None and options.skip < 0:
            raise InvalidError("skip is the number of lines above the header: 0 or more.")
        return options


@dataclass(frozen=True, kw_only=True)
class Loaded:
    table: str
    added: int
    skipped: int
    """Rows that were already stored, or repeated an id."""
    updated: int = 0
    """Of those added, the rows that replaced a stored one."""
    set_aside: int = 0
    set_aside_in: Path | None = None
    notes: list[str] = field(default_factory=list)
    """What was assumed, and any column whose type changed."""

    def to_json_value(self) -> Json:
        unusual = {name: getattr(self, name) for name in ("updated", "set_aside", "set_aside_in")}
        counts = {"table": self.table, "added": self.added, "skipped": self.skipped}
        return counts | {name: value for name, value in unusual.items() if value}

    def __str__(self) -> str:
        text = f"Added {plural(self.added, 'row')} to {self.table}"
        if self.updated:
            text += f", of which {self.updated:,} replaced stored ones"
        if self.skipped:
            text += f"; skipped {self.skipped:,} already there or repeated"
        if self.set_aside:
            text += f"; set aside {self.set_aside:,} in {self.set_aside_in}"
        return text + "."

    def _repr_html_(self) -> str:
        lines = "<br>".join(map(escape, [str(self), *self.notes]))
        return f'<p class="tex2jax_ignore mathjax_ignore">{lines}</p>'
