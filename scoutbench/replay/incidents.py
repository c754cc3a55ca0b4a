"""Known incidents: what a backtest ought to catch."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from scoutbench.domain.clock import TimeLike
from scoutbench.domain.records import Listing, Record, stable_id
from scoutbench.domain.reports import segment_label
from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError, RefusedError, ScoutbenchError
from scoutbench.ledger.activity import log_change
from scoutbench.ledger.scouts import find_config, get_config
from scoutbench.store import Db
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.tables.overlay import Plant

MAX_NAME = 300


@dataclass(frozen=True, kw_only=True)
class Incident(Record):
    TABLE: ClassVar[str] = "incidents"

    id: str
    name: str
    scout: str | None = None
    """The scout that ought to catch it; None for any."""
    start: datetime
    end: datetime
    source: str = "labelled"
    """labelled, rated (a report rated useful) or planted."""

    @classmethod
    def of_plant(cls, plant: "Plant") -> "Incident":
        what = plant.kind.replace("_", " ")
        what += "" if plant.kind == "outage" else f" of {plant.size:.0%}"
        place = segment_label(dict(plant.segment)) or plant.where or plant.table
        name = f"Planted {what} in {place}"
        return cls(id=plant.key, name=name, start=plant.start, end=plant.end, source="planted")

    def overlaps(self, onset: datetime, until: datetime) -> bool:
        """Windows that only touch do not overlap; a single moment does if it lies inside."""
        if onset == until:
            return self.start <= onset < self.end or onset == self.start
        if self.start == self.end:
            return onset <= self.start <= until
        return onset < self.end and self.start < until


@dataclass(frozen=True)
class Incidents:
    workspace: Workspace

    def add(
        self, name: str, start: TimeLike, end: TimeLike, *, scout: str | None = None
    ) -> Incident:
        """Mark a stretch of time. `name` is a label, or a scout that ought to catch it."""
        with self.workspace.store.transaction() as db:
            return self._save(db, name, start, end, scout)

    def load(self, path: str | Path, *, scout: str | None = None, **how: str) -> Listing[Incident]:
        """Add the rows of a CSV or spreadsheet, all or none. `how` is as for loading a table."""
        from scoutbench.replay.incident_files import read_incidents

        rows = read_incidents(Path(path), self.workspace.zone, **how)
        added: Listing[Incident] = Listing()
        with self.workspace.store.transaction() as db:
            for where, name, start, end, own in rows:
                try:
                    added.append(self._save(db, name, start, end, own or scout))
                except ScoutbenchError as error:
                    raise InvalidError(f"{where}: {error}") from None
        return added

    def list(self, scout: str | None = None) -> Listing[Incident]:
        """Oldest first, with the reports that were rated useful."""
        with self.workspace.store.read() as db:
            return known_incidents(db, [get_config(db, scout).name] if scout else None)

    def remove(self, incident_id: str) -> Incident:
        with self.workspace.store.transaction() as db:
            if db.value("select id from reports where id = ? and rating = 'useful'", incident_id):
                raise RefusedError(
                    f"{incident_id} is a report rated useful. Rate it again to change that."
                )
            incident = db.find(Incident, incident_id, "incident")
            db.delete(incident)
            log_change(db, self.workspace.author(), "incident", incident.id, vars(incident), None)
        return incident

    def _save(
        self, db: Db, name: str, start: TimeLike, end: TimeLike, scout: str | None
    ) -> Incident:
        name = text(name, "An incident's name", MAX_NAME).strip()
        first, last = self.workspace.time(start), self.workspace.time(end)
        if last <= first:
            raise InvalidError(
                "An incident must end after it starts. A date means its first moment, so a whole "
                "day ends on the next date."
            )
        config = get_config(db, scout) if scout else find_config(db, name)
        owner = config.name if config else None
        incident = Incident(
            id=stable_id(name, owner, first, last), name=name, scout=owner, start=first, end=last
        )
        if db.first(Incident, "where id = ?", incident.id) is None:
            db.insert(incident)
            log_change(db, self.workspace.author(), "incident", incident.id, None, vars(incident))
        return incident


def known_incidents(db: Db, scouts: Iterable[str] | None) -> Listing[Incident]:
    """Those for any of `scouts`. A rated report is left out where a label covers the same time."""
    names = None if scouts is None else {None, *scouts}
    labelled = db.fetch(Incident)
    rows = db.rows(
        "select id, title as name, scout, coalesce(onset, until, created_at) as start, "
        "coalesce(until, created_at) as end, 'rated' as source from reports where rating = 'useful'"
    )
    rated = [
        found
        for found in (Incident(**row) for row in rows)
        if not any(
            label.scout in (None, found.scout) and label.overlaps(found.start, found.end)
            for label in labelled
        )
    ]
    wanted = (found for found in (*labelled, *rated) if names is None or found.scout in names)
    return Listing(sorted(wanted, key=lambda found: (found.start, found.id)))
