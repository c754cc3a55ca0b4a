"""Writing a file so that a crash or a full disk leaves the old content or the new, never half."""

import errno
import os
from pathlib import Path

from scoutbench.domain.records import new_id


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{new_id()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def lack_of_room(error: Exception, folder: Path) -> str | None:
    """What to tell the user, if the error means a full disk. DuckDB says so only in words."""
    if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
        return f"There is no room left in {folder}. Free some space and try again."
    return None
