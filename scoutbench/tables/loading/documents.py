"""JSON, JSON Lines and web server logs: text in which each record names its own fields."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb

from scoutbench.errors import InvalidError
from scoutbench.tables.loading.exports import USUAL
from scoutbench.tables.loading.properties import survey
from scoutbench.tables.loading.raw import MAX_ROW_BYTES, ROW, BadRow, Raw, column_names
from scoutbench.tables.loading.scratch import Scratch, parquet, path_literal
from scoutbench.tables.sql.parts import pointer
from scoutbench.tables.sql.quoting import literal, quote_name

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
WEB_LOG = re.compile(
    rf"^(\S+) \S+ (.+?) \[(\d\d/\w{{3}}/\d{{4}}:[^\]]+)\] {_QUOTED} (\d{{3}}) (\d+|-)"
    rf"(?: {_QUOTED} {_QUOTED})?\s*(.*)"
)
_WEB_FIELDS = ["ip", "remote_user", "time", "request", "status", "bytes", "referrer", "user_agent"]

_ENVELOPES = ("batch", "events", "data", "results", "rows", "records", "items")


def read_json(scratch: Scratch, path: Path, name: str, *, by_line: bool) -> Raw:
    how = "'newline_delimited', ignore_errors = true" if by_line else "'auto'"
    size = MAX_ROW_BYTES if by_line else min(path.stat().st_size + 1024, 8 * MAX_ROW_BYTES)
    try:
        documents = scratch.stage(
            f"select json::varchar as text from read_json_objects({path_literal(path)}, "
            f"maximum_object_size = {size}, hive_partitioning = false, format = {how})"
        )
    except duckdb.InvalidInputException as error:
        raise InvalidError(f"{name}{_json_fault(path, error)}") from None
    lines = partial(_filled_lines, path) if by_line else None
    source = f"(select file_row_number as {ROW}, text from {parquet(documents)})"
    found = survey(scratch, source, "text")
    # Capture payloads wrap events in `batch`; an API's answer wraps them in a key of its choice.
    answer = found.rows == 1 and set(USUAL.columns("time")).isdisjoint(found.keys)
    keys = _ENVELOPES if answer else _ENVELOPES[:1]
    lists = [key for key in keys if found.types.get(key) == "JSON"]
    if found.faulty or lists:
        cases = "".join(
            f"when json_type(text, '$.{key}[0]') = 'OBJECT' then text -> '$.{key}[*]' "
            for key in lists
        )
        unwrapped = scratch.stage(
            f"select {ROW}, unnest(case when json_type(text) = 'ARRAY' then text -> '$[*]' "
            f"{cases} else [text::json] end)::varchar as text from {source}"
        )
        source = parquet(unwrapped)
        found = survey(scratch, source, "text")
    fine = "json_type(text) is not distinct from 'OBJECT'" if found.faulty else "true"
    faults = dict(scratch.run(f"select {ROW}, text from {source} where not ({fine})"))
    names = column_names(found.keys, name)
    kinds = [found.types.get(key, "VARCHAR") for key in found.keys]
    cells = "".join(
        f"{_cell(index, kind)} as {quote_name(column)}, "
        for index, (column, kind) in enumerate(zip(names, kinds, strict=True), 1)
    )
    paths = ", ".join(pointer((key,)) for key in found.keys)
    staged = scratch.stage(
        f"select {cells} {ROW} from (select {ROW}, "
        f"json_extract_string(text, [{paths}]::varchar[]) as cells from {source} where {fine})"
    )
    raw = partial(Raw, name=name, path=staged, form="json", numbered=True, lines=lines)
    places = raw(columns={}).locate(faults)
    texts = _lines_of_rows(path, faults) if by_line else faults
    return raw(
        columns=dict(zip(names, kinds, strict=True)),
        rejected=[BadRow(places[row], "it is not a JSON object", texts[row]) for row in faults],
    )


def read_web_log(scratch: Scratch, path: Path, name: str) -> Raw:
    """The common and combined formats of Apache and nginx."""
    lines = scratch.stage(
        f"from read_csv({path_literal(path)}, columns = {{text: 'VARCHAR'}}, auto_detect = false, "
        "header = false, delim = chr(1), quote = '', escape = '', hive_partitioning = false)"
    )
    fields = literal([*_WEB_FIELDS, "extra"])
    matched = (
        f"(select text, regexp_extract(text, {literal(WEB_LOG.pattern)}, {fields}) as m, "
        f"file_row_number as {ROW} from {parquet(lines)} where trim(text) <> '')"
    )
    request = "regexp_extract(m.request, '^([A-Z]+) ([^ ?]*)\\??(\\S*) ?(\\S*)$', {})"
    cells = {field: f"m.{field}" for field in (*_WEB_FIELDS, "extra")} | {
        part: request.format(group)
        for group, part in enumerate(("method", "path", "query", "protocol"), 1)
    }
    columns = dict.fromkeys(cells, "VARCHAR") | {"status": "BIGINT", "bytes": "BIGINT"}
    items = "".join(
        f"nullif(nullif({cell}, '-'), '')::{columns[column]} as {quote_name(column)}, "
        for column, cell in cells.items()
    )
    faults = scratch.run(f"select {ROW} + 1, text from {matched} where m.ip = ''")
    return Raw(
        name=name,
        path=scratch.stage(f"select {items} {ROW} from {matched} where m.ip <> ''"),
        columns=columns,
        numbered=True,
        lines=lambda: range(1, 2**62),
        rejected=[
            BadRow(f"{name}, line {line}", "it is not in the combined log format", text)
            for line, text in faults
        ],
    )


def _cell(index: int, kind: str) -> str:
    return f"cells[{index}]" if kind == "VARCHAR" else f"cells[{index}]::{kind}"


def _filled_lines(path: Path) -> Iterator[int]:
    with path.open("rb") as file:
        yield from (number for number, line in enumerate(file, 1) if line.strip())


def _lines_of_rows(path: Path, rows: dict[int, str]) -> dict[int, str]:
    if not rows:
        return {}
    with path.open("rb") as file:
        filled = enumerate(line for line in file if line.strip())
        return {row: line.decode().rstrip("\n") for row, line in filled if row in rows}


def _json_fault(path: Path, error: Exception) -> str:
    """DuckDB gives a byte within a record; people need the line."""
    if path.stat().st_size <= 8 * MAX_ROW_BYTES:
        try:
            json.loads(path.read_bytes())
        except json.JSONDecodeError as fault:
            return f", line {fault.lineno}: this is not valid JSON ({fault.msg})."
        except RecursionError:
            return " is nested too deeply."
    reason = str(error).partition("\n")[0].replace(str(path), "")
    return f" cannot be read as JSON: {reason} Write it as JSON Lines, which has no size limit."
