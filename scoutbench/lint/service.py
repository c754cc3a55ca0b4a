"""Linting a workspace's scouts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from scoutbench import shipped
from scoutbench.domain.config import PREFIX, Config, short_name
from scoutbench.domain.records import Listing, to_json
from scoutbench.errors import InvalidError, NotFoundError, ScoutbenchError, suggest
from scoutbench.lint.files import attributed, lint_folder
from scoutbench.lint.flaw import Flaw, error
from scoutbench.lint.secrets import ADVICE, check_text, is_secret
from scoutbench.services.scouts import Scouts
from scoutbench.skills import MANIFEST, NOTEBOOK, Skill, read_skill
from scoutbench.workspace import Workspace


def lint(workspace: Workspace, names: Sequence[str], *, static: bool = False) -> Listing[Flaw]:
    """The flaws of these scouts or patterns; by default, of every scout."""
    configs = {config.name: config for config in Scouts(workspace).list()}
    present = (path.parent.name for path in workspace.skills.glob(f"[!.]*/{MANIFEST}"))
    own = {name: workspace.skills / name for name in sorted({*configs, *present})}
    # Any other folder may be a skill for an assistant, which is held to no scout's bar.
    scouts = [
        f for n, f in own.items() if n in configs or n.startswith(PREFIX) or (f / NOTEBOOK).exists()
    ]
    folders = [_folder(name, own, workspace) for name in names] or scouts
    secrets = [os.environ.get(name, "") for name in workspace.settings.secret_names()]
    flaws: Listing[Flaw] = Listing()
    readable: list[tuple[Config, Skill]] = []
    for folder in dict.fromkeys(folders):
        if not folder.is_dir():
            message = "Its folder is gone. Restore it, or remove the scout."
            flaws.append(
                Flaw(scout=folder.name, rule="frontmatter", where=MANIFEST, message=message)
            )
            continue
        flaws += lint_folder(folder, secrets)
        if own.get(folder.name) == folder:
            with suppress(ScoutbenchError):  # it has just been reported
                skill = read_skill(folder)
                config = configs.get(folder.name) or Scouts(workspace).draft(folder.name, skill)[0]
                flaws += attributed(skill, _check_config(config, skill, secrets))
                readable.append((config, skill))
    if not static:
        broken = {flaw.scout for flaw in flaws if flaw.rule in ("notebook", "parameters")}
        flaws += _check_fit(workspace, [pair for pair in readable if pair[0].name not in broken])
    flaws.sort(key=lambda flaw: (flaw.scout, flaw.severity))
    return flaws


def _folder(name: str, own: dict[str, Path], workspace: Workspace) -> Path:
    known = Scouts(workspace).templates() | {short_name(n): f for n, f in own.items()}
    if folder := own.get(name) or known.get(short_name(name)):
        return folder
    raise NotFoundError(f"No scout or pattern is named {name!r}.{suggest(name, known)}")


def _check_config(config: Config, skill: Skill, secrets: list[str]) -> Iterator[Flaw]:
    for name, value in config.parameters.items():
        where = f"parameter {name}"
        yield from check_text(to_json(value), where, secrets)
        if is_secret(name, value):
            yield error("secret", where, f"This looks like a secret. {ADVICE}")
        try:
            skill.check_parameters({name: value})
        except InvalidError as problem:
            yield error("parameters", where, str(problem))


def _check_fit(workspace: Workspace, pairs: list[tuple[Config, Skill]]) -> Iterator[Flaw]:
    from scoutbench.lint.fit import Fit, rehearse
    from scoutbench.lint.overlap import Rivals
    from scoutbench.replay.plan import Scout
    from scoutbench.services.data import Data

    scouts = [Scout(*pair) for pair in pairs]
    outcomes, reader, rivals = (
        rehearse(workspace, scouts),
        Data(workspace).reader(),
        Rivals(workspace),
    )
    events = frozenset(reader.query("select distinct event from events")["event"].drop_nulls())
    folders = [*shipped.SKILLS.glob(f"{PREFIX}*"), *shipped.PATTERNS.iterdir(), shipped.STARTER]
    originals = [read_skill(folder) for folder in folders if (folder / MANIFEST).is_file()]
    examples = frozenset(sql for skill in originals for sql in skill.explore_queries)
    for scout in scouts:
        # A model runs its explore queries, whereas beside a notebook the shipped ones illustrate.
        shown = examples if scout.skill.notebook else frozenset()
        fit = Fit(reader, events, scout, outcomes.get(scout.name), shown)
        flaws = [*fit.check_run(), *fit.check_queries()]
        # Canonical scouts wait for surfaces that a product may never have, and share some.
        canonical = (shipped.SKILLS / scout.name).is_dir()
        if not canonical or scout.config.parameters or scout.skill not in originals:
            flaws += fit.check_names()
        if not canonical:
            flaws += rivals.check(fit)
        yield from attributed(scout.skill, flaws)
