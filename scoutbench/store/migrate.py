"""Forward migrations. Format N is made by the SQL files in `migrations/N`, in name order."""

from functools import cache
from pathlib import Path

import duckdb

from scoutbench.errors import RefusedError
from scoutbench.store.db import Db

MIGRATIONS = Path(__file__).parent / "migrations"


@cache
def steps(folder: Path) -> dict[int, Path]:
    return {int(step.name): step for step in sorted(folder.iterdir()) if step.name.isdigit()}


def is_current(db: Db) -> bool:
    """Whether the database needs no migration. One from a later release is refused."""
    stored, latest = _stored_format(db), max(steps(MIGRATIONS))
    if stored > latest:
        raise RefusedError(
            f"This workspace's database has format {stored}, and this scoutbench reads up to "
            f"{latest}. Upgrade scoutbench; the file has not been changed."
        )
    return stored == latest


def migrate(db: Db, *, empty: bool = False) -> None:
    """`empty` saves asking, which is slow when there is no table to answer."""
    stored = 0 if empty else _stored_format(db)
    for number, folder in steps(MIGRATIONS).items():
        if number > stored:
            db.execute("begin")
            try:
                db.execute("create table if not exists migrations (format integer not null)")
                for script in sorted(folder.glob("*.sql")):
                    db.execute(script.read_text(encoding="utf-8"))
                db.execute("insert into migrations values (?)", number)
            except BaseException:
                db.execute("rollback")
                raise
            db.execute("commit")


def _stored_format(db: Db) -> int:
    try:
        return int(db.value("select coalesce(max(format), 0) from migrations"))
    except duckdb.CatalogException:
        return 0
