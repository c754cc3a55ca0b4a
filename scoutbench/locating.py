"""Finding a workspace, with nothing loaded that a very quick command could not afford."""

import os
from pathlib import Path

FILE_NAME = "scoutbench.toml"
NOW_VARIABLE = "SCOUTBENCH_NOW"
"""Carries `--now` from `scoutbench lab` to the kernels that it starts."""


def find_root(path: str | Path | None = None) -> Path | None:
    """The workspace at `path`, else the nearest one at or above the current folder."""
    start = Path(path or ".").expanduser().resolve()
    folders = (start,) if path else (start, *start.parents)
    # Unlike pathlib's, this test passes over a folder that may not be read.
    return next((root for root in folders if os.path.isfile(root / FILE_NAME)), None)  # noqa: PTH113
