"""Probes: changes planted one at a time across a trial's history, from slight to glaring.

Real incidents are too few to tell variants apart. Each probe is tried alone, from the ledger that
its variant had reached without it, so it neither hides another nor widens a detector's band.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any

import numpy as np

from scoutbench.domain.clock import parse_duration
from scoutbench.errors import InvalidError, ScoutbenchError
from scoutbench.replay import Backtest, Replay
from scoutbench.replay.planting import has_rows, plant_from
from scoutbench.replay.sensitivity import SIZES
from scoutbench.tables.overlay import MAX_SPIKE, Plant
from scoutbench.tables.sql import literal, quote_name

DEFAULT_PROBES = 40
MAX_PROBES = 500
SHORTEST = timedelta(hours=6)
SETTLING = timedelta(hours=1)
"""A bucket may close a little after its end."""
LADDER = (2, 40)
"""A watched measure's probes move it by from 2 to 40 times its usual distance from its median."""
_DAY = timedelta(days=1)
_GOLDEN = 0.6180339887
_CONDITION = re.compile(r"(?:filter\s*\(\s*(?:where\b)?|count_?if\s*\()(.*)\)\s*$", re.I | re.S)


def probes_for(replay: Replay, models: Sequence[Mapping[str, Any]], count: int) -> list[Plant]:
    """Probes like `models`, which are plants without times; with none, for the scout's measure.

    There are none for a scout that does not say what it watches.
    """
    if not models:
        try:
            return list(_for_measure(replay, count))
        except ScoutbenchError:  # the scout's own runs will fail, and say why
            return []
    if not (windows := _windows(replay, count)):
        return []
    found = []
    for index, ((start, end), step) in enumerate(zip(windows, _steps(len(windows)), strict=True)):
        model = models[index % len(models)]
        plant = plant_from({**model, "start": start, "end": end}, replay)
        low, high = SIZES[plant.kind][0], SIZES[plant.kind][-1]
        sized = plant if "size" in model else replace(plant, size=_between(low, high, step))
        found += [sized] if has_rows(sized, replay) else []
    if not found:
        raise InvalidError("No row in that range matches the plant. Check its table and segment.")
    return found


def slots_of(probe: Plant, replay: Replay) -> slice:
    """The ticks from the first that could notice it to the first that has seen it all."""
    times = [tick.now for tick in replay.ticks]
    bucket = min(_bucket(replay), probe.end - probe.start)
    first = bisect_left(times, probe.start + bucket) if bucket else bisect_right(times, probe.start)
    return slice(first, bisect_left(times, probe.end + SETTLING) + 1)


def stretches(whole: Backtest, probes: Sequence[Plant], spans: Sequence[slice]) -> Iterator[Replay]:
    """For each probe, in order, a replay of its slots from the ledger as it then stood."""
    replay = whole.replay
    slots = [*(tick.due[0][0] for tick in replay.ticks), replay.end]
    for probe, span in zip(probes, spans, strict=True):
        first = replay.ticks[span.start]
        ledger = whole.ledgers[first.now]
        part = replace(replay, start=first.due[0][0], end=slots[span.stop], ledger=ledger)
        yield replace(part, incidents=(), keep_ledgers=frozenset()).planted([probe])


def _bucket(replay: Replay) -> timedelta:
    try:
        return parse_duration(replay.scouts[0].parameters.get("bucket", timedelta()))
    except InvalidError:  # such as a month, or a parameter that means something else
        return timedelta()


def _windows(replay: Replay, count: int) -> list[tuple[datetime, datetime]]:
    """Evenly spread, apart from each other, and clear of known incidents."""
    if len(replay.ticks) < 2 or not count:
        return []
    times = [tick.now for tick in replay.ticks]
    length = max(min(times[1] - times[0], _DAY), _bucket(replay), SHORTEST)
    # Whole days start at midnight, so that a probe is not halved between two buckets.
    daily = length > _DAY / 2
    length = max(length, _DAY) if daily else length
    free: list[tuple[datetime, datetime]] = []
    for now in times:
        local = now.astimezone(replay.zone).replace(minute=0, second=0, microsecond=0)
        local = local.replace(hour=0) if daily else local
        start, end = local.astimezone(UTC), (local + length).astimezone(UTC)
        inside = replay.first_since <= start and end + SETTLING <= times[-1]
        known = any(one.overlaps(start - length, end + length) for one in replay.incidents)
        if inside and not known and (not free or free[-1][1] <= start):
            free.append((start, end))
    places = np.linspace(0, len(free) - 1, min(count, len(free))).round().astype(int)
    return [free[place] for place in places]


