"""CSV and its relatives, as people save them."""

import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scoutbench.errors import InvalidError
from scoutbench.tables.loading.exports import SNOWPLOW_COLUMNS
from scoutbench.tables.loading.options import Options
from scoutbench.tables.loading.raw import MAX_ROW_BYTES, BadRow, Raw, column_names
from scoutbench.tables.loading.scratch import Scratch, path_literal
from scoutbench.tables.sql.quoting import literal

_DELIMITERS = ",;\t|"
_HEAD_ROWS = 60
_DATED = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d|\d{10}")
_TRIMMED = (
    "case when starts_with(columns(*), ' ') or ends_with(columns(*), ' ') "
    "then nullif(trim(columns(*)), '') else columns(*) end as '\\0'"
)
_REASONS = {
    "MISSING COLUMNS": "it has fewer cells than the header's {width}",
    "TOO MANY COLUMNS": "it has more cells than the header's {width}",
    "UNQUOTED VALUE": "a quote is not closed, or has text after it",
    "LINE SIZE OVER MAXIMUM": f"it is longer than the limit of {MAX_ROW_BYTES // 2**20} MiB",
}


@dataclass(frozen=True, kw_only=True)
class _Layout:
    delimiter: str
    header: list[str]
    skip: int
    """The lines before the first row of data."""
    title_lines: int = 0
    quote: str = '"'


def read_delimited(scratch: Scratch, path: Path, name: str, options: Options) -> Raw:
    """`path` is UTF-8 with Unix line ends."""
    layout = _layout(path, name, options)
    names = column_names([_tidy(cell) for cell in layout.header], name)
    rejects = scratch.name()
    types = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in names)
    staged = scratch.stage(
        f"select {_TRIMMED} from read_csv({path_literal(path)}, columns = {{{types}}}, "
        f"auto_detect = false, header = false, skip = {layout.skip}, new_line = '\\n', "
        f"delim = {literal(layout.delimiter)}, quote = '{layout.quote}', "
        f"escape = '{layout.quote}', max_line_size = {MAX_ROW_BYTES}, "
        f"buffer_size = {MAX_ROW_BYTES}, hive_partitioning = false, "
        f"rejects_table = '{rejects}', rejects_scan = '{rejects}_scan')"
    )
    refused = scratch.run(
        "select line_byte_position, min(error_type::varchar), any_value(csv_line) "
        f"from {rejects} group by 1 order by 1"
    )
    # DuckDB counts records, and a record may span lines or follow empty ones.
    starts = (at - 1 + len(text) - len(text.lstrip("\n")) for at, _, text in refused)
    lines = list(_lines_at(path, starts))
    rejected = [
        BadRow(
            f"{name}, line {line}",
            _REASONS.get(kind, kind.lower()).format(width=len(names)),
            text.strip("\n"),
        )
        for line, (_, kind, text) in zip(lines, refused, strict=True)
        if text.replace(layout.delimiter, "").strip()
    ]
    return Raw(
        name=name,
        path=staged,
        columns=dict.fromkeys(names, "VARCHAR"),
        form="text",
        delimiter=layout.delimiter,
        title_lines=layout.title_lines,
        lines=partial(_row_lines, path, layout, set(lines)),
        rejected=rejected,
    )


def _tidy(header: str) -> str:
    """`Due Date` is `due_date`. Case stays only where it joins words, as in `userId`."""
    words = unicodedata.normalize("NFKC", header).split()
    joined = len(words) == 1 and re.search(r"[a-z][A-Z]|^\$", words[0])
    return words[0] if joined else "_".join(words).lower()


def _records(path: Path, delimiter: str, skip: int) -> Iterator[tuple[int, int, list[str]]]:
    """Each record's first line, last line and cells."""
    csv.field_size_limit(MAX_ROW_BYTES)
    with path.open(encoding="utf-8", newline="\n") as file:
        lines = itertools.islice(file, skip, None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        last = skip
        for cells in reader:
            first, last = last + 1, skip + reader.line_num
            yield first, last, cells


def _layout(path: Path, name: str, options: Options) -> _Layout:
    with path.open(encoding="utf-8") as file:
        opening = file.readline(MAX_ROW_BYTES)
    if opening.count("\t") == len(SNOWPLOW_COLUMNS) - 1 and "collector_tstamp" not in opening:
        return _Layout(delimiter="\t", header=SNOWPLOW_COLUMNS, skip=0, quote="")
    declared = re.fullmatch(r'"?sep=(.)"?\n', opening, re.IGNORECASE)  # Excel's hint
    skip = options.skip or int(bool(declared))
    given = (options.delimiter or (declared[1] if declared else "")).replace("\\t", "\t")
    if len(given) > 1:
        raise InvalidError(f"The delimiter must be one character, not {given!r}.")
    try:
        found = [_with_delimiter(path, mark, skip, options) for mark in given or _DELIMITERS]
    except csv.Error:
        raise InvalidError(
            f"{name} has a cell over {MAX_ROW_BYTES // 2**20} MiB. Look for a quote left open."
        ) from None
    layout = max(found, key=lambda scored: scored[0])[1]
    if options.skip is None and _DATED.match(layout.header[0].strip()):
        raise InvalidError(
            f"{name}, line {layout.skip}: this looks like data, not a header. Add a line of "
            "column names, or say how many lines are above the header with --skip."
        )
    return layout


def _with_delimiter(
    path: Path, delimiter: str, skip: int, options: Options
) -> tuple[tuple[float, int], _Layout]:
    """The layout that this delimiter gives, and how much it looks like a table."""
    filled = (r for r in _records(path, delimiter, skip) if any(cell.strip() for cell in r[2]))
    head = list(itertools.islice(filled, _HEAD_ROWS))
    if not head:
        return (0, 0), _Layout(delimiter=delimiter, header=[""], skip=skip)
    start = 0 if options.skip is not None else _header_index([cells for *_, cells in head])
    first, last, header = head[start]
    agreeing = sum(len(cells) == len(header) for *_, cells in head[start:])
    score = agreeing if len(header) > 1 else 0.5
    title = first - 1 if start else 0
    layout = _Layout(delimiter=delimiter, header=header, skip=last, title_lines=title)
    return (score, len(header)), layout


def _header_index(rows: list[list[str]]) -> int:
    """Titles are narrower than the table, or are padded with empty cells."""
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (widths[width], width))
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    fullest = max(n for n, row in zip(counts, rows, strict=True) if len(row) == usual)
    for index, row in enumerate(rows):
        if len(row) == usual and 2 * counts[index] > fullest and not row[0].startswith("# "):
            if not any(cell.strip()[:1].isdigit() for cell in row):
                return index
            # These may be data, under a header of another width.
            return next((i for i in range(index) if counts[i] > max(1, fullest / 2)), index)
    return 0


def _lines_at(path: Path, offsets: Iterable[int]) -> Iterator[int]:
    with path.open("rb") as file:
        line, end = 1, len(file.readline())
        for offset in offsets:
            while end <= offset and (text := file.readline()):
                line, end = line + 1, end + len(text)
            yield line


def _row_lines(path: Path, layout: _Layout, rejected: Collection[int]) -> Iterator[int]:
    for line, _, cells in _records(path, layout.delimiter, layout.skip):
        if (cells or len(layout.header) == 1) and line not in rejected:
            yield line
