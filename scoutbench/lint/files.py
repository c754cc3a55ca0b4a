"""The rules that need only a scout's files."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from scoutbench.domain.records import Listing, to_json
from scoutbench.errors import NotFoundError, ScoutbenchError
from scoutbench.lint.code import check_code
from scoutbench.lint.flaw import Flaw, error
from scoutbench.lint.prose import check_prose, ignored_rules
from scoutbench.lint.secrets import check_text
from scoutbench.skills import MANIFEST, NOTEBOOK, Skill, read_skill


def lint_skill(skill: Skill, secrets: Collection[str] = ()) -> Listing[Flaw]:
    """The flaws in a skill, saved or not. `secrets` are values that it must not hold."""
    texts = {path: content.decode(errors="replace") for path, content in skill.files.items()}
    texts.pop(NOTEBOOK, None)
    for number, cell in enumerate(skill.notebook["cells"] if skill.notebook else (), 1):
        texts[f"{NOTEBOOK}, cell {number}"] = cell["source"]
    leaks = (flaw for where, text in texts.items() for flaw in check_text(text, where, secrets))
    return attributed(skill, [*check_prose(skill), *check_code(skill), *leaks])


def lint_folder(folder: Path, secrets: Collection[str] = ()) -> Listing[Flaw]:
    """As `lint_skill`. Files that cannot be read are a flaw, and saved outputs are searched too."""
    if not folder.is_dir():
        raise NotFoundError(f"There is no folder {folder}.")
    folder = folder.resolve()
    try:
        skill = read_skill(folder)
    except ScoutbenchError as problem:
        rule, where = (
            ("notebook", NOTEBOOK) if NOTEBOOK in str(problem) else ("frontmatter", MANIFEST)
        )
        return Listing([replace(error(rule, where, str(problem)), scout=folder.name)])
    outputs = _check_outputs(folder / NOTEBOOK, secrets) if skill.notebook else ()
    return Listing([*lint_skill(skill, secrets), *attributed(skill, outputs)])


def attributed(skill: Skill, flaws: Iterable[Flaw]) -> Listing[Flaw]:
    """Each flaw once and under the skill's name, less those that it is excused from."""
    excused = ignored_rules(skill)
    kept = (flaw for flaw in dict.fromkeys(flaws) if flaw.rule not in excused)
    return Listing(replace(flaw, scout=skill.name) for flaw in kept)


def _check_outputs(path: Path, secrets: Collection[str]) -> Iterator[Flaw]:
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
        where = f"{NOTEBOOK}, output of cell {number}"
        yield from check_text(to_json(cell.get("outputs")), where, secrets)
