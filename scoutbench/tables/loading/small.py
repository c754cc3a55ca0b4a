"""A short list that a person keeps in a spreadsheet, read as forgivingly as a load reads it."""

import re
import tempfile
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.tables.loading.inputs import open_input
from scoutbench.tables.loading.options import Options
from scoutbench.tables.loading.raw import ROW, Batch, batches
from scoutbench.tables.loading.scratch import Scratch
from scoutbench.tables.loading.times import as_time, day_order
from scoutbench.tables.sql.quoting import literal, quote_name

MAX_SMALL_BYTES = 16 * 2**20


@dataclass(frozen=True)
class SmallRow:
    where: str
    """The file and line, for messages."""
    values: dict[str, Any]


def read_small_table(
    path: str | Path, *, zone: ZoneInfo, times: Iterable[str] = (), **options: Any
) -> list[SmallRow]:
    """Rows under snake_case headers. Cells are text or None; those in `times` are UTC times."""
    path, chosen = Path(path).expanduser(), Options.of(options)
    if not path.is_file():
        raise NotFoundError(f"{path}: not found.")
    if path.stat().st_size > MAX_SMALL_BYTES:
        raise InvalidError(f"{path} is over the limit of {MAX_SMALL_BYTES // 2**20} MiB.")
    with tempfile.TemporaryDirectory() as folder, closing(Scratch(Path(folder))) as scratch:
        scratch.run(f"set TimeZone = {literal(zone.key)}")
        inputs = list(open_input(scratch, path, chosen))
        for bad in (row for raw in inputs for row in raw.rejected):
            raise InvalidError(f"{bad.where}: {bad.reason}.")
        clocks = set(times)
        return [row for batch in batches(inputs) for row in _rows(scratch, batch, clocks, chosen)]


def _rows(scratch: Scratch, batch: Batch, times: set[str], options: Options) -> Iterable[SmallRow]:
    texts = {
        re.sub(r"\W+", "_", name.lower()).strip("_"): f"cast({quote_name(name)} as varchar)"
        for name in batch.like.columns
    }
    clocks = {name: text for name, text in texts.items() if name in times}
    order = day_order(scratch, batch, clocks.values(), options.dates, None)
    moments = [as_time(text, "VARCHAR", order) for text in clocks.values()]
    items = ", ".join([ROW, *texts.values(), *moments])
    rows = scratch.run(f"select {items} from {batch.source} order by 1")
    places = batch.locate(row for row, *_ in rows)
    for row, *cells in rows:
        values = dict(zip(texts, cells, strict=False))
        for name, moment in zip(clocks, cells[len(texts) :], strict=True):
            if values[name] and not moment:
                raise InvalidError(f"{places[row]}: {name} is {values[name]!r}, not a time.")
            values[name] = moment.astimezone(UTC) if moment else None
        yield SmallRow(places[row], values)
