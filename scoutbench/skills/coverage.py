"""Which events and tables a scout reads, as far as its own words tell."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scoutbench.domain.config import short_name
from scoutbench.errors import ScoutbenchError
from scoutbench.skills.folder import read_skill
from scoutbench.skills.skill import Skill

READS = "reads:"
"""With a scout's short name, the memory key that lists, a line each, what it chose at run time."""

_QUOTED = re.compile(r"""(?='([^'\n]+)'|"([^"\n]+)")""")
_FROM = re.compile(r"\b(?:from|join)\s+([\w.]+)(?![\w.]|\s+import\b)", re.IGNORECASE)


def names_read(skill: Skill, parameters: Mapping[str, Any], remembered: str = "") -> set[str]:
    """Every word that may name an event or a table: parameters, quoted text, and what follows
    `from`. A scout without a notebook has only its body to go by."""
    values = {name: p.default for name, p in skill.parameters.items()} | dict(parameters)
    cells = skill.notebook["cells"] if skill.notebook else []
    code = [
        cell["source"]
        for cell in cells
        if cell["cell_type"] == "code" and "parameters" not in cell["metadata"].get("tags", ())
    ]
    names = {*_texts(values), *remembered.splitlines()}
    for text in [*names, *(code if cells else [skill.body])]:
        names.update(single or double for single, double in _QUOTED.findall(text))
        names.update(_FROM.findall(text))
    return names


def readers(
    folder: Path, scouts: Mapping[str, Mapping[str, Any]], memory: Mapping[str, str]
) -> dict[str, list[str]]:
    """For each name, the scouts that read it, among those given with their parameters."""
    found: dict[str, list[str]] = {}
    for scout, parameters in scouts.items():
        remembered = memory.get(READS + short_name(scout), "")
        try:
            names = names_read(read_skill(folder / scout), parameters, remembered)
        except ScoutbenchError:  # a scout that cannot run covers nothing
            continue
        for name in names:
            found.setdefault(name, []).append(scout)
    return found


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
