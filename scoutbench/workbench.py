"""The way in. Wiring only: each service is imported when first asked for."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoutbench.domain.clock import TimeLike
from scoutbench.domain.records import new_id
from scoutbench.errors import BusyError
from scoutbench.render.notebook import register_displays
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    import polars as pl

    from scoutbench.analysis import Drivers
    from scoutbench.authoring.exploring import Exploring
    from scoutbench.authoring.patterns import Pattern
    from scoutbench.authoring.tuning import Tuning
    from scoutbench.delivery import Outbox
    from scoutbench.doctor import Checkup
    from scoutbench.domain.records import Listing
    from scoutbench.fleet import Fleet
    from scoutbench.lint import Flaw
    from scoutbench.patrol.health import Health
    from scoutbench.replay import Backtest
    from scoutbench.replay.incidents import Incidents
    from scoutbench.replay.service import Backtests, Named
    from scoutbench.running.watching import Watch
    from scoutbench.schedule.scheduler import Scheduler
    from scoutbench.schedule.tick import TickResult
    from scoutbench.schedule.workflows import Workflows
    from scoutbench.services.activity import ActivityLog
    from scoutbench.services.backup import Backups
    from scoutbench.services.checks import Checks
    from scoutbench.services.data import Data
    from scoutbench.services.distill import Distill
    from scoutbench.services.inbox import Inbox
    from scoutbench.services.memory import Memory
    from scoutbench.services.notes import Notes
    from scoutbench.services.objects import Metrics, Objects
    from scoutbench.services.recipes import Recipes
    from scoutbench.services.runs import Runs
    from scoutbench.services.scouts import Scouts
    from scoutbench.services.tables import Tables
    from scoutbench.services.versions import Versions
    from scoutbench.sources import Sources
    from scoutbench.tables.freshness import Freshness
    from scoutbench.tables.loading import Loaded
    from scoutbench.tables.profile import Profile
    from scoutbench.tables.reader import Params
    from scoutbench.tables.schema import Field
    from scoutbench.tables.series.grid import Series
    from scoutbench.tasks.service import Tasks
    from scoutbench.trials.rubrics import Rubrics
    from scoutbench.trials.service import Trials


class _Service:
    """A service that takes the workspace, named so that its module loads on first use."""

    def __init__(self, path: str, *arguments: str) -> None:
        self._module, _, self._name = path.rpartition(".")
        self._arguments = arguments

    def __get__(self, bench: "Workbench | None", _owner: type) -> Any:
        if bench is None:
            return self
        service = getattr(import_module(f"scoutbench.{self._module}"), self._name)
        return service(bench.workspace, *self._arguments)


def _service(path: str, *arguments: str) -> Any:
    return _Service(path, *arguments)


class Workbench:
    """One workspace. It holds no connection, so it may stay open beside the scheduler."""

    scouts: "Scouts" = _service("services.scouts.Scouts")
    fleet: "Fleet" = _service("fleet.Fleet")
    versions: "Versions" = _service("services.versions.Versions")
    inbox: "Inbox" = _service("services.inbox.Inbox")
    runs: "Runs" = _service("services.runs.Runs")
    memory: "Memory" = _service("services.memory.Memory")
    notes: "Notes" = _service("services.notes.Notes")
    checks: "Checks" = _service("services.checks.Checks")
    activity: "ActivityLog" = _service("services.activity.ActivityLog")
    data: "Data" = _service("services.data.Data")
    metrics: "Metrics" = _service("services.objects.Metrics")
    alerts: "Objects" = _service("services.objects.Objects", "alert")
    annotations: "Objects" = _service("services.objects.Objects", "annotation")
    views: "Objects" = _service("services.objects.Objects", "view")
    tables: "Tables" = _service("services.tables.Tables")
    backups: "Backups" = _service("services.backup.Backups")
    sources: "Sources" = _service("sources.Sources")
    outbox: "Outbox" = _service("delivery.Outbox")
    backtests: "Backtests" = _service("replay.service.Backtests")
    incidents: "Incidents" = _service("replay.incidents.Incidents")
    explore: "Exploring" = _service("authoring.exploring.Exploring")
    tuning: "Tuning" = _service("authoring.tuning.Tuning")
    rubrics: "Rubrics" = _service("trials.rubrics.Rubrics")
    trials: "Trials" = _service("trials.service.Trials")
    distill: "Distill" = _service("services.distill.Distill")
    recipes: "Recipes" = _service("services.recipes.Recipes")
    tasks: "Tasks" = _service("tasks.service.Tasks")
    scheduler: "Scheduler" = _service("schedule.scheduler.Scheduler")
    workflows: "Workflows" = _service("schedule.workflows.Workflows")

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        register_displays(workspace.zone)

    def __repr__(self) -> str:
        return f"Workbench({str(self.workspace.root)!r}, timezone={self.workspace.zone.key!r})"

    def load(self, *sources: Any, **options: Any) -> "Loaded":
        """Add files, folders, globs or frames to a table, all or nothing, and nothing twice."""
        from scoutbench.tables.loading import load

        return load(self.workspace, sources[0] if len(sources) == 1 else list(sources), **options)

    def sql(
        self, query: str, params: "Params" = None, *, now: TimeLike | None = None, **options: Any
    ) -> "pl.DataFrame":
        """Run one SELECT over the data and the state, as of `now`."""
        with self.data.observed(query):
            return self.data.reader(now).sql(query, params, **options)

    def series(self, *arguments: Any, **options: Any) -> "Series":
        """A table's measure on a complete grid of closed buckets."""
        return self.data.series(*arguments, **options)

    def drivers(self, *arguments: Any, now: TimeLike | None = None, **options: Any) -> "Drivers":
        """The segments of a table that explain a measure's change from `before` to `after`."""
        return self.data.reader(now).drivers(*arguments, **options)

    def profile(self) -> "Profile":
        """The tables with their freshness, the top events, the surfaces in use and the inbox."""
        return self.data.reader().profile()

    def schema(self, name: str = "events", *, table: str = "events") -> "Listing[Field]":
        """An event's properties, or a table's columns, with their types and common values."""
        return self.data.reader().schema(name, table=table)

    def freshness(self, table: str = "events") -> "Freshness":
        """Whether the table's silence is one that its own earlier weeks predict."""
        return self.data.reader().freshness(table)

    def watch(self, table: str = "events", measure: str = "count(*)", **options: Any) -> "Watch":
        """What `run.watch` would see and flag now, or as of `now=`."""
        from scoutbench.running.watching import Subject, Watch

        series = partial(self.series, now=options.pop("now", None))
        own = {key: options.pop(key) for key in ("direction", "sensitivity") if key in options}
        name, zone = options.pop("name", measure), self.workspace.zone
        subject = Subject(table=table, measure=measure, **options)
        return Watch.of(subject, series, name=name, zone=zone, **own)

    def backtest(
        self, scouts: "Named", start: TimeLike, end: TimeLike | None = None, **options: Any
    ) -> "Backtest":
        """What these scouts, or with None every enabled one, would have filed."""
        return self.backtests.run(scouts, start, end, **options)

    def patterns(self, *names: str) -> "Listing[Pattern]":
        """What `scouts.create` can start from, each with when to use it and its parameters."""
        from scoutbench.authoring.patterns import patterns

        return patterns(self.workspace.root, *names)

    def lint(self, *names: str, static: bool = False) -> "Listing[Flaw]":
        """The flaws of these scouts, or of all. Unless `static`, each also has a private run."""
        from scoutbench.lint import lint

        return lint(self.workspace, names, static=static)

    def tick(self) -> "TickResult":
        return self.scheduler.tick()

    def health(self) -> "Health":
        """What was not ok, what is overdue or stale, and whether the scheduler is running."""
        from scoutbench.patrol.health import health

        return health(self.workspace)

    def doctor(self, *, quick: bool = False) -> "Checkup":
        """What is wrong with the installation or the workspace, and what to do about it."""
        from scoutbench.doctor import examine

        return examine(self.workspace.root, now=self.workspace.clock.fixed, quick=quick)

    def snapshot(self, path: str | Path | None = None) -> Path:
        """Copy the state to a new file, which a DuckDB client may hold open without harm."""
        fresh = self.workspace.data / "snapshots" / f"{new_id()}.duckdb"
        return self.workspace.store.snapshot(Path(path or fresh))


def open(path: str | Path | None = None, *, now: TimeLike | None = None) -> Workbench:
    """The workspace at `path`, else the nearest one. `now` pins its clock."""
    workspace = Workspace.find(path, now)
    if any(workspace.spool.glob("*.json")):
        from scoutbench.ledger.spool import drain

        with suppress(BusyError):  # reading may still work, and the spool keeps
            drain(workspace)
    return Workbench(workspace)


def init(
    path: str | Path,
    *,
    timezone: str | None = None,
    fleet: bool = True,
    now: TimeLike | None = None,
) -> Workbench:
    """Make a workspace, with the workbench notebooks and, by default, the canonical scouts."""
    from scoutbench.services.setup import copy_notebooks

    bench = Workbench(Workspace.create(path, timezone, now))
    copy_notebooks(bench.workspace)
    if fleet:
        bench.fleet.sync()
    return bench
