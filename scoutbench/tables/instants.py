"""Times as whole microseconds since 1970, which arrays and every engine handle alike."""

from datetime import UTC, datetime, timedelta
from typing import SupportsInt

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def micros(value: datetime | timedelta) -> int:
    return (value - _EPOCH if isinstance(value, datetime) else value) // _TICK


def moment(value: SupportsInt) -> datetime:
    return _EPOCH + int(value) * _TICK
