"""Rows as a file gave them, and where in the file each one came from."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from scoutbench.errors import InvalidError
from scoutbench.tables.catalog import ARRIVED_COLUMN, LOAD_COLUMN
from scoutbench.tables.loading.scratch import parquet
from scoutbench.tables.sql.quoting import quote_name

MAX_COLUMNS = 2000
MAX_ROW_BYTES = 32 * 2**20

ROW = "__row"
"""Identifies a row within one load: its input's number, shifted, plus its place in that input."""
INPUT_SHIFT = 40
PROBLEM = "__problem"
"""Why a row is bad; NULL for a good one."""

_RESERVED = {ROW, PROBLEM, LOAD_COLUMN, ARRIVED_COLUMN}


@dataclass(frozen=True)
class BadRow:
    where: str
    reason: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Raw:
    """One input, as a Parquet file."""

    name: str
    path: Path
    columns: dict[str, str]
    """With their DuckDB types, in the order of the file's own."""
    form: Literal["typed", "text", "json"] = "typed"
    """In `text` every cell is text. In `json` only times are."""
    delimiter: str = ","
    title_lines: int = 0
    """How many lines above the header were judged to be no part of the table."""
    partitioned: bool = False
    numbered: bool = False
    """Its last column is ROW, because some lines gave no row, or several."""
    lines: Callable[[], Iterable[int]] | None = None
    """The line on which each row starts. It reads the file again, so only errors use it."""
    rejected: Sequence[BadRow] = ()

    def locate(self, rows: Collection[int]) -> dict[int, str]:
        found = {row: f"{self.name}, row {row + 1}" for row in rows}
        if self.lines and rows:
            numbered = itertools.islice(enumerate(self.lines()), max(rows) + 1)
            found |= {row: f"{self.name}, line {line}" for row, line in numbered if row in found}
        return found


@dataclass(frozen=True)
class Batch:
    """Inputs with the same columns. They are read together, so they settle each other's doubts."""

    first: int
    inputs: list[Raw] = field(default_factory=list)

    @property
    def like(self) -> Raw:
        return self.inputs[0]

    @property
    def source(self) -> str:
        """What follows FROM: ROW, then the columns."""
        like = self.like
        files = parquet(*(raw.path for raw in self.inputs), partitioned=like.partitioned)
        place = ROW if like.numbered else "file_row_number"
        names = [quote_name(name) for name in like.columns]
        # Rows of empty cells are how spreadsheets write empty lines.
        filled = f"where coalesce({', '.join(names)}) is not null" if like.form == "text" else ""
        return (
            f"(select ((file_index::bigint + {self.first}) << {INPUT_SHIFT}) + {place} as {ROW}, "
            f"{', '.join(names)} from {files} as input({', '.join(names)}) {filled})"
        )

    def locate(self, rows: Iterable[int]) -> dict[int, str]:
        places = defaultdict(set)
        for row in rows:
            places[row >> INPUT_SHIFT].add(row & (2**INPUT_SHIFT - 1))
        return {
            (number << INPUT_SHIFT) + place: where
            for number, some in places.items()
            for place, where in self.inputs[number - self.first].locate(some).items()
        }

    def where(self, row: int) -> str:
        return self.locate([row])[row]


def batches(inputs: Iterable[Raw]) -> Iterator[Batch]:
    groups = defaultdict(list)
    for raw in inputs:
        if raw.columns:
            layout = tuple(raw.columns.items()), raw.form, raw.delimiter, raw.partitioned
            groups[layout, raw.numbered].append(raw)
    first = 0
    for group in groups.values():
        yield Batch(first, group)
        first += len(group)


def folded(name: str) -> str:
    """What is left of a column's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def find_column(name: str, columns: Collection[str]) -> str | None:
    if name in columns:
        return name
    for loose in (str.casefold, folded):
        if found := [column for column in columns if loose(column) == loose(name)]:
            return found[0]
    return None


def column_names(names: Sequence[str], where: str) -> list[str]:
    """Names that SQL can tell apart: a repeated or reserved one gets a suffix."""
    if len(names) > MAX_COLUMNS:
        raise InvalidError(
            f"{where} has more columns than the limit of {MAX_COLUMNS:,}. "
            "Put the rare ones in a JSON column named properties."
        )
    taken, result = set(_RESERVED), []
    for position, given in enumerate(names, 1):
        name = base = given.replace("\0", "") or f"column{position}"
        suffixes = itertools.count(2)
        while name.lower() in taken:
            name = f"{base}_{next(suffixes)}"
        taken.add(name.lower())
        result.append(name)
    return result
