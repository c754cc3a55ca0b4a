"""Which files in a folder hold data. An idle tick reads this, so it imports nothing heavy."""

import re
from contextlib import suppress
from pathlib import Path

_DATA_FILE = re.compile(
    r"\.(parquet|csv|tsv|json|jsonl|ndjson|log|xlsx|xlsm|xls|ods|zip)([.-]\d+)?"
    r"(\.(gz|zst|br|lz4|bz2|xz|sz))?$",
    re.IGNORECASE,
)


def is_data_file(relative: Path) -> bool:
    """Whether a file in a folder is loaded. Hidden and temporary ones and markers are not."""
    hidden = any(part.startswith((".", "_", "~$")) for part in relative.parts)
    return not hidden and bool(_DATA_FILE.search(relative.name))


def data_files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if is_data_file(path.relative_to(folder)))
    return sorted(path for path in found if path.is_file())


def stamps(folder: Path) -> dict[str, str]:
    """For each data file, by its path within the folder, text that changes when the file does."""
    found = {}
    for path in data_files(folder):
        with suppress(FileNotFoundError):
            status = path.stat()
            found[path.relative_to(folder).as_posix()] = f"{status.st_size} {status.st_mtime_ns}"
    return found
