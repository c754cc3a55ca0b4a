"""The smallest change that a scout notices, found by planting changes in its own history."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, Unpack

from scoutbench.domain.clock import DurationLike, format_duration, parse_duration
from scoutbench.domain.records import Json, Listing
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.replay import charts, display
from scoutbench.replay.backtest import Backtest
from scoutbench.replay.incidents import Incident
from scoutbench.replay.plan import Replay
from scoutbench.replay.planting import has_rows, plant_from
from scoutbench.replay.player import Player
from scoutbench.replay.scoring import catch, median_delay
from scoutbench.replay.spread import Options, run_replays
from scoutbench.tables.overlay import Plant

SIZES = {
    "drop": (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0),
    "spike": (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 9.0),
    "new_value": (0.01, 0.03, 0.1, 0.3, 1.0),
    "outage": (1.0,),
}
RELIABLE = 0.8
MAX_PLANTS = 500
PATIENCE = 3
"""How many slots after a plant's end a scout has to notice it."""

_DAY = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class Level:
    """What became of the plants of one size."""

    size: float
    planted: int
    noticed: int
    median_delay: timedelta | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Sensitivity:
    plants: list[Plant]
    """One for each window, at the largest size."""
    levels: Listing[Level]
    baseline: Backtest
    """The same history with nothing planted."""
    backtests: list[Backtest]

    @property
    def smallest(self) -> Level | None:
        """From this size up, at least 4 plants in 5 were noticed."""
        found = None
        for level in reversed(self.levels):
            if level.noticed < RELIABLE * level.planted:
                break
            found = level
        return found

    @property
    def stopped(self) -> str | None:
        return next(filter(None, (b.stopped for b in (self.baseline, *self.backtests))), None)

    @property
    def headline(self) -> str:
        if not self.levels:
            return "It stopped before any plant had been tried."
        plant, level = self.plants[0], self.smallest or self.levels[-1]
        kind, length = plant.kind.replace("_", " "), format_duration(plant.end - plant.start)
        what = "An outage" if plant.kind == "outage" else f"A {kind} of {level.size:.0%}"
        tally = f"{what} for {length} is noticed {level.noticed} times in {level.planted}"
        if self.smallest is None or level.median_delay is None:
            return f"Nothing tried is noticed reliably. {tally}."
        less = " Smaller ones are not noticed reliably." if level != self.levels[0] else ""
        return f"{tally}, after a median of {format_duration(level.median_delay)}.{less}"

    @property
    def caveats(self) -> list[str]:
        notes = self.baseline.caveats
        if failed := [run for backtest in self.backtests for run in backtest.failures]:
            notes.append(f"{len(failed):,} runs on planted data failed: {failed[0].summary}")
        if self.stopped and not self.baseline.stopped:
            notes.append("It stopped early, so some plants were not tried.")
        return notes

    @property
    def chart(self) -> Json:
        return charts.sensitivity_curve(self.levels, self.plants[0].kind if self.plants else "drop")

    @property
    def rows(self) -> list[Json]:
        return [vars(level) | {"size": f"{level.size:.0%}"} for level in self.levels]

    def to_json_value(self) -> Json:
        names = ("headline", "smallest", "levels", "plants", "caveats", "stopped")
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return self.headline

    def _repr_html_(self) -> str:
        return display.result_html(self.headline, self.caveats, self.chart, self.rows)


