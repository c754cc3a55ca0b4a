"""Files, folders, globs, archives and frames, each opened by what it holds."""

import glob
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from scoutbench.domain.records import to_json
from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.tables.folders import data_files
from scoutbench.tables.loading.delimited import read_delimited
from scoutbench.tables.loading.documents import WEB_LOG, read_json, read_web_log
from scoutbench.tables.loading.options import Options
from scoutbench.tables.loading.raw import MAX_ROW_BYTES, Raw, column_names
from scoutbench.tables.loading.scratch import Scratch, parquet
from scoutbench.tables.loading.spreadsheet import sheet_to_csv
from scoutbench.tables.loading.unpacking import extract, unpack

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def expand(source: Any) -> list[Any]:
    """The files that a path, folder or glob stands for; a frame stands for itself."""
    if not isinstance(source, str | os.PathLike):
        return [source]
    path = Path(source).expanduser()
    if path.is_dir():
        found = data_files(path)
    elif path.exists():
        found = [path]
    else:
        matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        nested = (data_files(match) if match.is_dir() else [match] for match in matches)
        found = list(dict.fromkeys(file for files in nested for file in files))
    if not found:
        what = "has no Parquet, CSV, TSV, JSON, log or xlsx file" if path.is_dir() else "not found"
        raise NotFoundError(f"{source}: {what}.")
    return found


def open_input(scratch: Scratch, source: Any, options: Options) -> Iterator[Raw]:
    if isinstance(source, Path):
        yield from _open_file(scratch, source, str(source), options)
    else:
        yield _open_frame(scratch, source)


def _open_file(scratch: Scratch, path: Path, name: str, options: Options) -> Iterator[Raw]:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        text = scratch.path(".csv")
        sheet_to_csv(path, name, options.sheet, text)
        yield read_delimited(scratch, text, name, replace(options, delimiter=","))
    elif suffix == ".zip":
        for member, file in extract(path, name, scratch.path()).items():
            yield from _open_file(scratch, file, f"{name}/{member}", options)
    elif _is_parquet(path):  # PostHog names a Parquet file after the codec inside it
        yield _open_parquet(scratch, path, name)
    elif ".parquet" in path.suffixes:
        whole = scratch.path(".parquet")
        unpack(path, name, whole, None)
        yield _open_parquet(scratch, whole, name)
    else:
        text = scratch.path(".txt")
        unpack(path, name, text, options.encoding)
        yield from _open_text(scratch, text, name, options)


def _is_parquet(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _open_parquet(scratch: Scratch, path: Path, name: str) -> Raw:
    partitioned = "=" in path.parent.name
    try:
        columns = scratch.columns(f"from {parquet(path, partitioned=partitioned)}")
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        raise InvalidError(f"{name} is not a complete Parquet file: {reason}") from None
    names = column_names([column.strip() for column in columns], name)
    types = dict(zip(names, columns.values(), strict=True))
    return Raw(name=name, path=path, columns=types, partitioned=partitioned)


def _open_text(scratch: Scratch, path: Path, name: str, options: Options) -> Iterator[Raw]:
    with path.open(encoding="utf-8") as file:
        lines = (line.strip() for line in iter(lambda: file.readline(MAX_ROW_BYTES), ""))
        filled = filter(None, lines)
        first, second = next(filled, ""), next(filled, "")
    if not first:
        return
    by_line = bool(re.search(r"\.(jsonl|ndjson)\b", Path(name).name, re.IGNORECASE))
    if by_line or re.match(r'\{\s*("|\}|$)|\[\s*(\{|\]|$)', first):
        by_line = (by_line and first not in "{[") or (_is_json(first) and bool(second))
        if by_line:
            _check_lines(path, name)
        yield read_json(scratch, path, name, by_line=by_line)
    elif WEB_LOG.match(first[:10_000]):
        _check_lines(path, name)
        yield read_web_log(scratch, path, name)
    elif re.search(r"\.json\b", Path(name).name, re.IGNORECASE):
        raise InvalidError(f"{name} does not start with a JSON object or a list of objects.")
    else:
        _check_lines(path, name)
        yield read_delimited(scratch, path, name, options)


def _check_lines(path: Path, name: str) -> None:
    """Refuse a line that is too long to hold, before anything tries to."""
    with path.open("rb") as file:
        passed = 0
        while len(block := file.read(MAX_ROW_BYTES + 1)) > MAX_ROW_BYTES:
            if (end := block.rfind(b"\n")) < 0:
                raise InvalidError(
                    f"{name}, line {passed + 1}: it is longer than the limit of "
                    f"{MAX_ROW_BYTES // 2**20} MiB. Remove it, or split it."
                )
            passed += block.count(b"\n")
            file.seek(end + 1 - len(block), os.SEEK_CUR)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _open_frame(scratch: Scratch, frame: Any) -> Raw:
    if hasattr(frame, "collect"):  # a lazy frame
        frame = frame.collect()
    if hasattr(frame, "iloc"):
        frame = _from_pandas(frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InvalidError(
            f"A {type(frame).__name__} cannot be loaded. Give a path, or a pandas, polars or "
            "Arrow frame."
        )
    rows = pa.RecordBatchReader.from_stream(frame)
    if not rows.schema.names:
        return Raw(name="the frame", path=scratch.path(), columns={})
    scratch.connection.register(name := scratch.name(), rows)
    return _open_parquet(scratch, scratch.stage(f"from {name}"), "the frame")


def _from_pandas(frame: Any) -> pa.Table:
    named = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    arrays = []
    for _, column in frame.items():
        present = column.dropna()
        if len(present) and isinstance(present.iloc[0], dict):  # a struct would blend their keys
            column = column.map(to_json, na_action="ignore")
        try:
            arrays.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # values of several types
            arrays.append(pa.array(column.map(str, na_action="ignore"), from_pandas=True))
    return pa.table(arrays, names=column_names(list(map(str, frame.columns)), "The frame"))
