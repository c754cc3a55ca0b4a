"""Notes that steer scouts without editing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from scoutbench.domain.clock import TimeLike, parse_deadline
from scoutbench.domain.memory import MAX_NOTE, RESEARCH_AUDIENCE, Note
from scoutbench.domain.records import Listing, new_id, plain
from scoutbench.domain.validation import one_of
from scoutbench.domain.validation import text as checked_text
from scoutbench.errors import InvalidError
from scoutbench.ledger.activity import log_change
from scoutbench.ledger.notes import UNEXPIRED, notes_for
from scoutbench.ledger.scouts import get_config
from scoutbench.store import Db
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Notes:
    workspace: Workspace

    def add(
        self,
        text: str,
        *,
        audience: str | None = None,
        expires: TimeLike | timedelta | None = None,
        mute_entity: str | None = None,
        mute_segment: Mapping[str, Any] | None = None,
    ) -> Note:
        """Leave a note for one scout, for `pipeline:report-research`, or by default for all."""
        author = self.workspace.author()
        until = (
            None if expires is None else parse_deadline(expires, author.now, self.workspace.zone)
        )
        if until is not None and until <= author.now:
            raise InvalidError("The note would have expired already. Give a time in the future.")
        with self.workspace.store.transaction() as db:
            note = Note(
                id=new_id(),
                audience=_audience(db, audience) if audience else None,
                text=checked_text(text, "The note", MAX_NOTE),
                author=author.name,
                created_at=author.now,
                expires_at=until,
                mute_entity=mute_entity,
                mute_segment=plain(mute_segment) or None,
            )
            db.insert(note)
            log_change(db, author, "note", note.id, None, plain(note))
        return note

    def list(self, audience: str | None = None) -> Listing[Note]:
        """The notes in force, newest first: all of them, or those that `audience` reads."""
        now = self.workspace.now()
        with self.workspace.store.read() as db:
            if audience:
                return notes_for(db, _audience(db, audience), now)
            return db.fetch(Note, f"where {UNEXPIRED} order by created_at desc, id", now)

    def remove(self, note_id: str) -> Note:
        with self.workspace.store.transaction() as db:
            note = db.find(Note, note_id, "note")
            db.delete(note)
            log_change(db, self.workspace.author(), "note", note.id, plain(note), None)
        return note


def _audience(db: Db, audience: str) -> str:
    if audience.startswith("pipeline:"):
        return one_of(audience, "The audience", (RESEARCH_AUDIENCE,))
    return get_config(db, audience).name
