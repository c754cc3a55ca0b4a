"""One report per problem: the rules that sort a finding as new, changed, covered or noise."""

from dataclasses import dataclass
from datetime import datetime

from scoutbench.domain.memory import segment_pairs
from scoutbench.domain.records import Json
from scoutbench.domain.reports import (
    STATUS_BY_ACTIONABILITY,
    Finding,
    Problem,
    Report,
    segment_label,
)

MATERIAL_GROWTH = 1.5
NOISE_OVERRIDE = 3.0


@dataclass(frozen=True)
class Sorting:
    state: str
    reason: str = ""


def sort_finding(
    finding: Finding, problem: Problem | None, report: Report | None, silenced_by: str | None
) -> Sorting:
    """Sort a finding against what is known of its key and the report that holds it.

    `report` may come through the finding's cause, in which case `problem` does not point to it.
    `silenced_by` is the memory key, if any, that calls it noise or addressed.
    """
    growth = _growth(finding, problem)
    dismissed = report is not None and report.status == "dismissed"
    if (silenced_by or dismissed) and growth < NOISE_OVERRIDE:
        why = f"memory has {silenced_by}" if silenced_by else "its report was dismissed"
        return Sorting("noise", why)
    if report is None or dismissed:
        overridden = silenced_by or dismissed
        return Sorting("new", f"{growth:.1f} times worse than before" if overridden else "")
    if report.closed_at is not None:
        if _shows_after(finding, report.closed_at):
            return Sorting("new", f"came back after it was {report.status}")
        return Sorting("covered", f"nothing in it is later than when it was {report.status}")
    if problem is None or problem.report_id != report.id:
        return Sorting("changed", f"shares the cause {finding.cause}")
    if problem.recovered_at is not None and not _shows_after(finding, problem.recovered_at):
        return Sorting("covered", "nothing in it is later than its recovery")
    if changes := _material_changes(finding, problem, report, growth):
        return Sorting("changed", "; ".join(changes))
    return Sorting("covered", "already reported")


def ends_snooze(finding: Finding, problem: Problem | None, report: Report) -> bool:
    """A snooze hides no more than a dismissal would, and never a new emergency."""
    emergency = finding.priority == "P0" != report.priority
    return emergency or _growth(finding, problem) >= NOISE_OVERRIDE


def new_segments(segments: list[Json], known: list[Json]) -> list[Json]:
    seen = {segment_pairs(segment) for segment in known}
    return [segment for segment in segments if segment_pairs(segment) not in seen]


def _growth(finding: Finding, problem: Problem | None) -> float:
    if problem is None or problem.magnitude is None or not finding.magnitude:
        return 1.0
    if problem.magnitude == 0:
        return float("inf")
    # Rounded, so that 0.3 after 0.1 is three times and not 2.9999.
    return round(abs(finding.magnitude / problem.magnitude), 9)


def _shows_after(finding: Finding, moment: datetime) -> bool:
    return finding.until is not None and finding.until > moment


def _material_changes(
    finding: Finding, problem: Problem, report: Report, growth: float
) -> list[str]:
    changes = [finding.news] if finding.news else []
    if finding.priority < problem.priority:
        changes.append(f"priority rose from {problem.priority} to {finding.priority}")
    if growth >= MATERIAL_GROWTH:
        changes.append(f"magnitude grew from {problem.magnitude:.4g} to {finding.magnitude:.4g}")
    if added := new_segments(finding.segments, problem.segments):
        more = f" and {len(added) - 5} more" if len(added) > 5 else ""
        changes.append(f"spread to {'; '.join(map(segment_label, added[:5]))}{more}")
    shown = STATUS_BY_ACTIONABILITY[finding.actionability] != "suppressed"
    if report.status == "suppressed" and shown:
        changes.append("became actionable")
    return changes
