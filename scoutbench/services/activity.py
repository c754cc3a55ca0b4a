"""The activity log, and undoing what it records."""

from dataclasses import dataclass

from scoutbench.domain.config import PREFIX, RULES, replacing
from scoutbench.domain.effects import Write
from scoutbench.domain.objects import BODIES, Activity
from scoutbench.domain.records import Json, Listing
from scoutbench.errors import RefusedError
from scoutbench.ledger.activity import log_change
from scoutbench.services.objects import Objects
from scoutbench.services.scouts import Scouts
from scoutbench.services.versions import Versions
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class ActivityLog:
    workspace: Workspace

    def list(
        self, *, name: str | None = None, run_id: str | None = None, limit: int | None = 100
    ) -> Listing[Activity]:
        """Newest first. `name` is the thing that changed, or the scout that changed it."""
        clause = (
            "where ($1 is null or list_has_any([name, scout], [$1, $2 || $1])) "
            "and ($3 is null or run_id = $3) order by sequence desc limit $4"
        )
        with self.workspace.store.read() as db:
            return db.fetch(Activity, clause, name, PREFIX, run_id, limit)

    def add(self, kind: str, name: str, before: Json | None, after: Json | None) -> None:
        """Log a change that is otherwise not logged, because it was made on someone's behalf."""
        with self.workspace.store.transaction() as db:
            log_change(db, self.workspace.author(), kind, name, before, after)

    def revert(self, activity_id: str) -> Activity:
        """Undo one change, unless that would also undo a later one."""
        with self.workspace.store.read() as db:
            entry = db.find(Activity, activity_id, "activity entry")
        if self._present(entry) != entry.after:
            raise RefusedError(
                f"The {entry.kind} {entry.name} has changed since. Revert the later change first."
            )
        before = entry.before or {}
        if entry.kind == "config":
            Scouts(self.workspace).configure(entry.name, **replacing(before))
        elif entry.kind == "version":
            Versions(self.workspace).rollback(entry.name, before["version"])
        else:
            write = Write(kind=entry.kind, name=entry.name, body=entry.before)
            Objects(self.workspace, entry.kind).commit(write)
        return entry

    def _present(self, entry: Activity) -> Json | None:
        """What the entry's subject is now, in the form that the log records."""
        if (
            entry.kind == "config"
            and entry.before
            and entry.after
            and entry.after.keys() <= RULES.keys()
        ):
            config = Scouts(self.workspace).get(entry.name)
            return {name: getattr(config, name) for name in entry.after}
        if entry.kind == "version":
            return {"version": Versions(self.workspace).current(entry.name).id}
        if entry.kind == "skill":
            return {"markdown": Scouts(self.workspace).skill(entry.name).body}
        if entry.kind in BODIES:
            saved = Objects(self.workspace, entry.kind).list()
            return next((item.body for item in saved if item.name == entry.name), None)
        raise RefusedError(f"This change to the {entry.kind} {entry.name} cannot be reverted.")
