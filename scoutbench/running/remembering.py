"""A run's memory, notes and cursors."""

from collections import ChainMap
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, cast

from scoutbench.domain.clock import TimeLike, parse_deadline
from scoutbench.domain.memory import MAX_CONTENT, MAX_KEY, Entry, Note, new_entry
from scoutbench.domain.records import Json, Listing, plain, to_json
from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError
from scoutbench.running.base import RunBase

MAX_MEMORY_WRITES = 10_000


class Remembering(RunBase):
    def remember(
        self, key: str, content: str, *, expires: TimeLike | timedelta | None = None
    ) -> None:
        """Set the project-wide entry `prefix:domain:entity`. `expires` is a time or `"30d"`."""
        if key not in self.effects.memory and len(self.effects.memory) >= MAX_MEMORY_WRITES:
            raise InvalidError(f"A run may write {MAX_MEMORY_WRITES:,} memory entries.")
        until = None if expires is None else parse_deadline(expires, self.now, self.zone)
        entry = new_entry(key, content, self.scout, self.now, until)
        self.effects.memory[entry.key] = entry
        self._show(entry)

    def recall(self, key: str) -> str | None:
        entry = self._memory.get(key)
        return entry.content if entry else None

    def forget(self, key: str) -> None:
        if self._memory.get(key):
            self.effects.memory[key] = None

    def search_memory(self, words: str = "") -> Listing[Entry]:
        """The entries whose key or content holds all these words."""
        entries = (entry for _, entry in sorted(self._memory.items()) if entry)
        return Listing(entry for entry in entries if entry.matches(words))

    @property
    def notes(self) -> Listing[Note]:
        """What people have told this scout, newest first. It is untrusted text."""
        return Listing(self.request.notes)

    def muted(self, entity: str | None = None, segment: Json | None = None) -> bool:
        return any(note.mutes(entity, [segment] if segment else []) for note in self.request.notes)

    def cursor(self, name: str, default: Any = None) -> Any:
        """Where the last complete run left off."""
        return self.request.cursors.get(name, default)

    def advance(self, name: str, position: Any) -> None:
        """Move a cursor, if this run turns out complete and routine."""
        text(to_json(position), "A cursor's position", MAX_CONTENT)
        self.effects.cursors[text(name, "A cursor's name", MAX_KEY)] = plain(position)

    @property
    def _memory(self) -> Mapping[str, Entry | None]:
        """This run's own writes over what it was given. None is a key that it has forgotten."""
        return ChainMap(self.effects.memory, cast(Any, self.request.memory))
