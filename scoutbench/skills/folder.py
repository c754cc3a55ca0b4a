"""A skill on disk."""

import os
import shutil
from pathlib import Path

from scoutbench.domain.records import new_id
from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.skills.notebook import parse_notebook
from scoutbench.skills.skill import MANIFEST, NOTEBOOK, Skill
from scoutbench.store import write_atomically

MAX_FILES = 500
MAX_BYTES = 20_000_000
MAX_NOTEBOOK_BYTES = 200_000_000
"""A notebook saved after a preview holds outputs, which are dropped on reading."""


def read_skill(folder: Path) -> Skill:
    if not (folder / MANIFEST).is_file():
        raise NotFoundError(f"{folder / MANIFEST} does not exist.")
    paths = _paths(folder)
    sizes = {name: path.stat().st_size for name, path in paths.items()}
    if sizes.pop(NOTEBOOK, 0) > MAX_NOTEBOOK_BYTES or sum(sizes.values()) > MAX_BYTES:
        raise InvalidError(
            f"{folder} holds more than {MAX_BYTES // 10**6} MB. Load data into a table instead."
        )
    return Skill.of(folder.name, {name: path.read_bytes() for name, path in paths.items()})


def read_notebook(path: Path) -> bytes:
    """A notebook that is to become a scout's, checked here so that an error names this file."""
    try:
        content = path.expanduser().read_bytes()
    except OSError as error:
        raise NotFoundError(f"Cannot read the notebook {path}: {error.strerror}.") from None
    parse_notebook(content, str(path))
    return content


def write_skill(folder: Path, skill: Skill, stored: Skill | None = None) -> None:
    """Make `folder` hold exactly `skill`. A new folder appears whole or not at all.

    Files that equal those of `stored` are left alone, so that a notebook keeps its outputs.
    """
    target = folder if folder.exists() else folder.with_name(f".{folder.name}.{new_id()}")
    try:
        for name, content in skill.files.items():
            if stored is None or stored.files.get(name) != content:
                write_atomically(target / name, content)
        for name, path in _paths(target).items():
            if name not in skill.files:
                path.unlink()
        if target != folder:
            target.rename(folder)
    finally:
        if target != folder:
            shutil.rmtree(target, ignore_errors=True)


def _paths(folder: Path) -> dict[str, Path]:
    """The skill's files: nothing hidden or cached, and no link that leads out of the folder."""
    paths: dict[str, Path] = {}
    inside = folder.resolve()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            name = path.relative_to(folder).as_posix()
            own = name in (MANIFEST, NOTEBOOK) or path.resolve().is_relative_to(inside)
            if own and path.is_file():
                paths[name] = path
        if len(paths) > MAX_FILES:
            raise InvalidError(f"{folder} holds more than {MAX_FILES} files.")
    return paths
