"""Everything that decides a trial's result, frozen when it starts and kept in its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict
from zoneinfo import ZoneInfo

from scoutbench.analysis.results import plural
from scoutbench.domain.clock import DurationLike, TimeLike, format_time
from scoutbench.domain.config import Config
from scoutbench.errors import InvalidError
from scoutbench.ledger.scouts import version_id
from scoutbench.replay import Incident, Replay, Scout
from scoutbench.replay.planting import PlantLike
from scoutbench.replay.service import Backtests
from scoutbench.skills.archive import archived_skill
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.overlay import Plant
from scoutbench.trials.probes import DEFAULT_PROBES, MAX_PROBES, probes_for, slots_of
from scoutbench.trials.rubric import Rubric
from scoutbench.trials.rubrics import Rubrics
from scoutbench.trials.variants import BASELINE, Variant, behaviour
from scoutbench.trials.verdict import DEFAULT_TOLERANCE
from scoutbench.workspace import Workspace

MAX_REPEATS = 50
MAX_RUNS = 200_000
TRIGGER = "experiment"


class Terms(TypedDict, total=False):
    """What a trial is run on. With no `start`, that is the present, on a copy of the live state."""

    start: TimeLike | None
    end: TimeLike | None
    every: DurationLike | None
    repeats: int
    plants: Sequence[PlantLike]
    """One with times is laid over the whole history. One without is the model for the probes."""
    probes: int | None
    tolerance: float


@dataclass(frozen=True, kw_only=True)
class Arm:
    """A variant made whole: the config and files that run."""

    label: str
    changes: str
    config: Config
    files: str
    """The digest of its archived files."""
    behaviour: str

    def scout(self, data: Path) -> Scout:
        return Scout(self.config, archived_skill(data, self.config.name, self.files))


@dataclass(frozen=True, kw_only=True)
class Plan:
    arms: list[Arm]
    """The baseline first."""
    rubric: Rubric
    start: datetime
    end: datetime | None
    every: timedelta | None
    repeats: int
    tolerance: float
    incidents: list[Incident]
    plants: list[Plant]
    probes: list[Plant]
    catalog: Catalog = field(repr=False)
    slots: int
    probe_slots: int

    @property
    def version(self) -> str:
        """The scout's version that the variants are based on."""
        return version_id(self.arms[0].config, self.arms[0].files)

    @property
    def runs(self) -> int:
        return (self.slots + self.probe_slots) * len(self.arms) * self.repeats

    @cached_property
    def labels(self) -> list[str]:
        return [arm.label for arm in self.arms]

    def describe(self, zone: ZoneInfo) -> str:
        start, end = format_time(self.start, zone), format_time(self.end, zone)
        when = f"{plural(self.slots, 'slot')} from {start} to {end}" if end else f"at {start}"
        parts = [
            f"{self.arms[0].config.short_name} and {plural(len(self.arms) - 1, 'variant')}",
            f"{when} ({zone.key})",
            *([plural(self.repeats, "repeat")] if self.repeats > 1 else []),
            *([plural(len(self.probes), "probe")] if self.probes else []),
        ]
        return ", ".join(parts) + "."


@dataclass(frozen=True)
class Draft:
    """A plan with what goes beside it on disk: the baseline's replay, and each variant's files."""

    plan: Plan
    replay: Replay
    scouts: list[Scout]


def draft(workspace: Workspace, name: str, variants: Sequence[Variant], terms: Terms) -> Draft:
    repeats, count = terms.get("repeats", 1), terms.get("probes")
    tolerance = terms.get("tolerance", DEFAULT_TOLERANCE)
    if not 1 <= repeats <= MAX_REPEATS:
        raise InvalidError(f"Repeats must be from 1 to {MAX_REPEATS}.")
    if count is not None and not 0 <= count <= MAX_PROBES:
        raise InvalidError(f"Probes must be from 0 to {MAX_PROBES}.")
    if not 0 < tolerance < 1e6:
        raise InvalidError("The tolerance is a number of other reports a week, above 0.")
    given = terms.get("plants", ())
    models = [plant for plant in given if isinstance(plant, Mapping) and _is_untimed(plant)]
    replay = Backtests(workspace).plan(
        name,
        terms.get("start"),
        terms.get("end"),
        every=terms.get("every"),
        plants=[plant for plant in given if plant not in models],
        triggered_by=TRIGGER,
    )
    saved = replay.scouts[0]
    scouts = [saved, *(variant.of(saved, workspace) for variant in variants)]
    _check_size(replay.slots * len(scouts) * repeats)
    probes = probes_for(replay, models, DEFAULT_PROBES if count is None else count)
    if not probes and (count or (models and count is None)):
        raise InvalidError(
            "No probe could be placed. They need a range of several slots, and a scout with the "
            'parameters `table` and `measure`, or else a plant such as {"kind": "spike"}.'
        )
    described = [Variant(label=BASELINE), *variants]
    plan = Plan(
        arms=[_arm(variant, scout) for variant, scout in zip(described, scouts, strict=True)],
        rubric=Rubrics(workspace).get(name),
        start=replay.start,
        end=replay.end,
        every=replay.every,
        repeats=repeats,
        tolerance=tolerance,
        incidents=list(replay.incidents),
        plants=list(replay.world.overlay),
        probes=probes,
        catalog=replay.world.catalog,
        slots=replay.slots,
        probe_slots=sum(len(replay.ticks[slots_of(probe, replay)]) for probe in probes),
    )
    _check_size(plan.runs)
    return Draft(plan, replay, scouts)


def _arm(variant: Variant, scout: Scout) -> Arm:
    return Arm(
        label=variant.label,
        changes=variant.changes,
        config=scout.config,
        files=scout.skill.digest,
        behaviour=behaviour(scout),
    )


def _is_untimed(plant: Mapping[str, Any]) -> bool:
    return plant.keys().isdisjoint(("from", "to", "start", "end"))


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InvalidError(
            f"That is {runs:,} runs; the limit is {MAX_RUNS:,}. Shorten the range, widen --every, "
            "or drop variants or repeats."
        )
