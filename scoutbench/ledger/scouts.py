"""Scouts' rows: config, progress and versions."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import Clock
from scoutbench.domain.config import PREFIX, RULES, Config, short_name
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json, Record, stable_id
from scoutbench.domain.runs import Progress, Ticket
from scoutbench.domain.slots import planned_slot
from scoutbench.errors import NotFoundError, suggest
from scoutbench.ledger.activity import log_change
from scoutbench.store import Db

_SCHEDULE = {"run_interval_minutes", "run_cron_schedule"}


@dataclass(frozen=True, kw_only=True)
class Version(Record):
    """Everything that decides what a scout finds: its files, parameters, model and effort."""

    TABLE: ClassVar[str] = "versions"
    IDENTITY: ClassVar[tuple[str, ...]] = ("scout", "number")

    id: str
    scout: str
    number: int
    files: str
    """The digest under which the skill is archived."""
    parameters: Json
    model: str | None
    reasoning_effort: str | None
    created_at: datetime


def find_config(db: Db, name: str) -> Config | None:
    """The scout of that name, with or without the `signals-scout-` prefix."""
    short = short_name(name)
    return db.first(Config, "where name in (?, ?) order by name != ?", short, PREFIX + short, name)


def get_config(db: Db, name: str) -> Config:
    if config := find_config(db, name):
        return config
    known = [config.short_name for config in db.fetch(Config)]
    hint = suggest(short_name(name), known) or " Make one with `scoutbench new`."
    raise NotFoundError(f"There is no scout named {name!r}.{hint}")


def get_progress(db: Db, scout: str) -> Progress:
    """A scout's progress. A private ledger has none until it is first asked for."""
    progress = db.first(Progress, "where scout = ?", scout)
    if progress is None:
        db.insert(progress := Progress(scout=scout))
    return progress


def held_since(progress: Progress, ticket: Ticket) -> datetime | None:
    """`since` after a slot that was not completed. Until one is, it stays at the first slot's."""
    if progress.since is None and ticket.triggered_by == "schedule" and not ticket.dry_run:
        return min(ticket.since, Clock.wall())
    return progress.since


def read_fleet(db: Db) -> list[tuple[Config, Progress]]:
    progress = {row.scout: row for row in db.fetch(Progress)}
    return [(config, progress[config.name]) for config in db.fetch(Config, "order by name")]


def new_config(name: str, author: Author) -> Config:
    now = author.now
    return Config(name=name, owner=author.name, status_at=now, enabled_at=now, created_at=now)


def add_config(db: Db, config: Config, author: Author, zone: ZoneInfo) -> Config:
    db.insert(config)
    if not config.enabled:
        config = db.update(config, status="paused")
    plan(db, config, author.now, zone)
    log_change(db, author, "config", config.name, None, {n: getattr(config, n) for n in RULES})
    return config


def change_config(db: Db, config: Config, changes: Json, author: Author, zone: ZoneInfo) -> Config:
    """Apply and log checked changes. Switching `enabled` sets the status, unless one is given."""
    if not changes:
        return config
    before = {name: getattr(config, name) for name in changes}
    log_change(db, author, "config", config.name, before, changes)
    implied: Json = {}
    if "enabled" in changes:
        implied = {"status": "active" if changes["enabled"] else "paused", "pause_reason": None}
        if changes["enabled"]:
            implied["enabled_at"] = author.now
            db.update(get_progress(db, config.name), failures=0)
    if implied or "status" in changes:
        implied["status_at"] = author.now
    config = db.update(config, **{**implied, **changes})
    if _SCHEDULE & changes.keys() or (changes.get("enabled") and not before["enabled"]):
        plan(db, config, author.now, zone)
    return config


def plan(db: Db, config: Config, now: datetime, zone: ZoneInfo) -> Progress:
    """Set the next slot of a schedule that is new, edited or resumed."""
    progress = get_progress(db, config.name)
    last_slot = progress.last_slot if progress.last_slot and progress.last_slot <= now else None
    next_slot = planned_slot(config, last_slot, now, zone)
    return db.update(progress, last_slot=last_slot, next_slot=next_slot, planned_at=now)


def version_id(config: Config, digest: str) -> str:
    return stable_id(digest, config.parameters, config.model, config.reasoning_effort)


def record_version(db: Db, config: Config, digest: str, now: datetime) -> Version:
    """The scout's current version, added to its history if it differs from the last."""
    latest = db.first(Version, "where scout = ? order by number desc", config.name)
    if latest and latest.id == version_id(config, digest):
        return latest
    version = Version(
        id=version_id(config, digest),
        scout=config.name,
        number=latest.number + 1 if latest else 1,
        files=digest,
        parameters=config.parameters,
        model=config.model,
        reasoning_effort=config.reasoning_effort,
        created_at=now,
    )
    db.insert(version)
    return version
