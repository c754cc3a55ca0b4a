"""Which known incidents a replay caught, and when."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from scoutbench.domain.reports import Finding, Report
from scoutbench.domain.runs import EFFECTIVE, Outcome, RunResult
from scoutbench.replay.incidents import Incident


@dataclass(frozen=True, kw_only=True)
class Catch:
    incident: Incident
    report_ids: list[str]
    """The reports whose flagged window overlaps it; none if it was missed."""
    at: datetime | None
    """The first run after which one did."""
    delay: timedelta | None

    @property
    def caught(self) -> bool:
        return self.at is not None


class Flag(NamedTuple):
    """A report's flagged window, as it stood after one run."""

    at: datetime
    scout: str
    report_id: str
    onset: datetime
    until: datetime


def flags(
    outcomes: Sequence[Outcome], runs: Sequence[RunResult], reports: Iterable[Report]
) -> Iterator[Flag]:
    """Each time that a visible report was filed or seen again, in order."""
    visible = {report.id for report in reports}
    windows: dict[str, tuple[datetime, datetime]] = {}
    for outcome, run in zip(outcomes, runs, strict=True):
        effects = outcome.effects.reports if outcome.status in EFFECTIVE else []
        found = [effect for effect in (outcome.stale, *effects) if isinstance(effect, Finding)]
        for finding, sorting in zip(found, run.findings, strict=True):
            report_id = sorting["report_id"]
            hidden = sorting["state"] == "noise" or finding.actionability == "not_actionable"
            if hidden or report_id not in visible:
                continue
            # A finding that names no onset speaks of all that its run examined, and a stale
            # table's of the silence up to now.
            until = run.now if finding is outcome.stale else finding.until or run.now
            onset = finding.onset or min(run.since, until)
            earliest, latest = windows.get(report_id, (onset, until))
            windows[report_id] = min(onset, earliest), max(until, latest)
            yield Flag(run.now, run.scout, report_id, *windows[report_id])


def catch(incident: Incident, seen: Iterable[Flag]) -> Catch:
    hits = [
        flag
        for flag in seen
        if incident.scout in (None, flag.scout) and incident.overlaps(flag.onset, flag.until)
    ]
    at = hits[0].at if hits else None
    return Catch(
        incident=incident,
        report_ids=list(dict.fromkeys(flag.report_id for flag in hits)),
        at=at,
        delay=max(at - incident.start, timedelta()) if at else None,
    )


def median_delay(catches: Iterable[Catch]) -> timedelta | None:
    seconds = [found.delay.total_seconds() for found in catches if found.delay is not None]
    return timedelta(seconds=median(seconds)) if seconds else None
