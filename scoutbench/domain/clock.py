"""The one place that reads the wall clock, and how times and durations are written.

Every datetime inside scoutbench is aware and in UTC, so arithmetic never meets a clock change.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from scoutbench.domain.words import plural
from scoutbench.errors import InvalidError

TimeLike = datetime | date | str
DurationLike = timedelta | str

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*(s|m(?:in)?|h|d|w)\s*")


@dataclass
class Clock:
    """The wall clock, unless `fixed` pins it."""

    fixed: datetime | None = None

    def now(self) -> datetime:
        return self.fixed or self.wall()

    @staticmethod
    def wall() -> datetime:
        """Real time, for what `--now` must not move: leases, retries and deadlines."""
        return datetime.now(UTC)


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError):
        raise InvalidError(
            f"Unknown time zone {name!r}. Use an IANA name such as 'America/New_York'."
        ) from None


def parse_time(value: TimeLike, zone: ZoneInfo) -> datetime:
    """Read an ISO 8601 time; one that carries no zone is in `zone`."""
    if not isinstance(value, date):
        try:
            value = datetime.fromisoformat(value.strip())
        except (ValueError, AttributeError):
            raise InvalidError(
                f"{value!r} is not an ISO 8601 time. Write it as 2026-03-01 or 2026-03-01T09:30."
            ) from None
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if not 1000 <= moment.year <= 9000:
        raise InvalidError(f"{value} is outside the years 1000 to 9000.")
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def parse_duration(value: DurationLike) -> timedelta:
    """Read a duration such as `15m`, `1h`, `7d` or `2w`."""
    if isinstance(value, timedelta):
        return value
    if not (isinstance(value, str) and (match := _DURATION.fullmatch(value.lower()))):
        raise InvalidError(f"{value!r} is not a duration. Write it as 15m, 1h, 7d or 2w.")
    seconds = float(match[1]) * _UNITS[match[2][0]]
    if seconds > 200 * 365 * _UNITS["d"]:
        raise InvalidError(f"{value!r} is longer than 200 years.")
    return timedelta(seconds=seconds)


def parse_deadline(value: TimeLike | timedelta, now: datetime, zone: ZoneInfo) -> datetime:
    """Read a time, or a duration counted from `now`."""
    if isinstance(value, timedelta) or (isinstance(value, str) and _DURATION.fullmatch(value)):
        return now + parse_duration(value)
    return parse_time(value, zone)


def format_time(moment: datetime | None, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M") if moment else ""


def format_duration(span: timedelta) -> str:
    """A duration as a person would say it, such as `3 hours`."""
    seconds = span.total_seconds()
    for name, size, start in (("day", 86400, 2), ("hour", 3600, 1), ("minute", 60, 1)):
        if seconds >= size * start:
            return plural(round(seconds / size), name)
    return f"{seconds:.0f} seconds"
