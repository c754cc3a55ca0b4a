"""Notes and memory in force at a given time."""

from datetime import datetime

from scoutbench.domain.memory import Entries, Entry, Note
from scoutbench.domain.records import Listing
from scoutbench.store import Db

UNEXPIRED = "coalesce(expires_at > ?, true)"


def notes_for(db: Db, audience: str, now: datetime) -> Listing[Note]:
    """Newest first. A scout also reads the notes left for all scouts."""
    shared = "false" if audience.startswith("pipeline:") else "audience is null"
    clause = f"where (audience = ? or {shared}) and {UNEXPIRED} order by created_at desc, id"
    return db.fetch(Note, clause, audience, now)


def memory_at(db: Db, now: datetime) -> Entries:
    columns = "key, content, author, created_at::text, updated_at::text, expires_at::text"
    return Entries(db.tuples(f"select {columns} from memory where {UNEXPIRED} order by key", now))


def store_memory(db: Db, changes: dict[str, Entry | None]) -> None:
    """Upsert entries and forget the keys that map to None, in a few statements however many."""
    if not changes:
        return
    gone = "delete from memory where key in (select unnest(?)) returning key, created_at"
    created = dict(db.tuples(gone, list(changes)))
    db.insert(
        *(
            Entry(**{**vars(entry), "created_at": created.get(key, entry.created_at)})
            for key, entry in changes.items()
            if entry is not None
        )
    )