def _for_measure(replay: Replay, count: int) -> Iterator[Plant]:
    watched = replay.scouts[0].parameters
    windows = _windows(replay, count * 3 // 2)
    if not (windows and all(isinstance(watched.get(name), str) for name in ("table", "measure"))):
        return
    # Where the measure is zero there is nothing to scale, and every variant would miss it.
    values = {w: v for w, v in zip(windows, _measured(replay, watched, windows), strict=True) if v}
    if not values:
        return
    level = median(values.values())
    usual = max(
        median(abs(v - level) for v in values.values()) / median(map(abs, values.values())), 0.01
    )
    # The most ordinary times, since one that is a real problem already is no test of a probe.
    ordinary = sorted(values, key=lambda window: abs(values[window] - level))[:count]
    if (model := _lever(replay, watched, ordinary[0])) is None:
        return
    direction = watched.get("direction", "both")
    for index, step in enumerate(_steps(len(ordinary))):
        size = min(_between(usual * LADDER[0], usual * LADDER[1], step), MAX_SPIKE)
        start, end = sorted(ordinary)[index]
        placed = replace(model, start=start, end=end, size=size)
        # A drop of everything would be an outage, which the harness reports for any variant.
        falls = direction == "down" or (direction != "up" and index % 2 and size < 0.9)
        share = round(min(size / (1 + size), 0.95), 3)
        yield replace(placed, kind="drop", size=share) if falls else placed


def _steps(count: int) -> list[float]:
    """Rungs from 0 to 1, dealt out so that no size coincides with a season or a weekday."""
    ranks = np.argsort(np.argsort(np.arange(1, count + 1) * _GOLDEN % 1))
    return [int(rank) / max(count - 1, 1) for rank in ranks]


def _lever(
    replay: Replay, watched: Mapping[str, Any], window: tuple[datetime, datetime]
) -> Plant | None:
    """A spike that moves the measure: more rows, more of those that it counts, or larger values."""
    table = replay.world.reader(window[1]).snapshot.table(watched["table"])
    rows = Plant(
        kind="spike", table=table.name, start=window[0], end=window[1], where=watched.get("where")
    )
    levers = [rows]
    if counted := _CONDITION.search(watched["measure"]):
        levers.append(replace(rows, where=counted[1]))
    names = re.findall(r"[$\w]+", watched["measure"])
    levers += [
        replace(rows, column=n) for n in names if n in table.columns or n in table.properties
    ]
    [before] = _measured(replay, watched, [window])
    for lever in levers:
        try:
            [after] = _measured(replay, watched, [window], lever)
        except ScoutbenchError:  # such as scaling a column of text
            continue
        if before and after and after / before > 1.25:
            return lever
    return None


def _measured(
    replay: Replay,
    watched: Mapping[str, Any],
    windows: list[tuple[datetime, datetime]],
    *overlay: Plant,
) -> list[float | None]:
    reader = replace(replay.world, overlay=overlay, replay=False).reader(windows[-1][1])
    table = reader.snapshot.table(watched["table"])
    clock = quote_name(table.time or "")
    places = " ".join(
        f"when {clock} >= {literal(start)} and {clock} < {literal(end)} then {index}"
        for index, (start, end) in enumerate(windows)
    )
    value = f"({watched['measure']}) / nullif({watched.get('per') or 1}, 0)"
    rows = reader.sql(
        f"select case {places} end as __sb_window, ({value})::double from {quote_name(table.name)} "
        f"where {clock} >= {literal(windows[0][0])} "
        f"and ({watched.get('where') or 'true'}) group by 1",
        guarded=True,
    )
    found = dict(rows.fill_nan(None).iter_rows())
    return [found.get(index) for index in range(len(windows))]


def _between(low: float, high: float, step: float) -> float:
    return float(f"{low * (high / low) ** step:.3g}")
