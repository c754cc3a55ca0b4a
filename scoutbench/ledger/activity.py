"""The activity log: who changed what, when, from what and to what."""

from scoutbench.domain.objects import Activity, Author
from scoutbench.domain.records import Json, new_id
from scoutbench.store import Db


def log_change(
    db: Db, author: Author, kind: str, name: str, before: Json | None, after: Json | None
) -> None:
    db.insert(
        Activity(
            id=new_id(),
            sequence=db.value("select coalesce(max(sequence), 0) + 1 from activity"),
            created_at=author.now,
            actor=author.name,
            action="create" if before is None else "delete" if after is None else "update",
            kind=kind,
            name=name,
            before=before,
            after=after,
            scout=author.scout,
            run_id=author.run_id,
        )
    )
