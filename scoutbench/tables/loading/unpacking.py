"""Compressed files and archives, unpacked within bounds."""

import bz2
import io
import lzma
import zipfile
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.tables.folders import is_data_file

MAX_GROWTH = 250
FREE_BYTES = 256 * 2**20
"""Up to this size, a file may unpack to any multiple of its own."""

_CODECS = {".gz": "gzip", ".zst": "zstd", ".br": "brotli", ".lz4": "lz4"}
_STREAMS: dict[str, Any] = {".bz2": bz2.open, ".xz": lzma.open}


def extract(path: Path, name: str, folder: Path) -> dict[str, Path]:
    """The data files of a zip archive, by their names in it."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.namelist() if is_data_file(Path(m))]
            members = sorted(m for m in members if not m.lower().endswith(".zip"))
            check_growth(path, name, sum(archive.getinfo(m).file_size for m in members))
            files = {member: Path(archive.extract(member, folder)) for member in members}
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise InvalidError(f"{name} cannot be read as a zip archive: {error}.") from None
    if not files:
        raise NotFoundError(f"{name}: has no Parquet, CSV, TSV, JSON, log or xlsx file.")
    return files


def unpack(path: Path, name: str, target: Path, encoding: str | None) -> None:
    """Decompress; with an encoding, also write UTF-8 with Unix line ends."""
    suffix = path.suffix.lower()
    stream: IO[Any] = _STREAMS.get(suffix, open)(path, "rb")
    try:
        with stream, target.open("wb") as out:
            if suffix in _CODECS:
                stream = pa.CompressedInputStream(stream, _CODECS[suffix])
            if encoding:
                stream = io.TextIOWrapper(stream, encoding=encoding)
            while chunk := stream.read(2**20):
                out.write(chunk.encode() if encoding else chunk)
                if suffix in _CODECS | _STREAMS:
                    check_growth(path, name, out.tell())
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


def check_growth(path: Path, name: str, unpacked: int) -> None:
    if unpacked > max(FREE_BYTES, MAX_GROWTH * path.stat().st_size):
        raise InvalidError(
            f"{name} unpacks to over {MAX_GROWTH} times its size, and could fill the disk. If you "
            "trust it, unpack it yourself and load the result."
        )
