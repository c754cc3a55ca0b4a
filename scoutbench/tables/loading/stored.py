"""Reading a table's own files back, and the layout in which rows are written."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from scoutbench.tables.catalog import ARRIVED_COLUMN, LOAD_COLUMN
from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.properties import promoted_column
from scoutbench.tables.loading.scratch import parquet, union
from scoutbench.tables.loading.writer import Writer
from scoutbench.tables.sql.quoting import literal, quote_name

FILE = "__file"


def by_fields(files: Iterable[StoredFile]) -> list[list[StoredFile]]:
    """Files whose rows came from inputs with the same columns."""
    groups = defaultdict(list)
    for file in files:
        groups[tuple(file.fields)].append(file)
    return list(groups.values())


def cast_items(table: StoredTable, present: Mapping[str, str | None]) -> list[str]:
    """Every column of the table in its present type, from rows that have `present`."""
    items = []
    for name, kind in table.columns.items():
        column = quote_name(name)
        value = column if present.get(name) else "null"
        same = present.get(name) == kind
        items.append(column if same else f"cast({value} as {kind}) as {column}")
    return items


def stored_rows(writer: Writer, table: StoredTable, files: Sequence[StoredFile]) -> str:
    """A query for the rows of `files`, with their hidden columns and the path of their file."""
    layouts = defaultdict(list)
    for file in files:
        layouts[tuple(file.columns.items())].append(file)
    queries = []
    for group in layouts.values():
        hidden = [name for name in (LOAD_COLUMN, ARRIVED_COLUMN) if name in group[0].columns]
        path = f"{literal([file.path for file in group])}[file_index::int + 1] as {FILE}"
        items = ", ".join([*cast_items(table, group[0].columns), *hidden, path])
        queries.append(f"select {items} from {parquet(*map(writer.location, group))}")
    return union(queries)


def write_rows(
    writer: Writer,
    table: StoredTable,
    query: str,
    *,
    columns: Iterable[str],
    fields: Sequence[str],
    promoted: Mapping[str, str],
    in_order: bool = False,
) -> list[StoredFile]:
    """Write `columns` of a query in time order, repeating the `promoted` keys in typed columns."""
    names = {key: promoted_column(key, kind) for key, kind in promoted.items()}
    rows = f"select {', '.join(map(quote_name, columns))} from ({query})"
    if table.time and not in_order:
        rows += f" order by {quote_name(table.time)}"
    if promoted:  # after the sort, which then has less to move
        typed = ", ".join(
            f"struct_extract_at(__keys, {index}) as {name}"
            for index, name in enumerate(names.values(), 1)
        )
        keys = f"json_transform(properties, {literal(json.dumps(promoted))}) as __keys"
        rows = f"select * exclude (__keys), {typed} from (select *, {keys} from ({rows}))"
    return writer.write(table, rows, fields=fields, promoted=names)


def rewrite(
    writer: Writer,
    table: StoredTable,
    files: Sequence[StoredFile],
    keep: str = "true",
    *,
    items: str = "*",
) -> list[StoredFile]:
    """New files for those rows of `files` that meet `keep`. Each row keeps its load's number."""
    written = []
    for group in by_fields(files):
        present = {name for file in group for name in file.columns}
        newest = max(group, key=lambda file: file.load)
        kinds = {key: table.properties.get(key, "JSON") for key in newest.promoted}
        written += write_rows(
            writer,
            table,
            f"select {items} from ({stored_rows(writer, table, group)}) where {keep}",
            columns=[c for c in (*table.columns, LOAD_COLUMN, ARRIVED_COLUMN) if c in present],
            fields=newest.fields,
            promoted={key: kind for key, kind in kinds.items() if kind != "JSON"},
        )
    return written
