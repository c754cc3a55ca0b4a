"""Running cases, each as a short backtest in a scratch workspace."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Unpack

from scoutbench.domain.clock import Clock, parse_duration
from scoutbench.domain.config import kebab
from scoutbench.domain.records import Json, Listing, stable_id
from scoutbench.domain.slots import first_since
from scoutbench.errors import InvalidError, NotFoundError, ScoutbenchError, suggest
from scoutbench.replay.cases import props
from scoutbench.replay.cases.judging import CaseResult, judge
from scoutbench.replay.cases.spec import CASES, Case, moment, read_cases
from scoutbench.replay.cases.streams import build_table
from scoutbench.replay.plan import MAX_SLOTS, Replay, Scout
from scoutbench.replay.service import Backtests
from scoutbench.replay.spread import Options, run_replays
from scoutbench.services.memory import Memory
from scoutbench.services.objects import Metrics, Objects
from scoutbench.skills import Skill, read_skill
from scoutbench.store import write_atomically
from scoutbench.tables.loading import load
from scoutbench.workspace import Workspace

Subject = Scout | Skill | Path

_FILE_OPTIONS = {"time", "event", "user", "id", "arrived"}
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def run_cases(
    subjects: Sequence[Subject],
    *,
    sections: Json | None = None,
    budget_usd: float | None = None,
    keep: Path | None = None,
    **how: Unpack[Options],
) -> Listing[CaseResult]:
    """Run the cases of scouts, skills or folders. No workspace is needed, and none is touched.

    `sections` are the settings that the runs see, such as the model's. The scratch workspaces,
    with their executed notebooks, are kept in a new folder inside `keep`.
    """
    results: list[CaseResult] = []
    planned: dict[int, tuple[Case, Replay]] = {}
    with _scratch(keep) as folder, ExitStack() as sites:
        stage = _Stage(folder, sections or {}, budget_usd, keep is not None, sites)
        for subject in subjects:
            source = read_skill(subject.resolve()) if isinstance(subject, Path) else subject
            skill = source.skill if isinstance(source, Scout) else source
            if CASES not in skill.files:
                raise NotFoundError(f"{skill.name} has no {CASES}. Write one beside its SKILL.md.")
            for case in read_cases(skill):
                detail = ""
                try:
                    planned[len(results)] = case, stage.plan(source, case)
                except ScoutbenchError as error:
                    detail = f"The case cannot be set up: {error}"
                results.append(
                    CaseResult(scout=skill.name, case=case.name, status="failed", detail=detail)
                )
        share = budget_usd and budget_usd / max(len(planned), 1)
        replays = [replace(replay, budget_usd=share) for _, replay in planned.values()]
        backtests = run_replays(replays, **how)
    for (place, (case, _)), backtest in zip(planned.items(), backtests, strict=True):
        passed, detail = judge(case.expect, backtest)
        results[place] = replace(
            results[place],
            status="passed" if passed else "failed",
            detail=detail,
            notebook=backtest.runs[-1].notebook if keep and backtest.runs else None,
        )
    return Listing(results)


@contextmanager
def _scratch(keep: Path | None) -> Iterator[Path]:
    if keep is None:
        with TemporaryDirectory(prefix="scoutbench-cases-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    else:
        keep.mkdir(parents=True, exist_ok=True)
        yield Path(mkdtemp(prefix="cases-", dir=keep))


@dataclass
class _Stage:
    folder: Path
    sections: Json
    budget_usd: float | None
    keep_notebooks: bool
    sites: ExitStack
    _workspaces: dict[str, Workspace] = field(default_factory=dict)

    def plan(self, source: Scout | Skill, case: Case) -> Replay:
        skill = source.skill if isinstance(source, Scout) else source
        workspace = self._workspace(skill, case)
        backtests, now, zone = Backtests(workspace), workspace.now(), workspace.zone
        if isinstance(source, Scout) and case.parameters is None:
            scout = source
        else:
            scout = backtests.draft(skill, kebab(skill.name))
        parameters, settings, sections = case.parameters, case.settings, self.sections
        if case.repository:
            settings = {"repositories": [props.REPOSITORY], **settings}
        if case.pages:
            host = self.sites.enter_context(props.site(case.pages))
            parameters = props.at_site(parameters, host)
            sections = sections | {"network": {"allow": [], "private": [host]}}
        scout = scout.varied(parameters=parameters, settings=settings)
        usual = now - first_since(scout.config, now, zone)
        every = parse_duration(case.every) if case.every else usual
        if not 1 <= case.slots <= MAX_SLOTS:
            raise InvalidError(f"slots is {case.slots}; it must be from 1 to {MAX_SLOTS:,}.")
        replay = backtests.plan(
            scout,
            now - (case.slots - 1) * every,
            now + timedelta(seconds=1),
            every=every,
            plants=[
                _timed({"to": "now", **plant}, workspace, "from", "to") for plant in case.plant
            ],
            budget_usd=self.budget_usd,
            keep_notebooks=self.keep_notebooks,
        )
        replay.require_budget()
        world = replace(replay.world, settings=replace(workspace.settings, sections=sections))
        ledger = replay.ledger | workspace.store.dump("memory", *props.HISTORY)
        if case.note:
            replay = replace(replay, note=case.note, triggered_by="workflow")
        return replace(replay, world=world, ledger=ledger, label=case.name)

    def _workspace(self, skill: Skill, case: Case) -> Workspace:
        """Cases that differ only in their plants and parameters share one."""
        key = stable_id(
            skill.digest,
            case.tables,
            case.objects,
            case.memory,
            case.repository,
            case.now,
            case.timezone,
        )
        if key not in self._workspaces:
            root = Path(mkdtemp(prefix=f"{kebab(skill.name)}-", dir=self.folder))
            workspace = Workspace.create(root, case.timezone, str(case.now))
            _fill(workspace, skill, case)
            self._workspaces[key] = workspace
        return self._workspaces[key]


def _fill(workspace: Workspace, skill: Skill, case: Case) -> None:
    for table, parts in case.tables.items():
        for options in (dict(part) for part in parts if "file" in part):
            _load_file(workspace, skill, table, options)
        if streams := [part for part in parts if "file" not in part]:
            frame = build_table(table, streams, workspace.now(), workspace.zone)
            if table in props.HISTORY:
                props.add_history(workspace, table, frame.to_dicts())
                continue
            time = "timestamp" if "timestamp" in frame.columns else None
            load(workspace, frame, table=table, time=time)
    if case.repository:
        props.make_repository(workspace, case.repository)
    for kind, bodies in case.objects.items():
        objects = Metrics(workspace) if kind == "metric" else Objects(workspace, kind)
        for name, body in bodies.items():
            objects.save(name, **_timed(body, workspace, "at", "until"))
    for key, content in case.memory.items():
        # Dated long ago, so that the first slot has it too.
        Memory(replace(workspace, clock=Clock(_LONG_AGO))).remember(key, content)


def _load_file(workspace: Workspace, skill: Skill, table: str, options: Json) -> None:
    name = str(options.pop("file"))
    if name not in skill.files:
        raise NotFoundError(f"{skill.name} has no file {name!r}.{suggest(name, skill.files)}")
    if unknown := options.keys() - _FILE_OPTIONS:
        raise InvalidError(f"A file has no option {unknown.pop()!r}.{suggest('', _FILE_OPTIONS)}")
    write_atomically(path := workspace.root / "files" / name, skill.files[name])
    load(workspace, path, table=table, **options)


def _timed(values: Json, workspace: Workspace, *keys: str) -> Json:
    now, zone = workspace.now(), workspace.zone
    return values | {key: moment(values[key], now, zone) for key in keys if key in values}
