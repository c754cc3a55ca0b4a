"""A run's reports and follow-up checks."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from scoutbench.domain.checks import VERDICTS, Check, Claim
from scoutbench.domain.clock import TimeLike, parse_time
from scoutbench.domain.effects import Edit, FollowUp, Recovery, Verdict
from scoutbench.domain.findings import as_list, checked_content
from scoutbench.domain.records import Json, Listing
from scoutbench.domain.reports import Finding, Problem, Report
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError
from scoutbench.ledger.claims import checked_claim
from scoutbench.ledger.search import ReportFilter
from scoutbench.running.reading import Reading

MAX_REPORT_EFFECTS = 1_000


class Reporting(Reading):
    def report(
        self,
        *,
        key: str,
        title: str,
        summary: str,
        evidence: Sequence[Any],
        priority: str = "P2",
        priority_reason: str | None = None,
        next_step: str | None = None,
        reviewers: Sequence[str | Mapping[str, str]] = (),
        metrics: Mapping[str, Any] | None = None,
        charts: Sequence[Any] = (),
        actionability: str = "immediately_actionable",
        entity: str | None = None,
        segments: Sequence[Mapping[str, Any] | str] = (),
        magnitude: float | None = None,
        onset: TimeLike | None = None,
        until: TimeLike | None = None,
        cause: str | None = None,
        cause_within: float | None = None,
        news: str | None = None,
    ) -> None:
        """Say that a problem exists. The ledger decides whether that is news.

        `key` names the problem, not this sighting of it. Evidence is text, or a frame from
        `run.sql`, which brings its query along. `until` is the latest data that shows the
        problem: by default `onset`, or else the newest row in the tables read. `news` says
        why an open report should be rewritten though the problem is no larger.
        """
        given = {k: v for k, v in locals().items() if k not in ("self", "news", "cause_within")}
        self._require_tool("emit_report")
        content = self._checked(given)
        horizon = None if "until" in content else self._newest_row()
        content.setdefault("until", content.get("onset") or horizon)
        if cause_within is not None and not (content.get("onset") and 0 <= cause_within <= 10_000):
            raise InvalidError("cause_within is 0 to 10,000 hours, and needs an onset.")
        news = news and text(news, "news", 300)
        self._add(Finding(**content, news=news, cause_within=cause_within, horizon=horizon))

    def recovered(self, key: str, reason: str = "", *, at: TimeLike | None = None) -> None:
        """Say that a problem is over. It counts only if data later than the problem was read."""
        self._require_tool("edit_report")
        moment = self._newest_row() if at is None else min(parse_time(at, self.zone), self.now)
        words = text(reason, "A recovery's reason", 2_000, required=False) or "Back to normal."
        recovery = Recovery(key=text(key, "A report's key", 300), at=moment, text=words)
        horizon = next((p.horizon for p in self.request.problems if p.key == key), None)
        if at is not None or horizon is None or moment > horizon:
            self._add(recovery)

    def edit_report(self, report_id: str, *, reason: str = "Edited.", **changes: Any) -> None:
        """Change fields of any report, and add `reason` to its timeline."""
        self._require_tool("edit_report")
        fixed = {"key", "onset", "until"} & changes.keys()
        if fixed:
            raise InvalidError(f"A report's {fixed.pop()} cannot be edited.")
        report = self.get_report(report_id)
        words = text(reason, "An edit's reason", 2_000)
        self._add(Edit(report_id=report.id, changes=self._checked(changes), text=words))

    @property
    def problems(self) -> Listing[Problem]:
        """This scout's problems that were neither recovered nor resolved when the run began."""
        return Listing(self.request.problems)

    @property
    def findings(self) -> Listing[Finding]:
        """What this run has reported so far."""
        return Listing(effect for effect in self.effects.reports if isinstance(effect, Finding))

    def inbox(self, *, limit: int = 100, **filters: Any) -> Listing[Report]:
        """Every scout's visible reports. Filter by `status`, `scout`, `tag`, `priority`, `text`."""
        return Listing(self._lookup("reports", ReportFilter(limit=limit, **filters)))

    def get_report(self, report_id: str) -> Report:
        report: Report = self._lookup("report", report_id)
        return report

    def check(self, report: str, claim: str, **how: Any) -> None:
        """Attach a follow-up check to one of this scout's keys, or to a report's id."""
        checked: Claim = checked_claim({"claim": claim, **how}, self.reader, self._names)
        keys = {f.key for f in self.findings} | {problem.key for problem in self.problems}
        target = report if report in keys else self.get_report(report).id
        self._add(FollowUp(report=target, claim=checked))

    def checks(self, report_id: str) -> Listing[Check]:
        return Listing(self._lookup("checks", self.get_report(report_id).id))

    @property
    def due_check(self) -> Check | None:
        """The check that a run with `triggered_by == "check"` must give a verdict on."""
        return self.request.check

    def verdict(self, verdict: str, reason: str) -> None:
        """Answer `due_check`: passed, failed or inconclusive."""
        if self.due_check is None:
            raise InvalidError(
                "No check started this run, so there is nothing to give a verdict on."
            )
        self.effects.verdict = Verdict(
            check_id=self.due_check.id,
            verdict=one_of(verdict, "A verdict", VERDICTS),
            reason=text(reason, "A verdict's reason", 2_000),
        )

    def _checked(self, values: Json) -> Json:
        if values.get("evidence") is not None:
            values = {**values, "evidence": self._evidence(as_list(values["evidence"]))}
        return checked_content(values, self.zone)

    def _evidence(self, pieces: Iterable[Any]) -> list[Any]:
        return [self.evidence(piece) if hasattr(piece, "columns") else piece for piece in pieces]

    def _add(self, effect: Finding | Recovery | Edit | FollowUp) -> None:
        if len(self.effects.reports) >= MAX_REPORT_EFFECTS:
            raise InvalidError(
                f"A run may make {MAX_REPORT_EFFECTS:,} findings and edits. Group them by cause."
            )
        self.effects.reports.append(effect)
        self._show(effect)

    def _require_tool(self, tool: str) -> None:
        if tool not in self.request.skill.allowed_tools:
            self._refuse(f"{self.scout} may not {tool}. Add it to allowed-tools in its SKILL.md.")

    def _newest_row(self) -> datetime:
        tables = self.request.world.catalog.tables
        timed = [n for n in sorted(self.reader.tables_read) if n in tables and tables[n].time]
        return max(filter(None, map(self.reader.latest, timed)), default=self.now)
