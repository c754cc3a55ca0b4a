"""Lists of incidents, as people keep them in a CSV or a spreadsheet."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from scoutbench.errors import InvalidError
from scoutbench.tables.loading import read_small_table

_STARTS = ("from", "start", "started_at", "start_time")
_ENDS = ("to", "end", "ended_at", "end_time")
_NAMES = ("name", "title", "incident", "scout")


class Listed(NamedTuple):
    where: str
    name: str
    start: datetime
    end: datetime
    scout: str | None


def read_incidents(path: Path, zone: ZoneInfo, **reading: Any) -> list[Listed]:
    listed = []
    for row in read_small_table(path, zone=zone, times=(*_STARTS, *_ENDS), **reading):
        cells = []
        for names in (_NAMES, _STARTS, _ENDS):
            cell = next(filter(None, map(row.values.get, names)), None)
            if cell is None:
                raise InvalidError(
                    f"{row.where} has no {names[0]!r}. An incident list has the columns name, "
                    "from and to, and may have scout."
                )
            cells.append(cell)
        name, start, end = cells
        listed.append(Listed(row.where, name, start, end, row.values.get("scout")))
    if not listed:
        raise InvalidError(f"{path} lists no incidents.")
    return listed