def sensitivity(
    replay: Replay,
    plant: Mapping[str, Any],
    *,
    sizes: Sequence[float] | None = None,
    length: DurationLike | None = None,
    windows: int = 5,
    **how: Unpack[Options],
) -> Sensitivity:
    """Plant each size, alone, in each of some windows in which the scout is otherwise quiet.

    `plant` has `Plant`'s fields, but for its times and size. Each planted stretch starts from the
    ledger of the unplanted backtest, so it costs a few slots and still knows all that came before.
    """
    if len(replay.scouts) > 1 or len(replay.ticks) < 2:
        raise InvalidError("A sensitivity curve is of one scout, over a range of many slots.")
    gap = replay.ticks[1].now - replay.ticks[0].now
    span = max(gap, timedelta(hours=6)) if length is None else parse_duration(length)
    model = plant_from({**plant, "start": replay.start, "end": span}, replay)
    given = validated(list[float], sizes or SIZES[model.kind], "The sizes")
    ladder = [replace(model, size=size).size for size in sorted(set(given))]
    if not 1 <= windows * len(ladder) <= MAX_PLANTS:
        raise InvalidError(f"Windows times sizes must be from 1 to {MAX_PLANTS}.")
    has_rows(model, replay)  # so that a wrong name is refused before the long part

    # The unplanted backtest and the planted ones get half of the budget each.
    half = replay.budget_usd and replay.budget_usd / 2
    [baseline] = run_replays([replace(replay, budget_usd=half)], **how)
    plants = [] if baseline.stopped else _place(replace(model, size=ladder[-1]), baseline, windows)
    share = half and half / max(len(plants) * len(ladder), 1)
    replays = [
        replace(stretch, budget_usd=share).planted([replace(placed, size=size)])
        for placed, stretch in zip(plants, _stretches(baseline, plants), strict=True)
        for size in ladder
    ]
    backtests = run_replays(replays, **how)
    levels: Listing[Level] = Listing()
    for place, size in enumerate(ladder):
        tried = (b for b in backtests[place :: len(ladder)] if not b.stopped)
        if catches := [catch(b.replay.incidents[-1], b.flags) for b in tried]:
            noticed, delay = sum(found.caught for found in catches), median_delay(catches)
            levels.append(
                Level(size=size, planted=len(catches), noticed=noticed, median_delay=delay)
            )
    return Sensitivity(plants=plants, levels=levels, baseline=baseline, backtests=backtests)


def _place(model: Plant, baseline: Backtest, count: int) -> list[Plant]:
    """One quiet window with rows in it from each of `count` equal parts of the range."""
    replay, length = baseline.replay, model.end - model.start
    slots = (tick.now for tick in replay.ticks[:-PATIENCE])
    last = replay.ticks[-min(PATIENCE, len(replay.ticks))].now
    starts = sorted({_aligned(slot, length, replay) for slot in slots})
    starts = [start for start in starts if replay.start <= start <= last - length]
    plants: list[Plant] = []
    for part in range(count):
        own = starts[part * len(starts) // count : (part + 1) * len(starts) // count]
        # Each part is entered at another depth, or all would fall at one time of the day or week.
        turn = int(len(own) * ((part + 1) * 0.618 % 1))
        placed = (replace(model, start=s, end=s + length) for s in own[turn:] + own[:turn])
        quiet = (p for p in placed if _is_quiet(p, baseline))
        plants += islice((p for p in islice(quiet, 50) if has_rows(p, replay)), 1)
    if not plants:
        raise RefusedError(
            f"No {format_duration(length)} in that range are both free of reports and hold rows "
            f"that match the plant. Lengthen the range, or check the segment. {baseline.headline}"
        )
    return plants


def _is_quiet(plant: Plant, baseline: Backtest) -> bool:
    """With a slot to spare on each side, or the plant would only prolong a real report."""
    gap = baseline.replay.ticks[1].now - baseline.replay.ticks[0].now
    around = replace(plant, start=plant.start - gap, end=plant.end + gap)
    return not catch(Incident.of_plant(around), baseline.flags).caught


def _aligned(moment: datetime, length: timedelta, replay: Replay) -> datetime:
    """On a bucket's edge, so that a plant is not halved between two."""
    local = moment.astimezone(replay.zone).replace(minute=0, second=0, microsecond=0)
    return (local.replace(hour=0) if length >= _DAY else local).astimezone(UTC)


def _stretches(baseline: Backtest, plants: list[Plant]) -> list[Replay]:
    """For each plant, the slots that could notice it, and the ledger as it stood before them."""
    replay, stretches = baseline.replay, []
    player = Player(replay, {outcome.ticket.id: outcome for outcome in baseline.outcomes})
    times = [tick.now for tick in replay.ticks]
    slots = [*(tick.due[0][0] for tick in replay.ticks), replay.end]
    for plant in plants:
        first = bisect_right(times, plant.start)
        stop = min(bisect_right(times, plant.end) + PATIENCE, len(times))
        ledger = player.wind_to(times[first]).dump()
        start = replay.ticks[first].due[0][0]
        stretches.append(replace(replay, start=start, end=slots[stop], ledger=ledger, incidents=()))
    return stretches
