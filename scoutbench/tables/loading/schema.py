"""A table's columns after a load: new ones are added, and types only ever widen."""

from collections.abc import Iterable, Mapping, Sequence

import duckdb

from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.scratch import Scratch


def settled_types(table: StoredTable, files: Sequence[StoredFile]) -> dict[str, str]:
    """The types of the columns that have had a value. The others may still become anything."""
    present = {name for file in files for name in file.columns}
    return {name: kind for name, kind in table.columns.items() if name in present}


def widened(scratch: Scratch, *listings: Mapping[str, str | None]) -> dict[str, str | None]:
    kinds: dict[str, str | None] = {}
    for listing in listings:
        for name, kind in listing.items():
            before = kinds.get(name)
            kinds[name] = _common(scratch, before, kind) if before and kind else before or kind
    return kinds


def type_changes(before: Mapping[str, str], after: Mapping[str, str | None]) -> Iterable[str]:
    return (
        f"{name} was {kind} and is now {after[name]}, to hold the new values."
        for name, kind in before.items()
        if after.get(name, kind) != kind
    )


def _common(scratch: Scratch, first: str, second: str) -> str:
    if first == second:
        return first
    if "JSON" in (first, second):  # a cast to it would fail on other text
        return "VARCHAR"
    try:
        both = f"select null::{first} as value union all select null::{second}"
        return scratch.columns(both)["value"]
    except duckdb.Error:
        return "VARCHAR"
