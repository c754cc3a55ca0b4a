"""A skill's files as a client sends and reads them: by content, never by a path on disk."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError
from scoutbench.skills import MANIFEST, NOTEBOOK, Skill
from scoutbench.skills.notebook import dump_notebook, new_notebook


@dataclass(frozen=True, kw_only=True)
class Cell:
    """A notebook cell. The one tagged `parameters` assigns the scout's parameters."""

    source: str
    type: Literal["code", "markdown"] = "code"
    tags: list[str] = field(default_factory=list)


def notebook_of(cells: Sequence[Cell]) -> str:
    return dump_notebook(new_notebook((cell.type, cell.source, cell.tags) for cell in cells))


def edited(
    skill: Skill,
    description: str | None,
    body: str | None,
    cells: Sequence[Cell] | None,
    files: Mapping[str, str | None] | None,
) -> Skill:
    for path in files or ():
        if path.casefold() in (MANIFEST.casefold(), NOTEBOOK):
            raise InvalidError(f"Write {path} with description, body and cells, not with files.")
        if not re.fullmatch(r"\w[\w.-]{0,99}(/\w[\w.-]{0,99}){0,4}", path):
            raise InvalidError(f"{path!r} is not a path inside the skill, such as references/a.md.")
    skill = skill.with_files(files or {})
    if cells is not None:
        skill = skill.with_files({NOTEBOOK: notebook_of(cells)})
    if description is not None:
        skill = skill.with_frontmatter({"description": description})
    return skill if body is None else skill.with_body(body)


def described(skill: Skill) -> Json:
    cells = skill.notebook and [
        Cell(source=cell["source"], type=cell["cell_type"], tags=cell["metadata"].get("tags", []))
        for cell in skill.notebook["cells"]
    ]
    return {
        **skill.frontmatter,
        "body": skill.body,
        "parameters": list(skill.parameters.values()),
        "cells": cells,
        "files": [path for path in skill.files if path not in (MANIFEST, NOTEBOOK)],
    }
