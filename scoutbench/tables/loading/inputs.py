"""Files, folders, globs, archives and frames, each opened by what it holds."""

import bz2
import glob
import io
import json
import lzma
import os
import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import duckdb
import pyarrow as pa

from scoutbench.domain.records import to_json
from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.tables.folders import data_files, is_data_file
from scoutbench.tables.loading.delimited import read_delimited
from scoutbench.tables.loading.documents import WEB_LOG, read_json, read_web_log
from scoutbench.tables.loading.options import Options
from scoutbench.tables.loading.raw import MAX_ROW_BYTES, Raw, column_names
from scoutbench.tables.loading.scratch import Scratch, parquet
from scoutbench.tables.loading.spreadsheet import sheet_to_csv

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_CODECS = {".gz": "gzip", ".zst": "zstd", ".br": "brotli", ".lz4": "lz4"}
_STREAMS: dict[str, Any] = {".bz2": bz2.open, ".xz": lzma.open}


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
        yield from _open_archive(scratch, path, name, options)
    elif _is_parquet(path):  # PostHog names a Parquet file after the codec inside it
        yield _open_parquet(scratch, path, name)
    elif ".parquet" in path.suffixes:
        whole = scratch.path(".parquet")
        _copy(path, name, whole, None)
        yield _open_parquet(scratch, whole, name)
    else:
        text = scratch.path(".txt")
        _copy(path, name, text, options.encoding)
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


def _open_archive(scratch: Scratch, path: Path, name: str, options: Options) -> Iterator[Raw]:
    folder = scratch.path()
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.namelist() if is_data_file(Path(m))]
            members = sorted(m for m in members if not m.lower().endswith(".zip"))
            files = [Path(archive.extract(member, folder)) for member in members]
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise InvalidError(f"{name} cannot be read as a zip archive: {error}.") from None
    if not files:
        raise NotFoundError(f"{name}: has no Parquet, CSV, TSV, JSON, log or xlsx file.")
    for member, file in zip(members, files, strict=True):
        yield from _open_file(scratch, file, f"{name}/{member}", options)


def _copy(path: Path, name: str, target: Path, encoding: str | None) -> None:
    """Decompress; with an encoding, also write UTF-8 with Unix line ends."""
    suffix = path.suffix.lower()
    stream: IO[bytes] = _STREAMS.get(suffix, open)(path, "rb")
    try:
        with stream, target.open("wb") as out:
            if suffix in _CODECS:
                stream = pa.CompressedInputStream(stream, _CODECS[suffix])
            if encoding is None:
                return shutil.copyfileobj(stream, out)
            text = io.TextIOWrapper(stream, encoding=encoding)
            while chunk := text.read(2**20):
                if "\0" in chunk:
                    raise UnicodeError
                out.write(chunk.encode())
    except UnicodeError:
        raise InvalidError(
            f"{name} is not {encoding and encoding.removesuffix('-sig').upper()} text. Name its "
            "encoding with --encoding, such as cp1252 (Excel's CSV) or utf-16 (its Unicode text)."
        ) from None
    except LookupError:
        raise InvalidError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252.") from None
    except (OSError, EOFError, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise InvalidError(f"{name} is damaged or cut short: {error}") from None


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
        yield read_json(scratch, path, name, by_line=by_line)
    elif WEB_LOG.match(first[:10_000]):
        yield read_web_log(scratch, path, name)
    elif re.search(r"\.json\b", Path(name).name, re.IGNORECASE):
        raise InvalidError(f"{name} does not start with a JSON object or a list of objects.")
    else:
        yield read_delimited(scratch, path, name, options)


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
