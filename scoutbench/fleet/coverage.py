"""Which scouts read which events and tables, and what none does."""

from dataclasses import dataclass
from typing import ClassVar

from scoutbench.domain.config import Config
from scoutbench.domain.records import Listing
from scoutbench.ledger.notes import memory_at
from scoutbench.services.data import Data
from scoutbench.skills.coverage import readers
from scoutbench.workspace import Workspace

DAYS = 30
MAX_EVENTS = 500


@dataclass(frozen=True, kw_only=True)
class Covered:
    HEADLINE: ClassVar[tuple[str, ...]] = ("kind", "name", "rows", "scouts")

    kind: str
    """`event` or `table`."""
    name: str
    rows: int | None
    """An event's count in the last 30 days; None for a table that lives elsewhere."""
    scouts: list[str]


class Coverage(Listing[Covered]):
    """The busiest events first, then the tables."""

    @property
    def gaps(self) -> Listing[Covered]:
        return Listing(item for item in self if not item.scouts)

    def of(self, scout: str) -> Listing[Covered]:
        """What one scout reads, by its full name."""
        return Listing(item for item in self if scout in item.scouts)


def coverage(workspace: Workspace) -> Coverage:
    reader = Data(workspace).reader()
    with workspace.store.read() as db:
        enabled = {c.name: c.parameters for c in db.fetch(Config, "where enabled order by name")}
        memory = {key: entry.content for key, entry in memory_at(db, reader.now).items()}
    scouts, tables = readers(workspace.skills, enabled, memory), reader.catalog.tables
    found: list[tuple[str, str, int | None]] = []
    if "events" in tables and (latest := reader.latest("events")):
        counts = reader.sql(
            f"select event, count(*) from events where timestamp > $latest - interval {DAYS} day "
            f"and event is not null group by 1 order by 2 desc, 1 limit {MAX_EVENTS}",
            {"latest": latest},
        )
        found += [("event", event, count) for event, count in counts.rows()]
    for name, table in sorted(tables.items()):
        if name != "events":
            found.append(("table", name, None if table.home else sum(f.rows for f in table.files)))
    return Coverage(
        Covered(kind=kind, name=name, rows=rows, scouts=scouts.get(name, []))
        for kind, name, rows in found
    )
