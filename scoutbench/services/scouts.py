"""Creating, configuring and running scouts."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoutbench import shipped
from scoutbench.domain.config import (
    PREFIX,
    Config,
    checked_changes,
    checked_name,
    kebab,
    replacing,
    short_name,
)
from scoutbench.domain.records import Json, Listed, Listing, new_id
from scoutbench.domain.runs import Progress, RunResult
from scoutbench.domain.state import STATE_TABLES
from scoutbench.errors import InvalidError, NotFoundError, RefusedError, suggest
from scoutbench.ledger import scouts as rows
from scoutbench.ledger.activity import log_change
from scoutbench.services.config_checks import check_against_workspace
from scoutbench.services.data import Data
from scoutbench.skills import MANIFEST, NOTEBOOK, Skill, read_skill, write_skill
from scoutbench.skills.archive import archive_skill
from scoutbench.skills.folder import read_notebook
from scoutbench.skills.skill import REPORT_TOOLS
from scoutbench.store import Db
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.running.precheck import Precheck

DEFAULTS = "defaults.json"
"""In a pattern's folder: the settings that a scout made from it starts with."""

_INHERITED = (
    "parameters",
    "run_interval_minutes",
    "run_cron_schedule",
    "precheck_query",
    "structured_output_schema",
    "model",
    "reasoning_effort",
)


