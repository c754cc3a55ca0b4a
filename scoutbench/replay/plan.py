"""The unit of work: some scouts, a stretch of time, and everything else that decides the result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from scoutbench.domain import slots
from scoutbench.domain.config import Config, checked_changes
from scoutbench.domain.records import stable_id
from scoutbench.domain.words import plural
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.ledger.request import World
from scoutbench.replay.incidents import Incident
from scoutbench.skills import Skill
from scoutbench.store.store import Rows
from scoutbench.tables.overlay import Plant
from scoutbench.tables.sql.snapshot import Snapshot

MAX_SLOTS = 100_000


@dataclass(frozen=True)
class Scout:
    """A config with its files. Neither has to be saved."""

    config: Config
    skill: Skill

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def parameters(self) -> dict[str, Any]:
        """As its notebook sees them: the defaults under what the config gives."""
        defaults = {name: declared.default for name, declared in self.skill.parameters.items()}
        return defaults | self.config.parameters

    def varied(
        self,
        *,
        parameters: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        skill: Skill | None = None,
    ) -> "Scout":
        """A copy with these changes, checked as `scoutbench config` checks them."""
        given = {f"parameters.{name}": value for name, value in (parameters or {}).items()}
        config = replace(self.config, **checked_changes(self.config, {**(settings or {}), **given}))
        scout = Scout(config, skill or self.skill)
        scout.skill.check_parameters(config.parameters)
        return scout


class Tick(NamedTuple):
    now: datetime
    due: list[tuple[datetime, str]]
    """Each scout's slot and name, in the order that their outcomes commit."""


@dataclass(frozen=True, kw_only=True)
class Replay:
    """Picklable and immutable: make a variant with `dataclasses.replace` or `varied`."""

    scouts: tuple[Scout, ...]
    world: World
    """The data files as they were listed when this was planned, and the plants."""
    start: datetime
    end: datetime | None
    """Slots fall before it. With None, each scout runs once, at `start`."""
    every: timedelta | None = None
    """In place of the scouts' own schedules."""
    ledger: Rows = field(default_factory=dict, repr=False)
    """The state that it starts from."""
    incidents: tuple[Incident, ...] = ()
    triggered_by: str = "schedule"
    note: str | None = None
    """Given to every run, as a workflow would. Such a run has no precheck."""
    budget_usd: float | None = None
    likely_usd: Mapping[str, float | None] = field(default_factory=dict)
    """For each scout that asks a model, what one run is likely to cost, if that can be known."""
    label: str = ""
    """Tells variants and repeats apart."""
    keep_notebooks: bool = False
    """Write every executed notebook. Those of a model-driven scout are always written."""
    keep_ledgers: frozenset[datetime] = frozenset()
    """The ticks before which the ledger is copied, for other replays to start from."""

    def __post_init__(self) -> None:
        if not self.scouts:
            raise InvalidError("There is no enabled scout to backtest. Name one, or make one.")
        if self.end is not None and self.end <= self.start:
            raise InvalidError("A backtest must end after it starts. Check --from and --to.")
        minute = timedelta(minutes=1)
        if self.every is not None and (self.every < minute or self.every % minute):
            raise InvalidError("Slots are a whole number of minutes apart, and at least one.")
        if self.budget_usd is not None and not self.budget_usd > 0:
            raise InvalidError(f"The budget is {self.budget_usd}; it must be above 0.")
        if self.world.overlay:
            catalog, overlay = self.world.catalog, self.world.overlay
            _ = Snapshot(catalog=catalog, now=self.start, zone="UTC", overlay=overlay).tables

    def __repr__(self) -> str:
        names = ", ".join(scout.config.short_name for scout in self.scouts)
        return f"Replay({names}, {self.slots:,} slots from {self.start.isoformat()})"

    @property
    def zone(self) -> ZoneInfo:
        return self.world.settings.zone

    @cached_property
    def id(self) -> str:
        """Equal for equal work, so that a saved outcome is reused only where it still holds."""
        scouts = [(scout.config, scout.skill.digest) for scout in self.scouts]
        data = self.world.catalog.load, self.world.overlay, self.world.replay, self.note
        return stable_id(self.label, scouts, self.start, self.every, self.triggered_by, data)

    @cached_property
    def configs(self) -> dict[str, Config]:
        """As the runs see them: enabled, filing, and on this replay's schedule."""
        changes: dict[str, Any] = {"enabled": True, "emit": True}
        if self.every:
            minutes = self.every // timedelta(minutes=1)
            changes |= {"run_interval_minutes": minutes, "run_cron_schedule": None}
        return {scout.name: replace(scout.config, **changes) for scout in self.scouts}

    @cached_property
    def ticks(self) -> list[Tick]:
        due: dict[datetime, list[tuple[datetime, str]]] = defaultdict(list)
        room = MAX_SLOTS
        for name, config in self.configs.items():
            wait = slots.offset(config) if self.end else timedelta()
            for slot in islice(self._slots(config), room + 1):
                due[slot + wait].append((slot, name))
                room -= 1
            if room < 0:
                raise InvalidError(
                    f"That is more than {MAX_SLOTS:,} slots. Shorten the range, or widen --every."
                )
        if not due:
            raise InvalidError("No slot falls in that range. Lengthen it, or give --every.")
        return [Tick(now, sorted(due[now])) for now in sorted(due)]

    @cached_property
    def slots(self) -> int:
        return sum(len(tick.due) for tick in self.ticks)

    @cached_property
    def first_since(self) -> datetime:
        first = self.ticks[0]
        return min(slots.first_since(self.configs[n], first.now, self.zone) for _, n in first.due)

    def varied(self, label: str = "", **changes: Any) -> "Replay":
        """A copy in which every scout has the changes that `Scout.varied` takes."""
        scouts = tuple(scout.varied(**changes) for scout in self.scouts)
        return replace(self, scouts=scouts, label=label)

    def planted(self, plants: Sequence[Plant]) -> "Replay":
        """A copy with these plants as well. Each counts as a known incident."""
        overlay = (*self.world.overlay, *plants)
        incidents = (*self.incidents, *map(Incident.of_plant, plants))
        return replace(self, world=replace(self.world, overlay=overlay), incidents=incidents)

    @property
    def cost_note(self) -> str:
        """What playing this once is likely to cost. Empty if no model takes part."""
        costs = [self.likely_usd[n] for t in self.ticks for _, n in t.due if n in self.likely_usd]
        if None in costs:
            return "Its likely cost is not known: it needs a model with a price, or a past run."
        total = sum(filter(None, costs))
        return f"The likely cost of {plural(len(costs), 'slot')} is ${total:,.2f}." if total else ""

    def require_budget(self) -> None:
        for scout in self.scouts:
            if scout.skill.notebook is None and self.budget_usd is None:
                raise RefusedError(
                    f"A model runs {scout.config.short_name}, so each slot costs money. Set a "
                    f"limit with --budget-usd (budget_usd in Python). {self.cost_note}".strip()
                )

    def _slots(self, config: Config) -> Iterator[datetime]:
        first, end = self.start, self.end
        if end is None:
            return iter([first])
        if config.run_cron_schedule:
            first = slots.slot_after(config, first - timedelta(microseconds=1), self.zone)
        return takewhile(lambda slot: slot < end, slots.slots_from(config, first, self.zone))
