"""What scouts remember, and the notes that people leave for them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from scoutbench.domain.records import Json, Record
from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError

MAX_KEY = 300
MAX_CONTENT = 50_000
MAX_NOTE = 10_000
MAX_RUN_NOTE = 1_000

SILENCING_PREFIXES = ("noise", "addressed", "allowlist")
RESEARCH_AUDIENCE = "pipeline:report-research"


@dataclass(frozen=True, kw_only=True)
class Entry(Record):
    TABLE: ClassVar[str] = "memory"
    IDENTITY: ClassVar[tuple[str, ...]] = ("key",)
    HEADLINE: ClassVar[tuple[str, ...]] = ("key", "content", "author", "updated_at", "expires_at")

    key: str
    content: str
    author: str
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None = None

    def matches(self, words: str) -> bool:
        haystack = f"{self.key} {self.content}".casefold()
        return all(word in haystack for word in words.casefold().split())


class Entries(Mapping[str, Entry]):
    """By key. A run is handed all of memory and reads little, so each is made when asked for."""

    def __init__(self, rows: Iterable[tuple[Any, ...]] = ()) -> None:
        """A row has an entry's fields in order, with its times as ISO 8601 text."""
        self._rows = {row[0]: row for row in rows}

    def __getitem__(self, key: str) -> Entry:
        _, content, author, created_at, updated_at, expires_at = self._rows[key]
        return Entry(
            key=key,
            content=content,
            author=author,
            created_at=datetime.fromisoformat(created_at),
            updated_at=datetime.fromisoformat(updated_at),
            expires_at=expires_at and datetime.fromisoformat(expires_at),
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def new_entry(
    key: str, content: str, author: str, now: datetime, expires_at: datetime | None
) -> Entry:
    if not re.match(r"[^:\s]+:\S", text(key, "A memory key", MAX_KEY)):
        raise InvalidError(
            f"The memory key {key!r} has no prefix. Write it as prefix:domain:entity, "
            "such as 'noise:errors:staging'."
        )
    return Entry(
        key=text(key, "A memory key", MAX_KEY),
        content=text(content, "A memory entry", MAX_CONTENT, required=False),
        author=author,
        created_at=now,
        updated_at=now,
        expires_at=expires_at,
    )


def is_baseline(key: str) -> bool:
    """Whether an entry tracks a scout's progress, which a steered run must not move."""
    return not {"baseline", "cursor"}.isdisjoint(key.split(":"))


@dataclass(frozen=True, kw_only=True)
class Note(Record):
    TABLE: ClassVar[str] = "notes"
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "audience", "origin", "text", "expires_at")

    id: str
    audience: str | None
    """A scout, `pipeline:report-research`, or None for every scout."""
    text: str
    origin: str = "human"
    author: str
    created_at: datetime
    expires_at: datetime | None = None
    report_id: str | None = None
    mute_entity: str | None = None
    mute_segment: Json | None = None

    def mutes(self, entity: str | None, segments: list[Json]) -> bool:
        """Whether a finding lies wholly inside what this note mutes."""
        if self.mute_entity is not None and self.mute_entity == entity:
            return True
        if not (self.mute_segment and segments):
            return False
        muted = segment_pairs(self.mute_segment)
        return all(muted <= segment_pairs(segment) for segment in segments)


def segment_pairs(segment: Json) -> frozenset[tuple[str, str]]:
    """A segment in a form that compares equal however its names and values were typed."""
    return frozenset((name.removeprefix("properties."), str(v)) for name, v in segment.items())
