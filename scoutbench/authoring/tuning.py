"""Trying a draft on the data, and saving exactly the draft that was tried."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Unpack

from scoutbench import shipped
from scoutbench.authoring.exploring import Exploring
from scoutbench.authoring.reading import JUDGING, RECENT, Reading
from scoutbench.domain.clock import TimeLike
from scoutbench.domain.config import Config, checked_name
from scoutbench.domain.objects import Annotation
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.ledger.scouts import find_config
from scoutbench.replay import Backtest
from scoutbench.replay.incidents import Incident, known_incidents
from scoutbench.replay.plan import Scout
from scoutbench.replay.service import Backtests
from scoutbench.replay.spread import Options
from scoutbench.running.querying import watch_query
from scoutbench.running.watching import Subject, Watch
from scoutbench.services.data import Data
from scoutbench.services.objects import Objects
from scoutbench.services.scouts import Scouts
from scoutbench.services.versions import Versions, diff_scouts
from scoutbench.skills import Skill, read_skill
from scoutbench.tables.series.buckets import DAY, Buckets
from scoutbench.workspace import Workspace

MEASURE, QUERY = "anomaly", "sql-series"
"""The patterns whose series can be read, and judged again, without running their notebook."""

_TUNED = ("parameters", "run_interval_minutes", "run_cron_schedule")


@dataclass(frozen=True, kw_only=True)
class Change:
    """A draft set against the saved scout that it would replace."""

    draft: Scout
    based_on: str
    diff: str


@dataclass(frozen=True)
class Tuning:
    workspace: Workspace

    def draft(self, pattern: str, **changes: Any) -> Scout:
        """An unsaved scout of the shipped `MEASURE` or `QUERY` pattern."""
        return Backtests(self.workspace).draft(shipped.PATTERNS / pattern, **changes)

    def pattern_of(self, skill: Skill) -> str | None:
        """The pattern whose very code this runs. Edited code may do anything, so it has none."""
        codes = ((name, _code(read_skill(shipped.PATTERNS / name))) for name in (MEASURE, QUERY))
        return next((name for name, code in codes if code == _code(skill)), None)

    def read(self, draft: Scout, now: TimeLike | None = None) -> Reading:
        """The last 90 days of a draft's series, with the history that judging them takes."""
        if (pattern := self.pattern_of(draft.skill)) is None:
            raise InvalidError(f"{draft.name} has code of its own. Backtest it instead.")
        reader, given = Data(self.workspace).reader(now), draft.parameters
        usual = Buckets.parse(given["bucket"], reader.zone).usual_history // DAY
        options = {"history": f"{RECENT.days + usual}d", "name": draft.config.short_name}
        series = partial(reader.series, fresh=False)
        if pattern == QUERY:
            watch = watch_query(reader, series, **given, **options)
        else:
            own = {name: given.pop(name) for name in JUDGING}
            subject = Subject(**given, history=options.pop("history"))
            watch = Watch.of(subject, series, zone=reader.zone, **own, **options)
        if watch.series.is_empty():
            raise InvalidError(
                "There is no closed bucket by then. Choose a later date, or a shorter bucket."
            )
        times = watch.series["timestamp"].sort()
        first, last = (self.workspace.time(times[at]) for at in (0, -1))
        stale = reader.freshness(watch.subject.table).stale
        end = last if stale else reader.now
        marks = Objects(self.workspace, "annotation").list()
        return Reading(
            watch=watch,
            reader=reader,
            start=max(first, end - RECENT),
            end=end,
            incidents=self.incidents(draft),
            annotations=[Annotation.of(saved.body) for saved in marks],
        )

    def incidents(self, draft: Scout) -> list[Incident]:
        with self.workspace.store.read() as db:
            return known_incidents(db, [draft.name])

    def recent(self, draft: Scout, now: TimeLike | None = None) -> tuple[datetime, datetime]:
        """The last 90 days in which the draft's table, or any table, has data."""
        exploring = Exploring(self.workspace)
        table = draft.parameters.get("table")
        first, last = exploring.span(*([table] if table in exploring.tables() else []))
        end = last if now is None else min(self.workspace.time(now), last)
        return max(first, end - RECENT), end

    def backtest(
        self, draft: Scout, now: TimeLike | None = None, **how: Unpack[Options]
    ) -> Backtest:
        """Run the draft's notebook on its own schedule over `recent`, up to its very end."""
        start, end = self.recent(draft, now)
        interval = draft.config.interval
        first = end - interval * max((end - start) // interval - 1, 0)
        return Backtests(self.workspace).run(draft, first, end + timedelta(seconds=1), **how)

    def run_once(
        self, draft: Scout, now: TimeLike | None = None, **how: Unpack[Options]
    ) -> Backtest:
        """What a first run of the draft would file at that time."""
        end, interval = self.recent(draft, now)[1], draft.config.interval
        return Backtests(self.workspace).run(draft, end, end + interval, every=interval, **how)

    def change(self, draft: Scout, name: str) -> Change | None:
        """What saving under `name` would change; None if no scout has that name."""
        with self.workspace.store.read() as db:
            saved = find_config(db, checked_name(name))
        if saved is None:
            return None
        version = Versions(self.workspace).current(saved.name)
        stored = Versions(self.workspace).skill(version)
        skill = draft.skill
        if skill.notebook and _code(stored) == _code(skill):
            skill = stored  # it runs the same, so what its owner wrote around the code stays
        elif skill.name != saved.name:
            skill = skill.with_frontmatter({"name": saved.name})
        wanted = Scout(replace(saved, **_tuned(draft.config)), skill)
        before, after = (
            _tuned(scout.config) | {"parameters": scout.parameters}
            for scout in (Scout(saved, stored), wanted)
        )
        diff = diff_scouts(stored, before, skill, after)
        return Change(draft=wanted, based_on=version.id, diff=diff)

    def create(self, draft: Scout, name: str) -> Config:
        """Save a draft as a new scout, which is scheduled from now on."""
        if self.change(draft, name):
            raise RefusedError(f"There is a scout named {name} already. Choose another name.")
        kept = (*_TUNED, "precheck_query", "structured_output_schema", "model", "reasoning_effort")
        settings = {key: getattr(draft.config, key) for key in kept}
        return Scouts(self.workspace).create(name, source=draft.skill, settings=settings)

    def apply(self, change: Change) -> Config:
        """Refused if the scout has been edited since the difference was taken."""
        draft = change.draft
        return Scouts(self.workspace).save(
            draft.name, draft.skill, based_on=change.based_on, **_tuned(draft.config)
        )


def same_rows(one: Scout, other: Scout) -> bool:
    """Whether two drafts of a pattern differ only in how they judge."""
    blank = dict.fromkeys(JUDGING)
    return one.parameters | blank == other.parameters | blank


def _tuned(config: Config) -> Json:
    return {name: getattr(config, name) for name in _TUNED}


def _code(skill: Skill) -> list[str]:
    cells = skill.notebook["cells"] if skill.notebook else []
    return [cell["source"].strip() for cell in cells if cell["cell_type"] == "code"]
