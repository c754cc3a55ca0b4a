"""Tools for scouts' configs, files and versions."""

from typing import Any

from scoutbench.domain.config import Config, checked_name, short_name
from scoutbench.domain.records import Json
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError
from scoutbench.mcp.desk import Toolbox, needs, picked
from scoutbench.mcp.grants import check_settings
from scoutbench.mcp.scopes import BACKTEST, SCOUT, SKILL
from scoutbench.mcp.tools.files import Cell, described, edited
from scoutbench.skills import MANIFEST, Skill
from scoutbench.skills.frontmatter import compose


class Scouts(Toolbox):
    def scout_config_list(self, tag: str | None = None) -> Any:
        """The scouts, each with its status, schedule and parameters."""
        shown = (*Config.HEADLINE, "enabled", "emit", "pause_reason", "parameters")
        return [picked(config, *shown) for config in self.bench.scouts.list(tag=tag)]

    def scout_config_get(self, name: str) -> Any:
        """All of one scout's settings. A name may drop the signals-scout- prefix."""
        return self.bench.scouts.get(name)

    def scout_skill_get(self, name: str, file: str | None = None) -> Json:
        """A scout's description, body, declared parameters, notebook cells, the names of its other
        files, and its `version`. With `file`, the text of one of those."""
        skill = self.bench.scouts.skill(name)
        if file is not None:
            return {"text": skill.text(one_of(file, "The file", skill.files))}
        return {"version": self.bench.versions.current(name).id, **described(skill)}

    def scout_pattern_list(self, name: str | None = None) -> Any:
        """The patterns that a scout can start from, and when to use each. With `name`, that one
        with its parameters."""
        if name is not None:
            return self.bench.patterns(name)[0]
        return [picked(pattern, "name", "use_when") for pattern in self.bench.patterns()]

    def scout_lint(self, name: str | None = None) -> Json:
        """The flaws in one scout's files, or every scout's. With backtest:run each also gets one
        private run, which finds more."""
        static = BACKTEST not in self.grants.scopes
        return {"static": static, "flaws": self.bench.lint(*filter(None, [name]), static=static)}

    @needs(SCOUT)
    def scout_create(
        self,
        name: str,
        source: str | None = None,
        parameters: Json | None = None,
        settings: Json | None = None,
        description: str | None = None,
        body: str | None = None,
        cells: list[Cell] | None = None,
        files: dict[str, str] | None = None,
    ) -> Any:
        """Create a scout, paused unless `settings` has enabled: true. Give `source`, a pattern or
        a scout to fork, with `parameters`. Or give its own `description` and `body` (skill:write),
        with `cells` for a notebook (code:write); with no cells, a model runs it."""
        check_settings(settings or {})
        scouts, own = self.bench.scouts, (description, body, cells, files)
        start: str | Skill
        if source is not None and all(part is None for part in own):
            start = source
        elif source is None and description and body:
            manifest = compose({"name": checked_name(name), "description": description}, body)
            start = edited(Skill.of(name, {MANIFEST: manifest}), None, None, cells, files)
            self.grants.require_edit(None, start)
        else:
            raise InvalidError(
                "Give either source alone, or description and body. To change the files of a "
                "scout made from a source, call scout-skill-update afterwards."
            )
        known = short_name(name) in {config.short_name for config in scouts.list()}
        first = {} if known else {"enabled": False, "owner": self.desk.workspace.actor}
        settings = first | (settings or {})
        return scouts.create(name, source=start, parameters=parameters, settings=settings)

    @needs(SCOUT)
    def scout_config_update(self, name: str, settings: Json) -> Any:
        """Change settings, all or none, such as enabled, emit, parameters (merged by key),
        run_interval_minutes, run_cron_schedule, precheck_query and tags. null resets one."""
        check_settings(settings)
        return self.bench.scouts.configure(name, **settings)

    @needs(SKILL)
    def scout_skill_update(
        self,
        name: str,
        based_on: str,
        description: str | None = None,
        body: str | None = None,
        cells: list[Cell] | None = None,
        files: dict[str, str | None] | None = None,
    ) -> Json:
        """Replace the parts given, if the scout is still at the version `based_on`. `files` maps
        cases.yaml or references/NAME.md to its text, or to null to delete it. `cells`, and any
        other file, need code:write."""
        bench = self.bench
        old = bench.scouts.skill(name)
        new = edited(old, description, body, cells, files)
        self.grants.require_edit(old, new)
        bench.scouts.save(
            name, new, based_on=based_on, parameters=bench.scouts.get(name).parameters
        )
        return {"version": bench.versions.current(name).id}

    def scout_version_list(self, name: str, diff: str | None = None) -> Any:
        """A scout's versions, newest first. With `diff`, what has changed since that version."""
        versions = self.bench.versions
        return versions.list(name) if diff is None else {"diff": versions.diff(name, diff)}

    @needs(SCOUT)
    def scout_rollback(self, name: str, version: str) -> Any:
        """Return a scout's files, parameters and model to an earlier version."""
        bench = self.bench
        earlier = bench.versions.skill(bench.versions.get(name, version))
        self.grants.require_edit(bench.scouts.skill(name), earlier)
        return bench.versions.rollback(name, version)

    @needs(SCOUT)
    def scout_remove(self, name: str) -> Json:
        """Retire a scout. Its folder is moved aside, and its reports and runs stay."""
        return {"moved_to": self.bench.scouts.remove(name)}
