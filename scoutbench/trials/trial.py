"""A saved trial, and reading what it found."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import ClassVar, NamedTuple

from scoutbench.domain.records import Json, Listing, Record, stable_id
from scoutbench.errors import NotFoundError, RefusedError, suggest
from scoutbench.services.versions import diff_scouts, settings_of
from scoutbench.trials.cases import Case
from scoutbench.trials.comparison import Comparison, Standing
from scoutbench.trials.folder import Folder
from scoutbench.trials.grades import Grade, SavedGrade
from scoutbench.trials.plan import Arm, Plan
from scoutbench.trials.rubric import Criterion
from scoutbench.trials.tally import Entry
from scoutbench.trials.verdict import Decision


@dataclass(frozen=True, kw_only=True)
class TrialRow(Record):
    TABLE: ClassVar[str] = "trials"
    HEADLINE: ClassVar[tuple[str, ...]] = (
        "id",
        "scout",
        "status",
        "labels",
        "created_at",
        "applied",
    )

    id: str
    scout: str
    request: str
    """A digest of what was asked for, to tell a second start from another trial."""
    labels: list[str]
    status: str = "running"
    """running, done, interrupted, or budget if that ran out."""
    slots: int
    slots_done: int = 0
    budget_usd: float | None = None
    created_at: datetime
    applied: str | None = None


class Pair(NamedTuple):
    """Two variants' runs on the same data. One that did nothing of note under a probe is None."""

    now: datetime
    probe: str | None
    first: Entry | None
    second: Entry | None


@dataclass(frozen=True, repr=False)
class Trial:
    """As it stood when it was read. Read it again to count newer scores."""

    row: TrialRow
    folder: Folder
    saved: list[SavedGrade]

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def status(self) -> str:
        return self.row.status

    @cached_property
    def plan(self) -> Plan:
        return self.folder.plan()

    @property
    def finished(self) -> bool:
        """Whether every run is done. A model's grades may still be missing."""
        return self._comparison is not None

    @property
    def comparison(self) -> Comparison:
        if self._comparison is None:
            raise RefusedError(self.sentence)
        return self._comparison

    @property
    def outcome(self) -> str:
        return self._decision.outcome

    @property
    def winner(self) -> str | None:
        return self._decision.winner

    @property
    def rival(self) -> str:
        """The variant to set beside the baseline first: the winner, or else the most promising."""
        contest = self.comparison.contest
        return max(contest.rivals, key=lambda label: (label == self.winner, contest.rank(label)))

    @property
    def sentence(self) -> str:
        return self._decision.sentence

    @property
    def variants(self) -> Listing[Standing]:
        """The baseline first. Empty until every run is done."""
        return self.comparison.standings if self.finished else Listing()

    @property
    def caveats(self) -> list[str]:
        return self.comparison.caveats if self.finished else []

    @property
    def cost_usd(self) -> float:
        runs = sum(standing.cost_usd for standing in self.variants)
        return runs + sum(grade.cost_usd for grade in self.saved)

    @property
    def scope(self) -> str:
        return f"Trial {self.id}: {self.plan.describe(self.folder.workspace.zone)}"

    def arm(self, label: str) -> Arm:
        if label not in self.plan.labels:
            known = suggest(label, self.plan.labels)
            raise NotFoundError(f"Trial {self.id} has no variant {label!r}.{known}")
        return self.plan.arms[self.plan.labels.index(label)]

    def diff(self, label: str) -> str:
        """What applying this variant would change."""
        data, old, new = self.folder.workspace.data, self.plan.arms[0], self.arm(label)
        before, after = old.scout(data).skill, new.scout(data).skill
        return diff_scouts(before, settings_of(old.config), after, settings_of(new.config))

    def case(self, item: str) -> Case:
        return next(self.folder.cases([item]))

    def evidence(self, label: str, criterion: str) -> list[tuple[Entry, Grade]]:
        """Each run's verdict on one criterion: fails first, and last those it does not apply to."""
        grades = self.comparison.grades(
            self.arm(label).label, self.plan.rubric.criterion(criterion)
        )
        order = ("fail", "unknown", "pass", "not_applicable")
        return sorted(grades, key=lambda found: (order.index(found[1].verdict), found[0].slot))

    def slots(self, first: str, second: str) -> list[Pair]:
        """Those in which either variant reported, the real history before the probes."""
        tallies = (self.comparison.results.tallies[self.arm(n).label] for n in (first, second))
        mine, theirs = ({entry.slot: entry for entry in tally.entries} for tally in tallies)
        reported = {e.slot for e in (*mine.values(), *theirs.values()) if e.reports}
        return [
            Pair(slot[0], slot[2] or None, mine.get(slot), theirs.get(slot))
            for slot in sorted(reported, key=lambda slot: (bool(slot[2]), slot))
        ]

    def queue(self, *criteria: Criterion) -> list[str]:
        """The cases that any of these apply to, each once, in an order that tells nothing."""
        items = {item for criterion in criteria for item in self.comparison.items(criterion)}
        return sorted(items, key=lambda item: stable_id(self.id, item))

    def page(self) -> str:
        """One offline HTML file."""
        from scoutbench.trials.display import trial_page

        return trial_page(self)

    def to_json_value(self) -> Json:
        names = ("id", "status", "outcome", "winner", "sentence", "caveats", "cost_usd")
        return {
            **{name: getattr(self, name) for name in names},
            **{
                name: getattr(self.row, name)
                for name in ("scout", "slots", "slots_done", "applied")
            },
            "based_on": self.plan.version,
            "rubric_revision": self.plan.rubric.revision,
            "variants": self.variants or [{"label": label} for label in self.row.labels],
            "agreements": self.comparison.agreements if self.finished else [],
        }

    def __repr__(self) -> str:
        return f"{self.scope}\n{self.sentence}"

    def _repr_html_(self) -> str:
        from scoutbench.trials.display import trial_html

        return trial_html(self)

    @cached_property
    def _comparison(self) -> Comparison | None:
        if (results := self.folder.results()) is None:
            return None
        return Comparison(self.plan, results, self.saved, self.folder.workspace.zone)

    @property
    def _decision(self) -> Decision:
        if self._comparison is not None:
            return self._comparison.decision
        done = f"{self.row.slots_done:,} of {self.row.slots:,} runs"
        resume = f"scoutbench trial resume {self.id}"
        why = {
            "running": f"it is still running, at {done}.",
            "budget": f"the budget ran out after {done}. Carry on with: {resume} --budget-usd MORE",
        }.get(self.status, f"it was interrupted after {done}. Carry on with: {resume}")
        return Decision("inconclusive", f"Inconclusive: {why}")
