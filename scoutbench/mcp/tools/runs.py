"""Tools that run scouts, and read how they ran."""

from typing import Any

from scoutbench.domain.records import Json, plain
from scoutbench.domain.runs import RunResult
from scoutbench.mcp.desk import Limit, Toolbox, needs, picked
from scoutbench.mcp.scopes import BACKTEST, RUN

SHOWN_ROWS = 5


class Runs(Toolbox):
    def scout_health(self) -> Json:
        """What needs a person, whether the scheduler is running, and each scout's last 30 days."""
        health: Json = plain(self.bench.health())
        for scout in health["scouts"]:
            del scout["recent_runs"]
        return health

    def scout_run_list(
        self, name: str | None = None, status: str | None = None, limit: Limit = 20
    ) -> Any:
        """Runs, newest first. A status is ok, noop, partial, blocked or failed."""
        runs = self.bench.runs.list(scout=name, status=status, limit=limit)
        return [picked(run, *RunResult.HEADLINE, "dry_run") for run in runs]

    def scout_run_get(self, id: str) -> Json:
        """One run: its error, how each finding was sorted, and its queries with first rows."""
        runs = self.bench.runs
        queries = [query | {"head": query["head"][:SHOWN_ROWS]} for query in runs.queries(id)]
        return {**plain(runs.get(id)), "queries": queries}

    def scout_precheck_test(self, name: str, query: str | None = None) -> Any:
        """Whether the scout's precheck, or `query` in its place, would start a scheduled run now.
        A query may hold {since}, {now} and {interval_minutes}."""
        return self.bench.scouts.precheck(name, query)

    @needs(BACKTEST)
    def scout_dry_run(
        self, name: str, parameters: Json | None = None, note: str | None = None
    ) -> Any:
        """Run a scout now and see what it would file. No report, memory or record changes."""
        return self._run(name, parameters=parameters, note=note, dry_run=True)

    @needs(RUN)
    def scout_run(self, name: str, parameters: Json | None = None, note: str | None = None) -> Any:
        """Run a scout now, paused or not. Its reports are filed and delivered."""
        return self._run(name, parameters=parameters, note=note)

    def _run(self, name: str, **options: Any) -> RunResult:
        run = self.bench.scouts.run(name, **options)
        details = picked(run, "id", "dry_run", "parameters", "note")
        self.bench.activity.add("run", run.scout, None, details)
        return run
