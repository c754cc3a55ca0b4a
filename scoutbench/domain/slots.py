"""When a scout is due. A slot is a time on its schedule; a run starts at or after it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from scoutbench.domain.config import Config
from scoutbench.domain.records import stable_id

WINDOW = timedelta(minutes=20)


def offset(config: Config) -> timedelta:
    """How long after its slot a scout starts, so that a fleet's 09:00 does not start at once.

    An interval's slots count from the scout's own first run, which spreads them already.
    """
    if config.run_cron_schedule is None:
        return timedelta()
    return timedelta(minutes=int(stable_id(config.name), 16) % (WINDOW // timedelta(minutes=1)))


def slot_after(config: Config, moment: datetime, zone: ZoneInfo) -> datetime:
    """The slot that follows `moment`, which for an interval is itself a slot."""
    if config.run_cron_schedule is None:
        return moment + config.interval
    from scoutbench.domain.cron import cron_after

    return cron_after(config.run_cron_schedule, moment, zone)


def slots_from(config: Config, first: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    while True:
        yield first
        first = slot_after(config, first, zone)


def planned_slot(
    config: Config, last_slot: datetime | None, now: datetime, zone: ZoneInfo
) -> datetime | None:
    """The next slot of a schedule that is new or edited. None means the next tick."""
    if config.run_cron_schedule is not None:
        return slot_after(config, max(now, last_slot or now), zone)
    if last_slot is None or last_slot + config.interval <= now:
        return None
    return last_slot + config.interval


def is_due(config: Config, next_slot: datetime | None, now: datetime) -> bool:
    return next_slot is None or next_slot + offset(config) <= now


def latest_slot(
    config: Config, next_slot: datetime | None, now: datetime, zone: ZoneInfo
) -> tuple[datetime, int]:
    """For a due scout, the slot that it runs now and how many before it were missed."""
    if next_slot is None:
        # Whole minutes, so that a tick from cron a second early is not a whole tick late.
        return now.replace(second=0, microsecond=0), 0
    if config.run_cron_schedule is None:
        missed = (now - next_slot) // config.interval
        return next_slot + missed * config.interval, missed
    slot, missed = next_slot, 0
    while is_due(config, following := slot_after(config, slot, zone), now):
        slot, missed = following, missed + 1
    return slot, missed


def first_since(config: Config, now: datetime, zone: ZoneInfo) -> datetime:
    """`since` for a first run: one interval back, or one gap between cron slots."""
    if config.run_cron_schedule is None:
        return now - config.interval
    coming = slot_after(config, now, zone)
    return now - (slot_after(config, coming, zone) - coming)
