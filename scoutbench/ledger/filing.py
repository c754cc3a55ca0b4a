"""Filing a scout's findings: look up what is known, sort, and write the reports."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from scoutbench.domain.config import Config, short_name
from scoutbench.domain.effects import Edit, Recovery
from scoutbench.domain.findings import MAX_EVIDENCE
from scoutbench.domain.memory import SILENCING_PREFIXES, Note
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json, plain, stable_id
from scoutbench.domain.reports import (
    ACTIVE,
    STATUS_BY_ACTIONABILITY,
    Content,
    Finding,
    Problem,
    Report,
)
from scoutbench.domain.sorting import Sorting, ends_snooze, new_segments, sort_finding
from scoutbench.ledger.notes import UNEXPIRED, notes_for
from scoutbench.ledger.outbox import enqueue
from scoutbench.ledger.timeline import add_event
from scoutbench.store import Db


@dataclass(frozen=True)
class Filing:
    """Files on behalf of `author.name`, the scout that the keys belong to."""

    db: Db
    author: Author
    destinations: Json = field(default_factory=dict)
    heed_silence: bool = True
    """Whether mutes and memory entries can call a finding noise."""

    def file(self, finding: Finding) -> Json:
        """Apply one finding, and say how it was sorted."""
        problem = self.problem(finding.key)
        report = self._report_for(finding, problem)
        if mute := next(
            (n for n in self._mutes if n.mutes(finding.entity, finding.segments)), None
        ):
            sorting = Sorting("noise", f"muted by note {mute.id}")
        else:
            sorting = sort_finding(finding, problem, report, self._silencer(finding))
            report = self._apply(sorting, finding, problem, report)
        return {
            "key": finding.key,
            "title": finding.title,
            "priority": finding.priority,
            "state": sorting.state,
            "reason": sorting.reason,
            "report_id": report.id if report else None,
        }

    def recover(self, recovery: Recovery) -> Report | None:
        """Mark a key recovered. Its report recovers, and is returned, once all its keys have."""
        problem = self.problem(recovery.key)
        if problem is None or problem.recovered_at or recovery.at <= (problem.until or recovery.at):
            return None
        self.db.update(problem, recovered_at=recovery.at)
        report = self._report(problem.report_id)
        if report is None or report.closed_at:
            return None
        add_event(self.db, report.id, "recovered", recovery.text, self.author)
        if self.db.first(Problem, "where report_id = ? and recovered_at is null", report.id):
            return None
        # A hidden report must not surface because it ended.
        status = "suppressed" if report.status == "suppressed" else "recovered"
        return self.db.update(
            report,
            status=status,
            closed_at=recovery.at,
            snoozed_until=None,
            updated_at=self.author.now,
        )

    def edit(self, edit: Edit) -> Report | None:
        if (before := self._report(edit.report_id)) is None:
            return None
        report = self._rewrite(before, edit.changes)
        add_event(self.db, report.id, "edited", edit.text, self.author)
        if report.priority < before.priority or before.status == "suppressed":
            self._announce("report.changed", report, edit.text)
        return report

    def problem(self, key: str) -> Problem | None:
        return self.db.first(Problem, "where scout = ? and key = ?", self.author.name, key)

    def _apply(
        self, sorting: Sorting, finding: Finding, problem: Problem | None, report: Report | None
    ) -> Report | None:
        if sorting.state == "new":
            report = self._open(finding, report, sorting.reason)
            self._measure(finding, report)
        elif sorting.state == "noise":
            # The first magnitude that is skipped becomes the yardstick for "three times worse".
            if problem is None:
                self._measure(finding, report)
            elif problem.magnitude is None:
                self.db.update(problem, magnitude=finding.magnitude)
        elif report is not None and report.closed_at is None:
            known = problem if problem and problem.report_id == report.id else None
            if sorting.state == "changed":
                if report.status == "snoozed" and ends_snooze(finding, known, report):
                    status = STATUS_BY_ACTIONABILITY[report.actionability]
                    report = self.db.update(report, status=status, snoozed_until=None)
                report = self._change(finding, report, sorting.reason, joins=known is None)
                self._measure(finding, report, known)
            elif known is not None:
                report = self._sight(finding, report, known)
        return report

    def _open(self, finding: Finding, previous: Report | None, reason: str) -> Report:
        now, previous_id = self.author.now, previous.id if previous else None
        report = Report(
            **_content(finding),
            id=stable_id(self.author.name, finding.key, now, previous_id),
            scout=self.author.name,
            status=STATUS_BY_ACTIONABILITY[finding.actionability],
            created_at=now,
            updated_at=now,
            last_seen_at=now,
            run_id=self.author.run_id,
            previous_id=previous_id,
        )
        self.db.insert(report)
        add_event(
            self.db, report.id, "filed", f"Filed: {reason}." if reason else "Filed.", self.author
        )
        if previous_id:
            add_event(self.db, previous_id, "returned", f"See report {report.id}.", self.author)
        self._announce("report.filed", report, reason)
        return report

    def _change(self, finding: Finding, before: Report, reason: str, *, joins: bool) -> Report:
        """Rewrite a report. Of findings that share a cause, the most urgent one speaks for it."""
        is_own = (before.scout, before.key) == (self.author.name, finding.key)
        others = self.db.first(
            Problem,
            "where report_id = ? and (scout != ? or key != ?)",
            before.id,
            self.author.name,
            finding.key,
        )
        shown = finding.actionability != "not_actionable"
        overtakes = shown and (finding.priority < before.priority or before.status == "suppressed")
        changes = {**_content(finding), "scout": self.author.name} if is_own or overtakes else {}
        if others:
            changes["evidence"] = _merged_evidence(before, finding, self.author.name, bool(changes))
        changes |= {
            "priority": min(before.priority, finding.priority),
            "segments": before.segments + new_segments(finding.segments, before.segments),
            "cause": finding.cause or before.cause,
            "last_seen_at": self.author.now,
            **_window(before, finding),
        }
        report = self._rewrite(before, changes)
        text = f"{finding.title} ({reason})."
        add_event(self.db, report.id, "merged" if joins else "changed", text, self.author)
        if is_own or overtakes:
            self._announce("report.changed", report, reason)
        return report

    def _sight(self, finding: Finding, report: Report, problem: Problem) -> Report:
        until = _window(problem, finding)["until"]
        back = problem.recovered_at is not None and until > problem.recovered_at
        self.db.update(
            problem,
            until=until,
            horizon=finding.horizon,
            magnitude=finding.magnitude if problem.magnitude is None else problem.magnitude,
            recovered_at=None if back else problem.recovered_at,
        )
        add_event(self.db, report.id, "seen", "Seen again, with no material change.", self.author)
        return self.db.update(report, last_seen_at=self.author.now, **_window(report, finding))

    def _rewrite(self, report: Report, changes: Json) -> Report:
        if "actionability" in changes and not report.closed_at and report.status != "snoozed":
            changes = {**changes, "status": STATUS_BY_ACTIONABILITY[changes["actionability"]]}
        return self.db.update(
            report, **changes, updated_at=self.author.now, run_id=self.author.run_id
        )

    def _measure(
        self, finding: Finding, report: Report | None, known: Problem | None = None
    ) -> None:
        problem = Problem(
            scout=self.author.name,
            key=finding.key,
            report_id=report.id if report else None,
            priority=finding.priority,
            magnitude=finding.magnitude,
            segments=finding.segments,
            entity=finding.entity,
            onset=finding.onset,
            until=finding.until,
            horizon=finding.horizon,
        )
        if known:
            problem = replace(
                problem,
                priority=min(known.priority, finding.priority),
                magnitude=max(known.magnitude or 0, finding.magnitude or 0, key=abs) or None,
                segments=known.segments + new_segments(finding.segments, known.segments),
                **_window(known, finding),
            )
        self.db.put(problem)

    def _announce(self, kind: str, report: Report, change: str) -> None:
        if report.status in ACTIVE and self.destinations:
            payload = {**plain(report), "change": change}
            now, scout = self.author.now, report.scout
            enqueue(
                self.db, self.destinations, kind, payload, now, scout=scout, report_id=report.id
            )

    def _report(self, report_id: str | None) -> Report | None:
        return self.db.first(Report, "where id = ?", report_id) if report_id else None

    def _report_for(self, finding: Finding, problem: Problem | None) -> Report | None:
        """The key's own report while it is open or dismissed, else the latest on its cause."""
        own = self._report(problem.report_id if problem else None)
        if finding.cause is None or (own and (not own.closed_at or own.status == "dismissed")):
            return own
        order = "order by closed_at is not null, created_at desc, id"
        near = "coalesce(abs(epoch(onset) - epoch(?::timestamptz)) <= 3600 * ?::double, true)"
        wanted = finding.cause, finding.onset, finding.cause_within
        shared = self.db.first(Report, f"where cause = ? and {near} {order}", *wanted)
        if own and own.closed_at and (finding.until or own.closed_at) <= own.closed_at:
            return own
        return shared or own

    @cached_property
    def _mutes(self) -> list[Note]:
        return notes_for(self.db, self.author.name, self.author.now) if self.heed_silence else []

    @cached_property
    def _silenced(self) -> dict[str, str]:
        """Keys and entities that memory calls noise, each with the entry that does."""
        rows = self.db.rows(
            f"select key from memory where split_part(key, ':', 1) in ? and {UNEXPIRED} order by 1",
            list(SILENCING_PREFIXES),
            self.author.now,
        )
        # A domain that names another scout speaks of that scout's keys alone.
        others = {c.short_name for c in self.db.fetch(Config)} if rows else set()
        others.discard(short_name(self.author.name))
        silenced: dict[str, str] = {}
        for key in (row["key"] for row in rows):
            subject = key.partition(":")[2]
            domain, _, entity = subject.partition(":")
            if short_name(domain) not in others:
                silenced |= {subject: key, entity: key}
        silenced.pop("", None)
        return silenced

    def _silencer(self, finding: Finding) -> str | None:
        if not self.heed_silence:
            return None
        return self._silenced.get(finding.key) or self._silenced.get(finding.entity or "")


def _content(finding: Finding) -> Json:
    return {field.name: getattr(finding, field.name) for field in fields(Content)}


def _window(known: Report | Problem, finding: Finding) -> Json:
    """The flagged window that covers both."""
    return {
        "onset": min(filter(None, (known.onset, finding.onset)), default=None),
        "until": max(filter(None, (known.until, finding.until)), default=None),
    }


def _merged_evidence(report: Report, finding: Finding, scout: str, leads: bool) -> list[Json]:
    """The leading finding's evidence, then one line from each other finding on the same cause."""
    source = f"{scout}/{finding.key}"
    lines = {piece["finding"]: piece for piece in report.evidence if "finding" in piece}
    lines.pop(source, None)
    own = finding.evidence if leads else [p for p in report.evidence if "finding" not in p]
    speaker, other = (report.scout, report) if leads else (scout, finding)
    if (label := f"{speaker}/{other.key}") != source or not leads:
        lines[label] = {"finding": label, "text": f"{short_name(speaker)}: {other.title}"}
    return [*own, *lines.values()][:MAX_EVIDENCE]