@dataclass(frozen=True)
class Scouts(Listed[Config]):
    workspace: Workspace

    def list(self, *, tag: str | None = None) -> Listing[Config]:
        """All scouts, or those with any of some comma-separated tags."""
        wanted = {kebab(part) for part in tag.split(",")} if tag else None
        with self.workspace.store.read() as db:
            configs = db.fetch(Config, "order by name")
        return Listing(config for config in configs if not wanted or wanted & set(config.tags))

    def get(self, name: str) -> Config:
        with self.workspace.store.read() as db:
            return rows.get_config(db, name)

    def skill(self, name: str) -> Skill:
        return read_skill(self.workspace.skills / self.get(name).name)

    def progress(self, name: str) -> Progress:
        with self.workspace.store.read() as db:
            return rows.get_progress(db, rows.get_config(db, name).name)

    def templates(self) -> dict[str, Path]:
        """What `create` can start from: shipped scouts, then patterns, the workspace's own last."""
        folders = [
            *shipped.SKILLS.glob(f"{PREFIX}*"),
            *shipped.PATTERNS.glob("*"),
            *(self.workspace.root / "notebooks" / "patterns").glob("*"),
        ]
        return {short_name(f.name): f for f in folders if (f / MANIFEST).is_file()}

    def create(
        self,
        name: str,
        *,
        source: str | Skill | None = None,
        notebook: str | Path | None = None,
        parameters: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Config:
        """Make the skill folder and the config, both or neither. Repeating it is safe.

        `source` is a pattern, a scout to fork, or a skill. With neither it nor `notebook`, a
        folder that is already there is adopted, and otherwise a starter is written.
        """
        with self.workspace.store.read() as db:
            existing = rows.find_config(db, checked_name(name))
        name = existing.name if existing else name
        folder = self.workspace.skills / name
        skill, defaults = self._draft(name, source, notebook)
        stored = read_skill(folder) if (folder / MANIFEST).exists() else None
        adopting = source is None and notebook is None
        if stored and stored.digest != skill.digest and not adopting:
            raise RefusedError(
                f"{folder} already holds a different scout. Choose another name, or edit it there."
            )
        if stored is None and folder.exists() and any(folder.iterdir()):
            raise RefusedError(
                f"{folder} holds other files but no {MANIFEST}. Add one, or move it."
            )
        author = self.workspace.author()
        config = existing or rows.new_config(name, author)
        config = config if existing else replace(config, **checked_changes(config, defaults))
        given = {
            **(settings or {}),
            **{f"parameters.{k}": v for k, v in (parameters or {}).items()},
        }
        changes = self._checked(config, given, skill)
        archive_skill(self.workspace.data, skill)
        written = False
        try:
            with self.workspace.store.transaction() as db:
                if current := rows.find_config(db, name):
                    config = rows.change_config(db, current, changes, author, self.workspace.zone)
                else:
                    config = replace(config, **changes)
                    config = rows.add_config(db, config, author, self.workspace.zone)
                rows.record_version(db, config, skill.digest, author.now)
                written = stored is None and not (folder / MANIFEST).exists()
                write_skill(folder, skill, stored)
        except BaseException:
            if written:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        return config

    def draft(self, name: str, source: str | Skill) -> tuple[Config, Skill]:
        """The config and files of a scout made from `source`, with nothing saved."""
        skill, defaults = self._draft(checked_name(name), source, None)
        config = rows.new_config(name, self.workspace.author())
        return replace(config, **checked_changes(config, defaults or _defaults(skill))), skill

    def configure(self, name: str, /, **settings: Any) -> Config:
        """Change settings, all or none. None returns one to its default."""
        config = self.get(name)
        skill = self.skill(name) if any(key.startswith("parameters") for key in settings) else None
        self._checked(config, settings, skill)
        with self.workspace.store.transaction() as db:
            config = self._change(db, rows.get_config(db, name), settings)
            if skill:
                archive_skill(self.workspace.data, skill)
                rows.record_version(db, config, skill.digest, self.workspace.now())
        return config

    def save(
        self, name: str, skill: Skill, *, based_on: str | None = None, **settings: Any
    ) -> Config:
        """Replace a scout's files, and settings with them, if it is still at version `based_on`.

        Here `parameters` replaces the saved ones whole, as they belong to the files.
        """
        config, author = self.get(name), self.workspace.author()
        settings = replacing(settings)
        self._checked(config, settings, skill)
        with self.workspace.store.transaction() as db:
            config, stored = rows.get_config(db, name), self.skill(name)
            before = rows.record_version(db, config, stored.digest, author.now)
            if based_on is not None and based_on != before.id:
                raise RefusedError(
                    f"{config.name} has changed since version {based_on}; it is now at "
                    f"{before.id}. Look at the difference, then try again from there."
                )
            for version in (stored, skill):
                archive_skill(self.workspace.data, version)
            config = self._change(db, config, settings)
            after = rows.record_version(db, config, skill.digest, author.now)
            if after.files != before.files:
                ids = {"version": before.id}, {"version": after.id}
                log_change(db, author, "version", config.name, *ids)
            write_skill(self.workspace.skills / config.name, skill, stored)
        return config

    def remove(self, name: str) -> Path:
        """Delete the config and move the folder into `data/removed`. Reports and runs stay."""
        with self.workspace.store.transaction() as db:
            config = rows.get_config(db, name)
            db.delete(rows.get_progress(db, config.name))
            db.delete(config)
            log_change(db, self.workspace.author(), "config", config.name, vars(config), None)
            target = self.workspace.data / "removed" / f"{config.name}-{new_id()}"
            target.parent.mkdir(exist_ok=True)
            if (folder := self.workspace.skills / config.name).exists():
                shutil.move(folder, target)
        return target

    def run(
        self,
        name: str,
        *,
        parameters: Mapping[str, Any] | None = None,
        note: str | None = None,
        dry_run: bool = False,
    ) -> RunResult:
        """Run a scout now, paused or not, and leave its schedule alone."""
        from scoutbench.running.engine import warm

        warm()
        from scoutbench.running.leases import Order
        from scoutbench.running.live import run_orders
        from scoutbench.running.supervisor import refuse_secrets

        refuse_secrets(self.workspace.settings, [parameters, note])
        scout = self.get(name).name
        if parameters:
            self.skill(scout).check_parameters(parameters)
        order = Order(scout=scout, parameters=parameters or {}, note=note, dry_run=dry_run)
        batch = run_orders(self.workspace, [order])
        if not batch.results:
            raise RefusedError(batch.refusals[scout])
        return batch.results[0]

    def caution(self, name: str) -> str | None:
        """What is wrong with the table that a scout's `table` parameter names, if anything.

        It is no reason to refuse the scout, which may be made before its data is loaded.
        """
        values = {key: p.default for key, p in self.skill(name).parameters.items()}
        values |= self.get(name).parameters
        if not isinstance(table := values.get("table"), str) or table in ("", *STATE_TABLES):
            return None
        from scoutbench.running.sourcing import required_table

        reader = Data(self.workspace).reader()
        try:
            if table not in reader.catalog.views:
                required_table(reader, table, timed="bucket" in values)
        except RefusedError as refusal:
            return str(refusal)
        return None

    def precheck(self, name: str, query: str | None = None) -> "Precheck":
        """What the precheck, or `query` in its place, would do to a scheduled run now."""
        from scoutbench.ledger.request import current_request
        from scoutbench.running.precheck import precheck

        request = current_request(self.workspace, self.get(name), self.skill(name), "schedule")
        return precheck(request, self.workspace.store, query)

    def _draft(
        self, name: str, source: str | Skill | None, notebook: str | Path | None
    ) -> tuple[Skill, Json]:
        if name in shipped.GUIDES:
            raise RefusedError(f"{name} is a skill for assistants, not a scout. Use another name.")
        folder = self.workspace.skills / name
        defaults: Json = {}
        if isinstance(source, str):
            skill, defaults = self._source(source, name)
        elif source is None and notebook is None and (folder / MANIFEST).exists():
            skill = read_skill(folder)
        else:
            skill = source or read_skill(shipped.STARTER)
        if notebook is not None:
            skill = skill.with_files({NOTEBOOK: read_notebook(Path(notebook))})
        wanted = {"name": name}
        if "allowed-tools" not in skill.frontmatter:
            wanted["allowed-tools"] = " ".join(REPORT_TOOLS)
        if any(skill.frontmatter.get(key) != value for key, value in wanted.items()):
            skill = skill.with_frontmatter(wanted)
        return replace(skill, name=name), defaults

    def _source(self, source: str, name: str) -> tuple[Skill, Json]:
        with self.workspace.store.read() as db:
            scout = rows.find_config(db, source)
        if scout and scout.name != name:
            return self.skill(source), {key: getattr(scout, key) for key in _INHERITED}
        templates = self.templates()
        if (folder := templates.get(short_name(source))) is None:
            known = [*templates, *(config.short_name for config in self.list())]
            raise NotFoundError(f"No pattern or scout is named {source!r}.{suggest(source, known)}")
        skill = read_skill(folder)
        return skill, _defaults(skill)

    def _checked(self, config: Config, settings: Mapping[str, Any], skill: Skill | None) -> Json:
        changes = checked_changes(config, settings)
        if skill:
            skill.check_parameters(changes.get("parameters", config.parameters))
        check_against_workspace(self.workspace, changes)
        return changes

    def _change(self, db: Db, config: Config, settings: Mapping[str, Any]) -> Config:
        changes = checked_changes(config, settings)
        # Enabling a scout that is only warned of a pause is how its owner says "keep it".
        if str(settings.get("enabled")).lower() == "true" and config.status != "active":
            changes["enabled"] = True
        return rows.change_config(db, config, changes, self.workspace.author(), self.workspace.zone)


def _defaults(skill: Skill) -> Json:
    try:
        return dict(json.loads(skill.files.get(DEFAULTS, b"{}")))
    except (ValueError, TypeError) as error:
        raise InvalidError(f"{skill.name}/{DEFAULTS} is not a JSON object: {error}.") from None
