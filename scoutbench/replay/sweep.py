"""A grid of parameters over the same slots."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Unpack

from scoutbench.domain.records import Json, to_json
from scoutbench.errors import InvalidError
from scoutbench.replay import charts, display
from scoutbench.replay.backtest import Backtest
from scoutbench.replay.plan import Replay
from scoutbench.replay.spread import Options, run_replays

MAX_POINTS = 200


@dataclass(frozen=True, repr=False)
class Sweep:
    points: list[Json]
    """Each backtest's parameters."""
    backtests: list[Backtest]

    @property
    def rows(self) -> list[Json]:
        """Each point's figures. `best` marks those that no other beats on catches and noise."""
        whole = [b for b in self.backtests if b.catches and not (b.stopped or b.failures)]
        scores = [(backtest.caught, -backtest.other_per_week) for backtest in whole]
        best = {
            id(backtest)
            for backtest, own in zip(whole, scores, strict=True)
            if own[0] and not any(s != own and s[0] >= own[0] and s[1] >= own[1] for s in scores)
        }
        return [
            {"label": b.replay.label, "parameters": point, **b.figures(), "best": id(b) in best}
            for point, b in zip(self.points, self.backtests, strict=True)
        ]

    @property
    def columns(self) -> tuple[str, ...]:
        """Those of `rows` that say something here."""
        if any(backtest.catches for backtest in self.backtests):
            scored = ("caught", "incidents", "other_per_week", "median_delay", "best")
            return ("label", "reports", *scored, "failures")
        return "label", "reports", "per_week", "failures"

    @property
    def stopped(self) -> str | None:
        return next(filter(None, (backtest.stopped for backtest in self.backtests)), None)

    @property
    def caveats(self) -> list[str]:
        notes = [note for backtest in self.backtests for note in backtest.caveats]
        return list(dict.fromkeys(notes))[:10]

    @property
    def chart(self) -> Json:
        """Incidents caught against other reports; with no incidents, the reports a week."""
        return charts.trade_off(self.rows)

    def to_json_value(self) -> Json:
        return {"points": self.rows, "caveats": self.caveats}

    def __repr__(self) -> str:
        return "\n".join(f"{b.replay.label}: {b.headline}" for b in self.backtests)

    def _repr_html_(self) -> str:
        return display.result_html("", self.caveats, self.chart, self.rows, self.columns)


def sweep(replay: Replay, grid: Mapping[str, Iterable[Any]], **how: Unpack[Options]) -> Sweep:
    """Backtest every combination. The points share the budget evenly."""
    axes = {name: _values(name, values) for name, values in grid.items()}
    if not axes:
        raise InvalidError("A sweep needs a parameter to vary, such as sensitivity [0.5, 1, 2].")
    if (count := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise InvalidError(f"That grid has {count:,} points; the limit is {MAX_POINTS}.")
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    shared = replace(replay, budget_usd=replay.budget_usd and replay.budget_usd / count)
    replays = [shared.varied(_label(point), parameters=point) for point in points]
    return Sweep(points, run_replays(replays, **how))


def _values(name: str, values: object) -> list[Any]:
    listed = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(listed, list | tuple | range) or not listed:
        raise InvalidError(f"The grid gives {name} as {values!r}. Give a list, such as [1, 2].")
    return list({to_json(value): value for value in listed}.values())


def _label(point: Json) -> str:
    return ", ".join(f"{k}={v if isinstance(v, str) else to_json(v)}" for k, v in point.items())
