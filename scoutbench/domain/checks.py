"""Follow-up checks, which measure whether a fix worked."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from scoutbench.domain.records import Record
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError

MAX_OPEN_CHECKS = 5
OPEN_CHECK = ("waiting", "scheduled")
VERDICTS = ("passed", "failed", "inconclusive", "error")


@dataclass(frozen=True, kw_only=True)
class Threshold:
    lte: float | None = None
    gte: float | None = None
    between: list[float] | None = None

    def require_one(self) -> None:
        if sum(bound is not None for bound in (self.lte, self.gte, self.between)) != 1:
            raise InvalidError("Give exactly one of lte, gte and between.")
        if self.between is not None and (
            len(self.between) != 2 or self.between[0] > self.between[1]
        ):
            raise InvalidError("between takes [low, high].")

    def holds(self, value: float) -> bool:
        low, high = self.between or (self.gte, self.lte)
        return (low is None or value >= low) and (high is None or value <= high)

    def expectation(self) -> str:
        if self.between:
            return f"between {self.between[0]:g} and {self.between[1]:g}"
        return f"at most {self.lte:g}" if self.lte is not None else f"at least {self.gte:g}"


@dataclass(frozen=True, kw_only=True)
class Claim(Threshold):
    """What should hold once a report is resolved, and how to find out."""

    claim: str
    kind: str = "metric_threshold"
    """`metric_threshold` is measured by the scheduler; `agent` by a run of the scout."""
    query: str | None = None
    """Gives one number. `$since` is the start of the measured window."""
    metric: str | None = None
    traffic: str | None = None
    """A query that gives zero when nothing exercised the fix; by default, any row will do."""
    soak_hours: float = 24
    repeats: int = 0
    """How many more times it is measured after a pass, `soak_hours` apart."""
    expires_at: datetime | None = None

    def require_valid(self) -> None:
        text(self.claim, "A check's claim", 1000)
        one_of(self.kind, "A check's kind", ("metric_threshold", "agent"))
        if not (0 < self.soak_hours <= 24 * 365 and 0 <= self.repeats <= 365):
            raise InvalidError("soak_hours is above 0 and at most 8,760; repeats is 0 to 365.")
        if self.kind == "metric_threshold":
            self.require_one()
            if (self.query is None) == (self.metric is None):
                raise InvalidError("A metric_threshold check needs either a query or a metric.")


@dataclass(frozen=True, kw_only=True)
class Check(Claim, Record):
    TABLE: ClassVar[str] = "checks"
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "report_id", "claim", "status", "due_at", "result")

    id: str
    report_id: str
    scout: str
    created_at: datetime
    status: str = "waiting"
    """waiting (for resolution), scheduled, then passed, failed, inconclusive, error, expired or
    cancelled."""
    since: datetime | None = None
    due_at: datetime | None = None
    errors: int = 0
    retries: int = 0
    result: str | None = None
