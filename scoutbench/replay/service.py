"""Planning backtests from a workspace."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoutbench.agent.estimate import asks_model, likely_cost
from scoutbench.domain.clock import DurationLike, TimeLike, parse_duration
from scoutbench.domain.config import kebab
from scoutbench.domain.runs import RunResult
from scoutbench.domain.state import STATE_TABLES
from scoutbench.errors import InvalidError, NotFoundError
from scoutbench.ledger.request import current_world
from scoutbench.ledger.scouts import find_config
from scoutbench.replay.backtest import Backtest
from scoutbench.replay.incidents import known_incidents
from scoutbench.replay.plan import Replay, Scout
from scoutbench.replay.planting import PlantLike, read_plant
from scoutbench.replay.sensitivity import Sensitivity, sensitivity
from scoutbench.replay.spread import Options, run_replays
from scoutbench.replay.sweep import Sweep, sweep
from scoutbench.services.scouts import Scouts
from scoutbench.skills import Skill, read_skill
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.domain.records import Listing
    from scoutbench.replay.cases import CaseResult

Named = str | Scout | Sequence[str | Scout] | None


@dataclass(frozen=True)
class Backtests:
    workspace: Workspace

    def scout(self, name: str) -> Scout:
        """A saved scout, as it is now."""
        scouts = Scouts(self.workspace)
        return Scout(scouts.get(name), scouts.skill(name))

    def draft(self, source: str | Skill | Path, name: str = "draft", **changes: Any) -> Scout:
        """What `scoutbench new` would make of a pattern, a scout, a skill or a folder, unsaved.

        `changes` are the `parameters` and `settings` that `Scout.varied` takes.
        """
        if isinstance(source, Path):
            source = read_skill(source)
        return Scout(*Scouts(self.workspace).draft(name, source)).varied(**changes)

    def plan(
        self,
        scouts: Named = None,
        start: TimeLike | None = None,
        end: TimeLike | None = None,
        *,
        every: DurationLike | None = None,
        parameters: Mapping[str, Any] | None = None,
        plants: Sequence[PlantLike] = (),
        triggered_by: str = "schedule",
        budget_usd: float | None = None,
        keep_notebooks: bool = False,
    ) -> Replay:
        """Freeze the work: the scouts' files, the list of data files and the starting state.

        From `start`, it replays history up to `end` (by default, now) on an empty ledger. With
        no `start`, each scout runs once, now, on a copy of the live state.
        """
        workspace = self.workspace
        if start is None and (end is not None or every is not None):
            raise InvalidError("A backtest over history needs a start.")
        chosen = _with_parameters(self._choose(scouts), parameters or {})
        with workspace.store.read() as db:
            world = replace(current_world(workspace, db), private=True, replay=start is not None)
            incidents = known_incidents(db, [scout.name for scout in chosen])
            recent = "where scout = ? and status in ('ok', 'noop') order by now desc limit 20"
            past = {
                s.name: db.fetch(RunResult, recent, s.name) for s in chosen if asks_model(s.skill)
            }
        # Metrics and annotations are the team's definitions, not something that a scout learnt.
        ledger = workspace.store.dump(*(_LIVE_STATE if start is None else ("objects", "scouts")))
        now = workspace.now()
        replay = Replay(
            scouts=tuple(chosen),
            world=world,
            start=now if start is None else self._time(start),
            end=None if start is None else now if end is None else self._time(end),
            every=None if every is None else parse_duration(every),
            ledger=ledger,
            incidents=tuple(incidents),
            triggered_by=triggered_by,
            budget_usd=budget_usd,
            likely_usd={
                s.name: likely_cost(workspace.settings, s.config, s.skill, past[s.name])
                for s in chosen
                if s.name in past
            },
            keep_notebooks=keep_notebooks,
        )
        return replay.planted([read_plant(plant, replay) for plant in plants])

    def run(
        self, scouts: Named, start: TimeLike, end: TimeLike | None = None, **options: Any
    ) -> Backtest:
        """Replay history. `options` are those of `plan` and of `run_replays`."""
        how = _take(options, "saved", "on_outcome")
        return run_replays([self.plan(scouts, start, end, **options)], **how)[0]

    def sweep(
        self,
        scout: str | Scout,
        start: TimeLike,
        end: TimeLike | None = None,
        *,
        grid: Mapping[str, Iterable[Any]],
        **options: Any,
    ) -> Sweep:
        """Backtest every combination of the values in `grid`. `options` are as for `run`."""
        how = _take(options)
        return sweep(self.plan(scout, start, end, **options), grid, **how)

    def sensitivity(
        self,
        scout: str | Scout,
        start: TimeLike,
        end: TimeLike | None = None,
        *,
        plant: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Sensitivity:
        """How large a change must be for the scout to notice it: by default, a drop in all rows.

        `options` are `sizes`, `length`, `windows`, and those of `run`.
        """
        how = _take(options, "sizes", "length", "windows")
        replay = self.plan(scout, start, end, **options)
        return sensitivity(replay, {"kind": "drop", **(plant or {})}, **how)

    def test(self, *names: str, **options: Any) -> "Listing[CaseResult]":
        """Run the cases of these scouts or patterns; by default, of every scout that has some."""
        from scoutbench.replay.cases import CASES, run_cases

        if not names:
            saved = (config.name for config in Scouts(self.workspace).list())
            names = tuple(n for n in saved if (self.workspace.skills / n / CASES).exists())
        if not names:
            raise NotFoundError(f"No scout has cases. Write a {CASES} beside a scout's SKILL.md.")
        subjects = [self._saved_or_drafted(name) for name in names]
        return run_cases(subjects, sections=self.workspace.settings.sections, **options)

    def _time(self, value: TimeLike) -> datetime:
        """A time, or a distance back from the start of this hour, such as `-30d`."""
        if isinstance(value, str) and value.startswith("-"):
            hour = self.workspace.now().replace(minute=0, second=0, microsecond=0)
            return hour - parse_duration(value[1:])
        return self.workspace.time(value)

    def _saved_or_drafted(self, name: str) -> Scout:
        with self.workspace.store.read() as db:
            saved = find_config(db, name)
        return self.scout(name) if saved else self.draft(name, kebab(name))

    def _choose(self, scouts: Named) -> list[Scout]:
        given = [scouts] if isinstance(scouts, str | Scout) else list(scouts or ())
        if not given:
            given = [config.name for config in Scouts(self.workspace).list() if config.enabled]
        chosen = (self.scout(one) if isinstance(one, str) else one for one in given)
        return list({scout.name: scout for scout in chosen}.values())


_LIVE_STATE = (*STATE_TABLES, "objects", "problems", "progress")


def _take(options: dict[str, Any], *more: str) -> Any:
    """Move out the options that say how to run, leaving those that say what."""
    names = (*Options.__annotations__, *more)
    return {name: options.pop(name) for name in names if name in options}


def _with_parameters(scouts: list[Scout], parameters: Mapping[str, Any]) -> list[Scout]:
    """Of several scouts, each takes the parameters that it declares. Some scout must."""
    declared = {name for scout in scouts for name in scout.skill.parameters}
    return [
        scout.varied(
            parameters={
                name: value
                for name, value in parameters.items()
                if name in scout.skill.parameters or name not in declared
            }
        )
        for scout in scouts
    ]
