"""Whether a case's backtest did what the case expects."""

from dataclasses import dataclass
from typing import ClassVar

from scoutbench.domain.records import to_json
from scoutbench.domain.reports import HARNESS, Report
from scoutbench.domain.runs import EFFECTIVE
from scoutbench.domain.words import plural
from scoutbench.replay.backtest import Backtest
from scoutbench.replay.cases.spec import Expectation


@dataclass(frozen=True, kw_only=True)
class CaseResult:
    HEADLINE: ClassVar[tuple[str, ...]] = ("scout", "case", "status", "detail")

    scout: str
    case: str
    status: str
    """passed or failed."""
    detail: str
    notebook: str | None = None
    """The last run's, where the cases' workspaces were kept."""


def judge(expect: Expectation, backtest: Backtest) -> tuple[bool, str]:
    """Whether it passed, and what happened."""
    if backtest.stopped:
        return False, backtest.caveats[0]
    # A scout that crashes files nothing, which must not pass for staying quiet.
    for run in (*backtest.failures, *backtest.blocked):
        if run.status != expect.status:
            return False, f"The run was {run.status}: {run.summary}"
    last = backtest.runs[-1] if backtest.runs else None
    status, summary = (
        (last.status, last.summary) if last else ("skipped", "The precheck skipped it.")
    )
    if expect.status not in (None, status):
        return False, f"Expected the status {expect.status}, but it was {status}. {summary}"
    records = sum(len(o.effects.records) for o in backtest.outcomes if o.status in EFFECTIVE)
    if expect.records not in (None, records):
        return False, f"Expected {plural(expect.records, 'record')}, but there were {records}."

    reports = [report for report in backtest.reports if report.scout != HARNESS]
    filed = "; ".join(f"{r.priority} {r.key}: {r.title}" for r in reports[:5])
    happened = (
        f"Filed {plural(len(reports), 'report')}: {filed}" if reports else f"Quiet. {summary}"
    )
    if expect.reports not in (None, len(reports)):
        return False, f"Expected {plural(expect.reports, 'report')}. {happened}"
    named = ("key", "priority", "mentions", "recovered")
    wanted = {name: value for name in named if (value := getattr(expect, name)) not in (None, [])}
    if (wanted or expect == Expectation()) and not any(_meets(r, expect) for r in reports):
        return False, f"Expected a report{f' with {to_json(wanted)}' if wanted else ''}. {happened}"
    return True, happened


def _meets(report: Report, expect: Expectation) -> bool:
    evidence = [str(piece.get("text", "")) for piece in report.evidence]
    words = " ".join([report.title, report.summary, *evidence]).casefold()
    return (
        expect.key in (None, report.key)
        and expect.priority in (None, report.priority)
        and expect.recovered in (None, report.status == "recovered")
        and all(phrase.casefold() in words for phrase in expect.mentions)
    )
