"""Five-field cron, read on the local wall clock."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, CroniterError, croniter

from scoutbench.errors import InvalidError

LEAST_GAP = timedelta(minutes=30)
_LONGEST_CLOCK_CHANGE = timedelta(hours=2)


def checked_cron(expression: str) -> str:
    fields = expression.split()
    what = f"The cron schedule {expression!r}"
    if len(fields) != 5:
        raise InvalidError(f"{what} must have five fields: minute, hour, day, month, weekday.")
    # croniter's R picks a new random value on every reading.
    if any(field.lower().startswith("r") for field in fields):
        raise InvalidError(f"{what} is random. Give fixed values.")
    try:
        times = croniter(expression, datetime(2000, 1, 1))  # noqa: DTZ001
        sample = [times.get_next(datetime) for _ in range(200)]
    except CroniterBadDateError:
        raise InvalidError(f"{what} names a date that never comes.") from None
    except CroniterError as error:
        raise InvalidError(f"{what} is not valid: {error}") from None
    if min(later - earlier for earlier, later in pairwise(sample)) < LEAST_GAP:
        raise InvalidError(f"{what} must leave at least 30 minutes between runs.")
    return " ".join(fields)


def cron_slots(expression: str, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    """The slots after `moment`, in order.

    Counting in naive local time gives a repeated hour one slot, and moves a slot in a skipped
    hour to just after it, so a daily job runs once on every local day.
    """
    start = moment.astimezone(zone).replace(tzinfo=None) - _LONGEST_CLOCK_CHANGE
    times = croniter(expression, start)
    while True:
        slot: datetime = times.get_next(datetime).replace(tzinfo=zone).astimezone(UTC)
        if slot > moment:
            yield (moment := slot)
