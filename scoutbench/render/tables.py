"""Rows (dicts or records) as HTML, Markdown or CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup

from scoutbench.domain.config import short_name
from scoutbench.domain.records import plain, to_json
from scoutbench.render import html
from scoutbench.render.markdown import escape, pipe_table
from scoutbench.render.values import UTC_ZONE, clipped, is_number, value_text, words

SHOWN_ROWS = 50
MAX_CELL = 300
_BRIEF = 24
_BADGES = ("status", "priority", "verdict")
_IDENTIFIER = re.compile(r"(^|[_$ .])(id|code|port|version|year|zip)$", re.IGNORECASE)
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def table_html(
    rows: Sequence[Any],
    columns: Sequence[str] | None = None,
    *,
    zone: ZoneInfo = UTC_ZONE,
    limit: int | None = SHOWN_ROWS,
    empty: str = "No rows.",
) -> Markup:
    """Data under its own column names. A cell that is already a part is shown as it is."""
    names = _columns(rows, columns)
    values = [[_cell(row, name) for name in names] for row in rows[:limit]]
    return _table(names, values, len(rows), zone) if rows else html.empty(empty)


def records_html(
    records: Sequence[Any],
    columns: Sequence[str] | None = None,
    *,
    zone: ZoneInfo = UTC_ZONE,
    limit: int | None = SHOWN_ROWS,
    empty: str = "Nothing here.",
) -> Markup:
    """As `table_html` for our own records: worded headings, badges and short scout names."""
    names = _columns(records, columns)
    values = [[_dressed(name, _field(row, name)) for name in names] for row in records[:limit]]
    headings = [words(name) for name in names]
    return _table(headings, values, len(records), zone) if records else html.empty(empty)


def record_html(record: Any, *, zone: ZoneInfo = UTC_ZONE) -> Markup:
    """One record or dict, a field to a line."""
    return html.facts({name: _dressed(name, v) for name, v in _fields(record).items()}, zone)


def table_markdown(
    rows: Sequence[Any], columns: Sequence[str] | None = None, *, zone: ZoneInfo = UTC_ZONE
) -> str:
    if not (names := _columns(rows, columns)):
        return "No rows."
    cells = [[escape(_text(_cell(row, name), zone)) for name in names] for row in rows]
    return pipe_table([escape(name) for name in names], cells)


def csv_text(rows: Sequence[Any], columns: Sequence[str] | None = None) -> str:
    """Values in full. Text that a spreadsheet would run as a formula gets a leading quote."""
    names = _columns(rows, columns)
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(map(_csv_cell, names))
    writer.writerows([_csv_cell(_field(row, name)) for name in names] for row in rows)
    return output.getvalue()


def _csv_cell(value: Any) -> Any:
    if value is None or is_number(value):
        return value
    value = plain(value)
    if not isinstance(value, str):
        return to_json(value)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def _table(headings: Sequence[str], values: list[list[Any]], total: int, zone: ZoneInfo) -> Markup:
    cells = [[v if isinstance(v, Markup) else _text(v, zone) for v in row] for row in values]
    kinds = [
        _kind([row[i] for row in values], [row[i] for row in cells]) for i in range(len(headings))
    ]
    notes = [f"The first {len(values):,} of {total:,} rows."] if total > len(values) else []
    if any(isinstance(value, datetime) and value.tzinfo for row in values for value in row):
        notes.append(f"Times are in {zone.key}.")
    columns = list(zip(headings, kinds, strict=True))
    return html.render("table.html", columns=columns, rows=cells, footnote=" ".join(notes))


def _kind(values: list[Any], cells: list[str]) -> str:
    """How a column is laid out: numbers align right, and only long text wraps."""
    if any(map(is_number, values)) and all(v is None or is_number(v) for v in values):
        return "number"
    texts = (cell.striptags() if isinstance(cell, Markup) else cell for cell in cells)
    return "wide" if any(len(text) > _BRIEF for text in texts) else "brief"


def _cell(row: Any, name: str) -> Any:
    """A number that names something is text: it gets no separators and no rounding."""
    value = _field(row, name)
    return str(value) if is_number(value) and _IDENTIFIER.search(name) else value


def _text(value: Any, zone: ZoneInfo) -> str:
    return clipped(value_text(value, zone), MAX_CELL)


def _dressed(name: str, value: Any) -> Any:
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    if name in _BADGES:
        return html.badge(value)
    return short_name(value) if name in ("scout", "actor", "name") else value


def _columns(rows: Sequence[Any], given: Sequence[str] | None) -> Sequence[str]:
    if given is not None:
        return given
    headline: Sequence[str] = getattr(rows[0], "HEADLINE", ()) if rows else ()
    return headline or list(dict.fromkeys(name for row in rows for name in _fields(row)))


def _fields(row: Any) -> Mapping[str, Any]:
    return row if isinstance(row, Mapping) else vars(row)


def _field(row: Any, name: str) -> Any:
    return row.get(name) if isinstance(row, Mapping) else getattr(row, name)
