"""Tools that prove a scout on history."""

from typing import Annotated, Any

from pydantic import Field

from scoutbench.domain.records import Json
from scoutbench.mcp.desk import Budget, Start, Toolbox, needs, picked
from scoutbench.mcp.scopes import BACKTEST

SHOWN_FAILURES = 3

Plants = Annotated[
    list[Json] | None,
    Field(
        description='Changes laid over the real rows, each a known incident: {"kind": "drop" | '
        '"spike" | "outage", "size": 0.5, "from": TIME, "to": "6h", "segment": {NAME: VALUE}}.'
    ),
]
_REPORT = ("created_at", "priority", "key", "title", "summary", "status", "onset", "until")


class Backtests(Toolbox):
    @needs(BACKTEST)
    def scout_backtest(
        self,
        name: str,
        start: Start,
        end: str | None = None,
        every: str | None = None,
        parameters: Json | None = None,
        plants: Plants = None,
        budget_usd: Budget = None,
    ) -> Json:
        """Replay a scout, paused or not, over history and see what it would have filed. Nothing
        live changes. Slots are `every` apart (by default, its schedule), up to `end` or now."""
        terms = {"every": every, "parameters": parameters, "budget_usd": budget_usd}
        found = self.bench.backtest(name, start, end, plants=plants or (), **terms, **self.how)
        return {
            **picked(found, "scope", "headline", "caveats", "catches"),
            "figures": found.figures(),
            "errors": [picked(run, "now", "error") for run in found.failures[:SHOWN_FAILURES]],
            "reports": [picked(report, *_REPORT) for report in found.reports],
        }

    @needs(BACKTEST)
    def scout_sweep(
        self,
        name: str,
        grid: dict[str, list[Any]],
        start: Start,
        end: str | None = None,
        every: str | None = None,
        plants: Plants = None,
        budget_usd: Budget = None,
    ) -> Any:
        """Backtest every combination of the parameter values in `grid`, such as
        {"sensitivity": [0.5, 1, 2]}."""
        terms: Json = {
            "grid": grid,
            "every": every,
            "plants": plants or (),
            "budget_usd": budget_usd,
        }
        return self.bench.backtests.sweep(name, start, end, **terms, **self.how)

    @needs(BACKTEST)
    def scout_test(self, name: str, budget_usd: Budget = None) -> Any:
        """Run the fire and stay-quiet cases in a scout's cases.yaml, on made-up tables."""
        return self.bench.backtests.test(name, budget_usd=budget_usd, **self.how)

    def incident_list(self, scout: str | None = None) -> Any:
        """The known incidents, which backtests and trials ought to catch."""
        return self.bench.incidents.list(scout)

    @needs(BACKTEST)
    def incident_add(self, name: str, start: str, end: str, scout: str | None = None) -> Any:
        """Mark a stretch of time in which something is known to have been wrong."""
        return self.bench.incidents.add(name, start, end, scout=scout)

    @needs(BACKTEST)
    def incident_remove(self, id: str) -> Any:
        """Remove a known incident."""
        return self.bench.incidents.remove(id)
