"""Giving a clock to a table that was loaded without one."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from scoutbench.errors import InvalidError, suggest
from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.options import Options
from scoutbench.tables.loading.raw import find_column
from scoutbench.tables.loading.stored import rewrite, stored_rows
from scoutbench.tables.loading.times import as_time, is_no_time
from scoutbench.tables.loading.values import TIMESTAMPTZ
from scoutbench.tables.loading.writer import Writer
from scoutbench.tables.sql.quoting import quote_name


def clock_note(table: StoredTable) -> str:
    """What to tell the user about the clock of a new table, for which they named none."""
    if table.time:
        return f"Its clock is the column {table.time}."
    timed = [name for name, kind in table.columns.items() if kind.startswith(("TIMESTAMP", "DATE"))]
    choices = " or ".join(f"`--time {shlex.quote(name)}`" for name in timed[:5] or ["COLUMN"])
    return (
        "It has no clock, so scouts cannot watch it over time. To give it one, repeat this load "
        f"with {choices}."
    )


def with_clock(
    writer: Writer, table: StoredTable, files: Sequence[StoredFile], options: Options
) -> tuple[StoredTable, list[StoredFile]]:
    """The table with `options.time` as its clock, and its rows in new, uncommitted files."""
    given = options.time or ""
    if not (name := find_column(given, table.columns)):
        raise InvalidError(
            f"{table.name} has no column {given!r} for --time.{suggest(given, table.columns)}"
        )
    column, order = quote_name(name), options.dates or table.mapping.get("dates")
    time, day_first = (as_time(column, table.columns[name], one) for one in (order, order or "dmy"))
    if files:
        [(count, unclear)] = writer.scratch.run(
            f"select count_if({is_no_time(f'coalesce({time}, {day_first})')}), "
            f"count_if({time} is distinct from {day_first}) "
            f"from ({stored_rows(writer, table, files)})"
        )
        if unclear:
            raise InvalidError(
                f"The stored dates in {name} could have the day or the month first. Say which with "
                "--dates dmy or --dates mdy."
            )
        if count:
            raise InvalidError(
                f"{name} cannot be the clock of {table.name}: it holds no time in {count:,} of "
                f"the stored rows. Name another column, or `scoutbench drop {table.name}` and "
                "load again with --set-aside."
            )
    written = rewrite(
        writer, replace(table, time=name), files, items=f"* replace ({time} as {column})"
    )
    return replace(table, time=name, columns=table.columns | {name: TIMESTAMPTZ}), written
