"""Verdicts, and counting them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from scoutbench.domain.records import Record
from scoutbench.errors import describe_error

Verdict = Literal["pass", "fail", "unknown", "not_applicable"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
MAX_REASON = 2_000


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    reason: str = ""
    evidence: str = ""
    crashed: bool = False

    @classmethod
    def of_crash(cls, error: Exception) -> "Grade":
        reason = f"The grader crashed. {describe_error(error)}"
        return cls("unknown", reason[:MAX_REASON], crashed=True)


@dataclass(frozen=True, kw_only=True)
class SavedGrade(Grade, Record):
    """A person's or a model's. It holds for every run of the trial that did the same."""

    TABLE: ClassVar[str] = "trial_grades"
    IDENTITY: ClassVar[tuple[str, ...]] = ("trial_id", "item", "criterion", "grader")

    trial_id: str
    item: str
    criterion: str
    grader: str
    cost_usd: float = 0.0


@dataclass(frozen=True)
class Counts:
    passed: int
    failed: int
    unknown: int
    not_applicable: int

    @classmethod
    def of(cls, grades: Iterable[Grade]) -> "Counts":
        counted = Counter(grade.verdict for grade in grades)
        return cls(*(counted[verdict] for verdict in VERDICTS))

    @property
    def score(self) -> float | None:
        decided = self.passed + self.failed
        return self.passed / decided if decided else None

    @property
    def coverage(self) -> float | None:
        """The share of the verdicts that apply which are a pass or a fail."""
        decided = self.passed + self.failed
        return decided / (decided + self.unknown) if decided or self.unknown else None

    def to_json_value(self) -> dict[str, float | None]:
        counts = dict(zip(VERDICTS, vars(self).values(), strict=True))
        return {**counts, "score": self.score, "coverage": self.coverage}
