"""A scout's history of files, parameters and model."""

from dataclasses import dataclass
from difflib import unified_diff

from scoutbench.domain.config import Config
from scoutbench.domain.records import Json, Listing, to_json
from scoutbench.errors import NotFoundError
from scoutbench.ledger.scouts import Version, get_config, record_version
from scoutbench.services.scouts import Scouts
from scoutbench.skills import NOTEBOOK, Skill
from scoutbench.skills.archive import archive_skill, archived_skill
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Versions:
    workspace: Workspace

    def current(self, name: str) -> Version:
        """The version on disk now, which is recorded if it was edited by hand."""
        skill = Scouts(self.workspace).skill(name)
        archive_skill(self.workspace.data, skill)
        with self.workspace.store.transaction() as db:
            return record_version(db, get_config(db, name), skill.digest, self.workspace.now())

    def list(self, name: str) -> Listing[Version]:
        """Newest first."""
        scout = self.current(name).scout
        with self.workspace.store.read() as db:
            return db.fetch(Version, "where scout = ? order by number desc", scout)

    def get(self, name: str, version: str | int) -> Version:
        """A version by its number or its id."""
        for found in self.list(name):
            if str(version) in (found.id, str(found.number)):
                return found
        raise NotFoundError(f"{name} has no version {version}. `scoutbench versions` lists them.")

    def skill(self, version: Version) -> Skill:
        return archived_skill(self.workspace.data, version.scout, version.files)

    def diff(self, name: str, old: str | int, new: str | int | None = None) -> str:
        """A unified diff from one version to another, by default the current one."""
        before, after = (
            self.get(name, old),
            self.current(name) if new is None else self.get(name, new),
        )
        return diff_scouts(
            self.skill(before), settings_of(before), self.skill(after), settings_of(after)
        )

    def rollback(self, name: str, version: str | int) -> Config:
        """Make an earlier version the current one. The history keeps both."""
        wanted = self.get(name, version)
        return Scouts(self.workspace).save(name, self.skill(wanted), **settings_of(wanted))


def settings_of(source: Version | Config) -> Json:
    """The settings that are part of a version."""
    return {name: getattr(source, name) for name in ("parameters", "model", "reasoning_effort")}


def diff_scouts(old: Skill, old_settings: Json, new: Skill, new_settings: Json) -> str:
    """A unified diff of two scouts, with notebooks shown as their cells' source."""
    before, after = _texts(old, old_settings), _texts(new, new_settings)
    return "\n".join(
        line
        for path in sorted(before.keys() | after.keys())
        for line in unified_diff(
            before.get(path, "").splitlines(),
            after.get(path, "").splitlines(),
            f"a/{path}",
            f"b/{path}",
            lineterm="",
        )
    )


def _texts(skill: Skill, settings: Json) -> dict[str, str]:
    texts = {path: content.decode(errors="replace") for path, content in skill.files.items()}
    if skill.notebook:
        cells = skill.notebook["cells"]
        texts[NOTEBOOK] = "\n".join(f"# %% {c['cell_type']}\n{c['source']}" for c in cells)
    flat = {k: v for k, v in settings.items() if k != "parameters" and v is not None}
    flat |= {f"parameters.{k}": v for k, v in settings.get("parameters", {}).items()}
    texts["config"] = "\n".join(f"{key} = {to_json(value)}" for key, value in sorted(flat.items()))
    return texts
