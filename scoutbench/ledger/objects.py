"""Saving the workspace's own objects. One that lives in a file is committed as an intent."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from scoutbench.domain.effects import Write
from scoutbench.domain.objects import Author, Saved
from scoutbench.domain.records import Json, Listing, Record, stable_id, to_json
from scoutbench.errors import InvalidError
from scoutbench.ledger.activity import log_change
from scoutbench.skills import MANIFEST, read_skill
from scoutbench.skills.notebook import dump_notebook, new_notebook
from scoutbench.store import Db, Store, write_atomically
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.listing import read_catalog

NOTEBOOK_FOLDER = "notebooks/written"
"""Apart from people's own notebooks, which a scout must never overwrite."""


@dataclass(frozen=True, kw_only=True)
class Intent(Record):
    """A committed promise that a file will have this content, or be gone."""

    TABLE: ClassVar[str] = "intents"

    id: str
    path: str
    content: str | None


def saved_objects(db: Db, kind: str) -> Listing[Saved]:
    return db.fetch(Saved, "where kind = ? order by name", kind)


def save_object(db: Db, write: Write, author: Author, root: Path) -> bool:
    """Apply and log a checked write, and say whether it changed anything."""
    before: Json | None
    if write.kind == "skill":
        before = _promise_skill(db, write, root)
    else:
        stored = db.first(Saved, "where kind = ? and name = ?", write.kind, write.name)
        before = stored.body if stored else None
        if write.body is not None and write.body != before:
            db.put(Saved(**vars(write), updated_at=author.now, updated_by=author.name))
        elif write.body is None and stored:
            db.delete(stored)
        if write.kind == "notebook":
            _promise_notebook(db, write)
    if before != write.body:
        log_change(db, author, write.kind, write.name, before, write.body)
    return before != write.body


def apply_intents(store: Store, root: Path) -> None:
    """Write the promised files. A crash half way only means that they are written again."""
    with store.transaction() as db:
        for intent in db.fetch(Intent):
            if intent.content is None:
                (root / intent.path).unlink(missing_ok=True)
            else:
                write_atomically(root / intent.path, intent.content)
            db.delete(intent)


def full_catalog(db: Db, data: Path) -> Catalog:
    """The data files and views, with each small saved table as a view of its rows."""
    catalog = read_catalog(db, data)
    tables = {saved.name: _rows_as_query(saved.body) for saved in saved_objects(db, "table")}
    return replace(catalog, views={**catalog.views, **tables}) if tables else catalog


def _rows_as_query(body: Json) -> str:
    rows, shape = (to_json(v).replace("'", "''") for v in (body["rows"], [body["columns"]]))
    return f"select unnest(from_json('{rows}', '{shape}'), max_depth := 2)"


def _promise(db: Db, path: str, content: str | None) -> None:
    db.put(Intent(id=stable_id(path), path=path, content=content))


def _promise_notebook(db: Db, write: Write) -> None:
    cells = [("markdown", write.body["markdown"], list[str]())] if write.body else []
    content = dump_notebook(new_notebook(cells)) if cells else None
    _promise(db, f"{NOTEBOOK_FOLDER}/{write.name}.ipynb", content)


def _promise_skill(db: Db, write: Write, root: Path) -> Json:
    if write.body is None:
        raise InvalidError("A skill's text can be changed, but not deleted.")
    skill = read_skill(root / "skills" / write.name)
    edited = skill.with_body(write.body["markdown"])
    _promise(db, f"skills/{write.name}/{MANIFEST}", edited.text(MANIFEST))
    return {"markdown": skill.body}
