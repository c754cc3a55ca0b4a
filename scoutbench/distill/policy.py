"""Whether a piece of work may become a skill. It reads nothing but the trace."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from scoutbench.distill.feedback import CORRECTION, POSITIVE, UNCLEAR, signals_in
from scoutbench.distill.kinds import is_sql, kind_of, queries_data
from scoutbench.distill.trace import Trace
from scoutbench.distill.wording import found, prose

VERSION = 1
"""Raise it whenever a trace could be judged differently. Candidates start afresh with it."""

NEGATIVE = {
    "data_query_tool": "it queries data, which belongs in a recipe",
    "unmatched_field": "a field was unmatched or ambiguous",
    "query_error": "a query failed",
    "tool_error": "a tool failed",
    "user_correction": "the user corrected it",
    "hedged_answer": "the answer hedges",
}
REASONS = NEGATIVE | {
    "no_steps": "it has no steps to repeat",
    "no_positive_signal": "the user has not kept, liked, copied or reused it",
    "unclear_feedback": "some feedback could be a correction",
    "positive_signal": "the user kept, liked, copied or reused it, and nothing went wrong",
}


@dataclass(frozen=True, kw_only=True)
class Signals:
    """Counts alone, so that storing them stores no text."""

    steps: int
    data_query_tool: int
    unmatched_field: int
    query_error: int
    tool_error: int
    user_correction: int
    hedged_answer: int
    positive: list[str]
    unclear_feedback: int = 0
    policy_version: int = VERSION

    def with_feedback(self, feedback: Iterable[str]) -> "Signals":
        """A later `keep` settles the unclear remarks before it."""
        read: list[str] = []
        unclear = self.unclear_feedback
        for signals in map(signals_in, feedback):
            read += signals
            unclear = 0 if "keep" in signals else unclear + (UNCLEAR in signals)
        return replace(
            self,
            positive=[name for name in POSITIVE if name in (*self.positive, *read)],
            user_correction=self.user_correction + read.count(CORRECTION),
            unclear_feedback=unclear,
        )

    def with_feedback_of(self, earlier: "Signals") -> "Signals":
        """For the same work seen again, whose trace may lack what the user said since."""
        return replace(
            self.with_feedback(earlier.positive),
            user_correction=max(self.user_correction, earlier.user_correction),
            unclear_feedback=max(self.unclear_feedback, earlier.unclear_feedback),
        )


@dataclass(frozen=True, kw_only=True)
class Judgement:
    decision: str
    """block, observe or allow."""
    task_kind: str
    reasons: list[str]
    signals: Signals

    @property
    def why(self) -> str:
        return explain(self.reasons)


def judge(trace: Trace) -> Judgement:
    # Some tools return an error as a result, but the words inside a query tell nothing.
    notes = ["" if s.ok and queries_data(s) and is_sql(s.note) else s.note for s in trace.steps]
    steps = zip(trace.steps, notes, strict=True)
    failed = [step for step, note in steps if not step.ok or found("error", note)]
    failed_queries = sum(map(queries_data, failed))
    told = [*notes, trace.answer]
    signals = Signals(
        steps=len(trace.steps),
        data_query_tool=sum(map(queries_data, trace.steps)),
        unmatched_field=sum(bool(found("unmatched_field", text)) for text in told),
        query_error=failed_queries,
        tool_error=len(failed) - failed_queries,
        user_correction=sum(bool(found("corrected", note)) for note in notes),
        hedged_answer=len(found("hedge", prose(trace.answer))),
        positive=[],
    )
    return decide(kind_of(trace.steps), signals.with_feedback(trace.feedback))


def decide(task_kind: str, signals: Signals) -> Judgement:
    """The rule itself. More steps never help, and no praise outweighs a negative signal."""
    if reasons := [name for name in NEGATIVE if getattr(signals, name)]:
        decision = "block"
    else:
        lacks = {
            "no_steps": not signals.steps,
            "no_positive_signal": not signals.positive,
            "unclear_feedback": signals.unclear_feedback,
        }
        reasons = [name for name, holds in lacks.items() if holds]
        decision = "observe" if reasons else "allow"
    reasons = reasons or ["positive_signal"]
    return Judgement(decision=decision, task_kind=task_kind, reasons=reasons, signals=signals)


def explain(reasons: Iterable[str]) -> str:
    return "; ".join(REASONS[reason] for reason in reasons)
