"""When a scout is due. A slot is a time on its schedule; a run starts at or after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count, islice, takewhile
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import format_time
from scoutbench.domain.config import Config
from scoutbench.domain.records import stable_id
from scoutbench.domain.runs import Progress

WINDOW = timedelta(minutes=20)
PROBE_EVERY = timedelta(days=1)
FAILING = "failing"
"""The `pause_reason` of a scout whose breaker has tripped."""

_COUNTED_SLOTS = 2_000


@dataclass(frozen=True, kw_only=True)
class Window:
    """When a coming run starts: at the first tick from `expected` on."""

    opens: datetime
    expected: datetime
    closes: datetime

    def describe(self, zone: ZoneInfo) -> str:
        return f"{format_time(self.opens, zone)} to {self.closes.astimezone(zone):%H:%M}"


def offset(config: Config) -> timedelta:
    """How long after its slot a scout starts, so that a fleet's 09:00 does not start at once.

    An interval's slots count from the scout's own first run, which spreads them already.
    """
    if config.run_cron_schedule is None:
        return timedelta()
    return timedelta(minutes=int(stable_id(config.name), 16) % (WINDOW // timedelta(minutes=1)))


def slots_after(config: Config, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    """The slots that follow `moment`, which for an interval is itself a slot."""
    if config.run_cron_schedule is None:
        return (moment + step * config.interval for step in count(1))
    from scoutbench.domain.cron import cron_slots

    return cron_slots(config.run_cron_schedule, moment, zone)


def slot_after(config: Config, moment: datetime, zone: ZoneInfo) -> datetime:
    return next(slots_after(config, moment, zone))


def slots_from(config: Config, first: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    yield first
    yield from slots_after(config, first, zone)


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
    last = now - offset(config)
    passed = takewhile(lambda slot: slot <= last, slots_from(config, next_slot, zone))
    *earlier, slot = islice(passed, _COUNTED_SLOTS + 1)
    if len(earlier) < _COUNTED_SLOTS:
        return slot, len(earlier)
    # Walking through years of slots takes seconds, so the middle of such a gap is estimated.
    lap = slot - next_slot
    if laps := max(0, (last - slot) // lap - 1):
        slot = slot_after(config, slot + laps * lap - timedelta(seconds=1), zone)
    slot, missed = latest_slot(config, slot, now, zone)
    return slot, missed + (1 + laps) * _COUNTED_SLOTS


def due_slot(
    config: Config, progress: Progress, now: datetime, zone: ZoneInfo
) -> tuple[datetime, int] | None:
    """The slot that a tick at `now` runs, and how many were missed; None if it runs none."""
    if not (config.enabled and is_due(config, progress.next_slot, now)):
        return None
    slot, missed = latest_slot(config, progress.next_slot, now, zone)
    return (slot, missed) if _breaker_allows(config, progress.last_slot, slot, zone) else None


def windows(config: Config, progress: Progress, now: datetime, zone: ZoneInfo) -> Iterator[Window]:
    """When the coming scheduled runs start. The first has passed if the scout is overdue."""
    if not config.enabled:
        return
    last_slot = progress.last_slot
    for slot in slots_from(config, progress.next_slot or progress.planned_at or now, zone):
        if _breaker_allows(config, last_slot, slot, zone):
            yield Window(opens=slot, expected=slot + offset(config), closes=slot + WINDOW)
            last_slot = slot


def slots_within(config: Config, span: timedelta, last: datetime, zone: ZoneInfo) -> int:
    """How many slots a `span` that ends with the slot `last` holds."""
    if config.run_cron_schedule is None:
        return -(-span // config.interval)
    coming = slots_after(config, last - span, zone)
    return sum(1 for _ in takewhile(lambda slot: slot <= last, coming))


def first_since(config: Config, now: datetime, zone: ZoneInfo) -> datetime:
    """`since` for a first run: one interval back, or the gap before the latest cron slot."""
    if config.run_cron_schedule is None:
        return now - config.interval
    reach, passed = timedelta(hours=2), list[datetime]()
    while len(passed) < 2:
        passed = [*takewhile(lambda slot: slot <= now, slots_after(config, now - reach, zone))]
        reach *= 4
    return now - (passed[-1] - passed[-2])


def describe_schedule(config: Config) -> str:
    if config.run_cron_schedule is not None:
        return f"cron {config.run_cron_schedule}"
    minutes = config.run_interval_minutes
    size, unit = next(pair for pair in ((1440, "d"), (60, "h"), (1, "m")) if not minutes % pair[0])
    return f"every {minutes // size}{unit}"


def _breaker_allows(
    config: Config, last_slot: datetime | None, slot: datetime, zone: ZoneInfo
) -> bool:
    """A tripped breaker lets one probe through a day, be that 24 hours or a shorter local day."""
    if config.pause_reason != FAILING or last_slot is None:
        return True
    return max(slot - last_slot, slot.astimezone(zone) - last_slot.astimezone(zone)) >= PROBE_EVERY
