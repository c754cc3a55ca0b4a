"""Seeding the canonical scouts, and bringing a workspace's copies up to date."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from scoutbench import shipped
from scoutbench.domain.config import PREFIX, short_name
from scoutbench.domain.records import Listing
from scoutbench.errors import InvalidError, NotFoundError, ScoutbenchError, suggest
from scoutbench.services.scouts import Scouts
from scoutbench.services.versions import diff_scouts
from scoutbench.skills import MANIFEST, Skill, read_skill, write_skill
from scoutbench.store import write_atomically
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.fleet.coverage import Coverage

SEEDS = ".fleet.json"
"""In `skills/`, so that it travels with the copies in git: the digest that each was seeded at."""


@dataclass(frozen=True, kw_only=True)
class Copy:
    """A canonical scout as this workspace has it."""

    HEADLINE: ClassVar[tuple[str, ...]] = ("name", "state", "note")

    name: str
    state: str
    """current, outdated, diverged, missing or removed. A sync also says added and updated."""
    note: str = ""


@dataclass(frozen=True)
class Fleet:
    workspace: Workspace

    def status(self) -> Listing[Copy]:
        seeds = self._seeds()
        return Listing(self._copy(name, seeds.get(name)) for name in self._shipped)

    def sync(self) -> Listing[Copy]:
        """Add the missing scouts and update untouched ones. Edited and removed ones stay so."""
        return Listing(map(self._synced, self.status()))

    def diff(self, name: str) -> str:
        """A unified diff from the shipped scout to this workspace's copy."""
        skill = self._find(name)
        return diff_scouts(skill, {}, read_skill(self.workspace.skills / skill.name), {})

    def reset(self, name: str) -> Copy:
        """Return a copy to the shipped files. Its config stays, and its edits are a version."""
        skill = self._find(name)
        self._install(skill)
        return Copy(name=skill.name, state="current")

    def coverage(self) -> "Coverage":
        """Each event and table with the enabled scouts that read it; `.gaps` have none."""
        from scoutbench.fleet.coverage import coverage

        return coverage(self.workspace)

    def _copy(self, name: str, seeded: str | None) -> Copy:
        folder, latest = self.workspace.skills / name, self._shipped[name].digest
        if not (folder / MANIFEST).exists():
            if seeded is None:
                return Copy(name=name, state="missing", note="`fleet sync` adds it.")
            return Copy(name=name, state="removed", note="`fleet reset` brings it back.")
        try:
            digest = read_skill(folder).digest
        except ScoutbenchError as error:
            return Copy(name=name, state="diverged", note=str(error))
        if digest == latest:
            return Copy(name=name, state="current")
        if digest == seeded:
            return Copy(name=name, state="outdated", note="`fleet sync` updates it.")
        newer = "" if seeded == latest else ", and a newer one has shipped"
        return Copy(name=name, state="diverged", note=f"Edited here{newer}. See `fleet diff`.")

    def _synced(self, copy: Copy) -> Copy:
        if copy.state in ("diverged", "removed"):
            return copy
        try:
            self._install(self._shipped[copy.name])
        except ScoutbenchError as error:  # such as a saved parameter that the new files lack
            return replace(copy, note=f"Left as it is: {error}")
        done = {"missing": "added", "outdated": "updated"}
        return Copy(name=copy.name, state=done.get(copy.state, copy.state))

    def _install(self, skill: Skill) -> None:
        scouts, folder = Scouts(self.workspace), self.workspace.skills / skill.name
        config = next((c for c in scouts.list() if c.short_name == short_name(skill.name)), None)
        if config and config.name != skill.name:
            raise InvalidError(f"Your own scout {config.name} has its name.")
        try:
            stored = read_skill(folder)
        except ScoutbenchError:
            stored = None
        if config and stored and stored.digest != skill.digest:
            scouts.save(skill.name, skill, parameters=config.parameters)
        elif not (config and stored):
            if (folder / MANIFEST).exists():
                write_skill(folder, skill, stored)
            scouts.create(skill.name, source=skill)
        if (seeds := self._seeds()).get(skill.name) != skill.digest:
            document = json.dumps(seeds | {skill.name: skill.digest}, indent=1, sort_keys=True)
            write_atomically(self._path, f"{document}\n".encode())

    def _find(self, name: str) -> Skill:
        if skill := self._shipped.get(PREFIX + short_name(name)):
            return skill
        hint = suggest(short_name(name), list(map(short_name, self._shipped)))
        raise NotFoundError(f"{name!r} is not one of the canonical scouts.{hint}")

    def _seeds(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._path.read_bytes())) if self._path.exists() else {}
        except (ValueError, TypeError):
            raise InvalidError(
                f"{self._path} is not a JSON object. Restore it, or delete it: copies that differ "
                "from the shipped scouts will then count as edited."
            ) from None

    @property
    def _path(self) -> Path:
        return self.workspace.skills / SEEDS

    @cached_property
    def _shipped(self) -> dict[str, Skill]:
        folders = sorted(shipped.SKILLS.glob(f"{PREFIX}*/{MANIFEST}"))
        return {path.parent.name: read_skill(path.parent) for path in folders}
