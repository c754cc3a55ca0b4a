"""Everything that a run is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoutbench.domain.checks import Check
from scoutbench.domain.config import Config
from scoutbench.domain.memory import MAX_RUN_NOTE, Entry, Note
from scoutbench.domain.records import Json, new_id, plain
from scoutbench.domain.reports import Problem
from scoutbench.domain.runs import Progress, Ticket
from scoutbench.domain.slots import first_since
from scoutbench.domain.validation import text
from scoutbench.ledger.notes import memory_at, notes_for
from scoutbench.ledger.objects import full_catalog
from scoutbench.ledger.scouts import version_id
from scoutbench.settings import Settings
from scoutbench.skills import Skill
from scoutbench.store import Db
from scoutbench.tables.catalog import Catalog
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

    from scoutbench.tables.reader import Reader


@dataclass(frozen=True, kw_only=True)
class World:
    """The data and surroundings that runs read. Runs that share one see the same data."""

    root: Path
    settings: Settings
    catalog: Catalog
    private: bool = False
    """A backtest or trial: nothing outside its own ledger may change."""
    replay: bool = False
    """Freshness ignores today's loads and syncs, which the past could not know."""
    overlay: tuple[Any, ...] = ()
    """Changes planted over the data."""

    def reader(
        self,
        now: datetime,
        state: "Callable[[str], pa.Table] | None" = None,
        since: datetime | None = None,
        seen_load: int | None = None,
    ) -> "Reader":
        from scoutbench.tables.reader import Reader

        return Reader(
            self.catalog,
            now=now,
            zone=self.settings.zone,
            since=since,
            seen_load=seen_load,
            state=state,
            overlay=self.overlay,
            replay=self.replay,
        )


@dataclass(frozen=True, kw_only=True)
class Request:
    ticket: Ticket
    config: Config
    skill: Skill
    world: World
    seen_load: int | None = None
    cursors: Json = field(default_factory=dict)
    memory: Mapping[str, Entry] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """This scout's problems that are neither recovered nor resolved."""
    precheck_rows: list[Json] = field(default_factory=list)
    check: Check | None = None
    budget_usd: float | None = None
    """What a model may still cost, in a backtest or trial that has a budget."""

    def reader(self, state: "Callable[[str], pa.Table]") -> "Reader":
        """The data as this run sees it."""
        return self.world.reader(self.ticket.now, state, self.ticket.since, self.seen_load)


def new_ticket(
    config: Config,
    skill: Skill | None,
    progress: Progress,
    world: World,
    now: datetime,
    triggered_by: str,
    *,
    parameters: Mapping[str, Any] | None = None,
    note: str | None = None,
    dry_run: bool = False,
) -> Ticket:
    """The ticket for a run at `now`. `skill` is None when its files could not be read."""
    values = {**config.parameters, **plain(parameters or {})}
    defaults = {name: p.default for name, p in skill.parameters.items()} if skill and values else {}
    note = text(note or "", "A run's note", MAX_RUN_NOTE, required=False).strip() or None
    as_saved = defaults | values == defaults | config.parameters
    since = progress.since
    if since is None or since > now:
        since = first_since(config, now, world.settings.zone)
    return Ticket(
        id=new_id(),
        scout=config.name,
        now=now,
        since=since,
        triggered_by=triggered_by,
        version=version_id(config, skill.digest) if skill else None,
        parameters=values,
        note=note,
        dry_run=dry_run or not config.emit,
        # A run that answers a check may stop at its verdict, short of the scout's usual pass.
        routine=as_saved and note is None and triggered_by != "check",
        load=world.catalog.load,
    )


def build_request(
    db: Db, ticket: Ticket, config: Config, skill: Skill, progress: Progress, world: World
) -> Request:
    """A ticket, with the state that its run may read."""
    continues = progress.since == ticket.since
    unresolved = "report_id in (select id from reports where status != 'resolved')"
    return Request(
        ticket=ticket,
        config=config,
        skill=skill,
        world=world,
        seen_load=progress.seen_load if continues else None,
        cursors=progress.cursors if continues else {},
        memory=memory_at(db, ticket.now),
        notes=notes_for(db, config.name, ticket.now),
        problems=db.fetch(
            Problem,
            f"where scout = ? and recovered_at is null and {unresolved} order by key",
            config.name,
        ),
        check=db.first(Check, "where id = ?", ticket.check_id) if ticket.check_id else None,
    )


def current_world(workspace: Workspace, db: Db) -> World:
    catalog = full_catalog(db, workspace.data)
    return World(root=workspace.root, settings=workspace.settings, catalog=catalog)


def current_request(
    workspace: Workspace, config: Config, skill: Skill, triggered_by: str
) -> Request:
    """What a dry run would be given now. Nothing is leased."""
    with workspace.store.read() as db:
        progress = db.first(Progress, "where scout = ?", config.name) or Progress(scout=config.name)
        world, now = current_world(workspace, db), workspace.now()
        ticket = new_ticket(config, skill, progress, world, now, triggered_by, dry_run=True)
        return build_request(db, ticket, config, skill, progress, world)
