"""The scheduler's sign of life. It is a file, so that an idle tick writes to no database."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from scoutbench.domain.records import to_json
from scoutbench.store import write_atomically

_FILE = "heartbeat.json"
_GAPS_KEPT = 5
_MISSED_TICKS = 3
_LEAST_SILENCE = timedelta(minutes=10)
_FIRST_SILENCE = timedelta(hours=1)


class Heartbeat(NamedTuple):
    at: datetime
    gaps: list[float]
    """Seconds between the latest ticks, from which the scheduler's rhythm is learnt."""
    troubles: dict[str, str]
    stopped: bool = False
    """`serve` has said that it is stopping."""

    def has_stopped(self, now: datetime) -> bool:
        if not self.gaps:
            return self.stopped or now - self.at > _FIRST_SILENCE
        usual = timedelta(seconds=sorted(self.gaps)[len(self.gaps) // 2])
        return self.stopped or now - self.at > max(_MISSED_TICKS * usual, _LEAST_SILENCE)


def read(data: Path) -> Heartbeat | None:
    try:
        fields = json.loads((data / _FILE).read_bytes())
        return Heartbeat(**{**fields, "at": datetime.fromisoformat(fields["at"])})
    except (OSError, ValueError, TypeError, LookupError):
        return None


def beat(data: Path, now: datetime) -> Heartbeat | None:
    """Record a tick, and give the one before."""
    last = read(data)
    gaps = last.gaps if last else []
    if last and last.at < now:
        gaps = [*gaps, (now - last.at).total_seconds()][-_GAPS_KEPT:]
    _write(data, Heartbeat(now, gaps, last.troubles if last else {}))
    return last


def amend(data: Path, **changes: Any) -> None:
    if last := read(data):
        _write(data, last._replace(**changes))


def _write(data: Path, heartbeat: Heartbeat) -> None:
    write_atomically(data / _FILE, to_json(heartbeat._asdict()))
