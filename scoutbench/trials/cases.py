"""One private run, as its graders see it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property

from scoutbench.domain.records import Json, plain, stable_id
from scoutbench.domain.reports import ACTIVE, STATUS_BY_ACTIONABILITY, Content, Finding, Report
from scoutbench.domain.runs import EFFECTIVE, Outcome, RunResult
from scoutbench.replay import Backtest
from scoutbench.replay.player import is_news

MAX_EARLIER = 50
_QUERY_FIELDS = ("sql", "params", "rows", "tables", "error", "head")


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """What a grader needs of a report that was there before."""

    id: str
    key: str
    title: str
    priority: str
    entity: str | None
    segments: list[Json]
    magnitude: float | None
    onset: datetime | None
    until: datetime | None
    open: bool

    @classmethod
    def of(cls, report: Report) -> "Earlier":
        shared = {f.name: getattr(report, f.name) for f in fields(cls) if f.name != "open"}
        return cls(**shared, open=report.status in ACTIVE)


@dataclass(frozen=True, kw_only=True)
class Case:
    """Nothing in it says which variant ran."""

    now: datetime
    since: datetime
    status: str
    summary: str
    reports: list[Report] = field(default_factory=list)
    """Those that it filed or changed, as it wrote them."""
    earlier: list[Earlier] = field(default_factory=list)
    """For a run with reports, the scout's latest ones before it."""
    queries: list[Json] = field(default_factory=list)
    memory: dict[str, str | None] = field(default_factory=dict)
    """What it remembered. None is a key that it forgot."""

    @property
    def new_reports(self) -> list[Report]:
        return [report for report in self.reports if report.created_at == self.now]

    @cached_property
    def item(self) -> str:
        """Equal for runs that did the same, which are then graded once."""
        return stable_id(self)

    def blind(self) -> Json:
        """In JSON's types and without charts, for a grader that reads text."""
        return dict(plain(replace(self, reports=[replace(r, charts=[]) for r in self.reports])))


def cases_of(backtest: Backtest) -> Iterator[Case]:
    """One for each of its runs, in order."""
    known = _starting_reports(backtest)
    filed = {report.id: report.created_at for report in backtest.filed}
    for outcome, run in zip(backtest.outcomes, backtest.runs, strict=True):
        reports = list(_written(outcome, run, filed))
        yield Case(
            now=run.now,
            since=run.since,
            status=run.status,
            summary=run.summary,
            reports=reports,
            earlier=list(known.values())[-MAX_EARLIER:] if reports else [],
            queries=[
                {name: query.get(name) for name in _QUERY_FIELDS} for query in outcome.queries
            ],
            memory={key: e.content if e else None for key, e in outcome.effects.memory.items()},
        )
        known |= {report.id: Earlier.of(report) for report in reports}
        for report in backtest.filed:
            if report.closed_at and report.updated_at <= run.now and report.id in known:
                known[report.id] = replace(known[report.id], open=False)


def _starting_reports(backtest: Backtest) -> dict[str, Earlier]:
    """Read from the rows, since opening a ledger for each probe would cost as much as its run."""
    replay = backtest.replay
    if "reports" not in replay.ledger or not backtest.filed:
        return {}
    rows = replay.ledger["reports"].sort_by("created_at").to_pylist()
    return {
        row["id"]: Earlier.of(Report(**row | {"segments": json.loads(row["segments"])}))
        for row in rows
        if row["scout"] == replay.scouts[0].name
    }


def _written(outcome: Outcome, run: RunResult, filed: dict[str, datetime]) -> Iterator[Report]:
    effects = outcome.effects.reports if outcome.status in EFFECTIVE else []
    found = [effect for effect in (outcome.stale, *effects) if isinstance(effect, Finding)]
    for finding, sorting in zip(found, run.findings, strict=True):
        status = STATUS_BY_ACTIONABILITY[finding.actionability]
        # The harness words a stale table's report, and nobody reads a suppressed one.
        if is_news(sorting) and finding is not outcome.stale and status in ACTIVE:
            yield Report(
                **{f.name: getattr(finding, f.name) for f in fields(Content)},
                id=sorting["report_id"],
                scout=run.scout,
                status=status,
                created_at=filed[sorting["report_id"]],
                updated_at=run.now,
                last_seen_at=run.now,
            )
