"""The project's memory, as people read and edit it."""

from dataclasses import dataclass
from datetime import timedelta

from scoutbench.domain.clock import TimeLike, parse_deadline
from scoutbench.domain.memory import Entry, new_entry
from scoutbench.domain.records import Listing
from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.ledger.notes import UNEXPIRED, store_memory
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Memory:
    workspace: Workspace

    def search(self, words: str = "", *, limit: int | None = None) -> Listing[Entry]:
        """The entries whose key or content holds all these words, by key."""
        terms = words.split()
        holds = "".join(" and contains(lower(key || ' ' || content), lower(?))" for _ in terms)
        with self.workspace.store.read() as db:
            clause = f"where {UNEXPIRED}{holds} order by key limit ?"
            return db.fetch(Entry, clause, self.workspace.now(), *terms, limit)

    def recall(self, key: str) -> str | None:
        with self.workspace.store.read() as db:
            entry = db.first(Entry, f"where key = ? and {UNEXPIRED}", key, self.workspace.now())
        return entry.content if entry else None

    def remember(
        self, key: str, content: str, *, expires: TimeLike | timedelta | None = None
    ) -> Entry:
        now = self.workspace.now()
        until = None if expires is None else parse_deadline(expires, now, self.workspace.zone)
        if until is not None and until <= now:
            raise InvalidError("The entry would have expired already. Give a time in the future.")
        entry = new_entry(key, content, self.workspace.actor, now, until)
        with self.workspace.store.transaction() as db:
            store_memory(db, {entry.key: entry})
        return entry

    def forget(self, key: str) -> Entry:
        with self.workspace.store.transaction() as db:
            if (entry := db.first(Entry, "where key = ?", key)) is None:
                raise NotFoundError(f"Memory has no entry {key!r}.")
            db.delete(entry)
        return entry
