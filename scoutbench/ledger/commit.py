"""Applying an outcome: the one piece of code that turns a run's effects into state."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

from scoutbench.domain.checks import Check
from scoutbench.domain.clock import Clock
from scoutbench.domain.effects import Edit, Effects, FollowUp, Recovery
from scoutbench.domain.memory import is_baseline
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json, plain
from scoutbench.domain.reports import HARNESS, Finding, Report
from scoutbench.domain.runs import COMPLETE, EFFECTIVE, Outcome, QueryLog, RunResult, Ticket
from scoutbench.domain.words import plural
from scoutbench.errors import BusyError, ScoutbenchError, describe_error
from scoutbench.ledger import checks
from scoutbench.ledger.filing import Filing
from scoutbench.ledger.notes import store_memory
from scoutbench.ledger.objects import apply_intents, save_object
from scoutbench.ledger.scouts import find_config, get_progress, held_since
from scoutbench.store import Db, Store

_LISTED = 10


def commit(store: Store, outcome: Outcome, root: Path | None) -> RunResult:
    """Apply an outcome in one transaction. Committing a live one again changes nothing.

    `root` is the workspace's folder. A private ledger passes None: it delivers nothing and makes
    no scoped write.
    """
    ticket = outcome.ticket
    if ticket.dry_run:
        with store.rehearsal() as db:
            applied = _Commit(db, outcome, None).apply()
    with store.transaction() as db:
        if root is not None and (done := db.first(RunResult, "where id = ?", ticket.id)):
            return done
        if not ticket.dry_run:
            applied = _Commit(db, outcome, root).apply()
        result = RunResult(
            **vars(ticket),
            status=outcome.status,
            summary=applied.summary(),
            error=outcome.error,
            findings=applied.findings,
            usage=outcome.usage,
            notebook=outcome.notebook,
            seconds=outcome.seconds,
        )
        db.insert(result)
        if outcome.queries and root is not None:
            db.insert(QueryLog(run_id=ticket.id, queries=outcome.queries))
        _advance(db, outcome, live=root is not None)
    if root is not None and outcome.effects.writes:
        apply_intents(store, root)
    return result


def commit_or_fail(store: Store, outcome: Outcome, root: Path | None) -> tuple[Outcome, RunResult]:
    """Effects that cannot be stored fail their own run, and no other. Gives what was committed."""
    try:
        return outcome, commit(store, outcome, root)
    except BusyError:
        raise
    except Exception as error:
        reason = f"Its effects could not be committed. {describe_error(error)}"[:500]
        failed = replace(
            outcome, status="failed", summary=reason, error=reason, effects=Effects(), stale=None
        )
        bare = replace(failed, queries=[], remarks=[])
        return bare, commit(store, bare, root)


def _advance(db: Db, outcome: Outcome, *, live: bool) -> None:
    ticket = outcome.ticket
    progress = get_progress(db, ticket.scout)
    changes: Json = {}
    if progress.running and progress.running["id"] == ticket.id:
        changes["running"] = None
    if ticket.triggered_by == "schedule":
        changes["failures"] = progress.failures + 1 if outcome.status == "failed" else 0
        changes["skips"] = 0
    if outcome.status in COMPLETE and ticket.routine and not ticket.dry_run:
        since = min(ticket.now, Clock.wall()) if live else ticket.now
        if progress.since is None or since >= progress.since:
            changes |= {"since": since, "seen_load": ticket.load}
            # A run set in the future has looked at time that has yet to fill with rows.
            if since == ticket.now:
                changes["cursors"] = {**progress.cursors, **outcome.effects.cursors}
    elif progress.since is None:
        changes["since"] = held_since(progress, ticket)
    db.update(progress, **changes)


@dataclass
class _Commit:
    db: Db
    outcome: Outcome
    root: Path | None
    findings: list[Json] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ticket: Ticket = self.outcome.ticket
        scout = self.ticket.scout
        self.author = Author(name=scout, now=self.ticket.now, scout=scout, run_id=self.ticket.id)
        config = find_config(self.db, scout) if self.root else None
        self.destinations = config.output_destinations if config else {}
        self.filing = Filing(self.db, self.author, self.destinations)
        harness = Author(name=HARNESS, now=self.ticket.now, run_id=self.ticket.id)
        self.harness = Filing(self.db, harness, self.destinations)

    def apply(self) -> "_Commit":
        effects = self.outcome.effects if self.outcome.status in EFFECTIVE else Effects()
        if self.outcome.stale:
            self._file(self.harness, self.outcome.stale)
        for table in effects.fresh_tables:
            at = self.ticket.now - timedelta(microseconds=1)
            self.harness.recover(Recovery(key=f"stale:{table}", at=at, text="Rows arrive again."))
        self._remember(effects)
        for effect in effects.reports:
            self._report(effect)
        if effects.records:
            self.db.insert(*effects.records)
            self.remarks.append(f"Recorded {plural(len(effects.records), 'record')}.")
        self._write(effects)
        self._settle(effects)
        return self

    def summary(self) -> str:
        states = Counter(finding["state"] for finding in self.findings)
        done = [
            f"{verb} {plural(states[state], 'report')}."
            for state, verb in (("new", "Filed"), ("changed", "Updated"))
            if states[state]
        ]
        skipped = [f for f in self.findings if f["state"] in ("covered", "noise")]
        done += [f"Skipped {f['key']}: {f['reason']}." for f in skipped[:_LISTED]]
        if len(skipped) > _LISTED:
            done.append(f"Skipped {len(skipped) - _LISTED} more.")
        done += self.remarks
        if done and self.ticket.dry_run:
            done.insert(0, "Dry run, so nothing was saved. A real run would say:")
        parts = [self.outcome.summary, *done, *self.outcome.remarks]
        return " ".join(filter(None, parts)) or "Nothing to report."

    def _file(self, filing: Filing, finding: Finding) -> None:
        filed = filing.file(finding)
        if self.ticket.dry_run:  # there will be no report to open, so the run keeps its content
            filed |= {"summary": finding.summary, "evidence": plain(finding.evidence)}
            filed["report_id"] = None if filed["state"] == "new" else filed["report_id"]
        self.findings.append(filed)

    def _report(self, effect: Finding | Recovery | Edit | FollowUp) -> None:
        match effect:
            case Finding():
                self._file(self.filing, effect)
            case Recovery() if report := self.filing.recover(effect):
                self.remarks.append(f"Report {report.id} has recovered.")
            case Edit() if report := self.filing.edit(effect):
                self.remarks.append(f"Edited report {report.id}.")
            case FollowUp():
                self._follow_up(effect)

    def _follow_up(self, effect: FollowUp) -> None:
        problem = self.filing.problem(effect.report)
        report_id = problem.report_id if problem else effect.report
        report = self.db.first(Report, "where id = ?", report_id)
        # A scout attaches its check every time that it sees the problem; once is enough.
        if report is None or (problem and report.closed_at):
            return
        if not checks.has_claim(checks.open_checks(self.db, report.id), effect.claim):
            try:
                checks.add_check(self.db, report, effect.claim, self.author)
            except ScoutbenchError as refusal:
                self.remarks.append(str(refusal))

    def _remember(self, effects: Effects) -> None:
        held = [key for key in effects.memory if self.ticket.note and is_baseline(key)]
        store_memory(self.db, {k: v for k, v in effects.memory.items() if k not in held})
        if held:
            self.remarks.append(f"Left {', '.join(held)} alone, as this run had a note.")

    def _write(self, effects: Effects) -> None:
        for write in effects.writes:
            what = f"{write.kind} {write.name}"
            if self.root is None:
                self.remarks.append(f"Left {what} as it is: this run makes no writes.")
                continue
            try:
                if save_object(self.db, write, self.author, self.root):
                    self.remarks.append(f"{'Wrote' if write.body else 'Deleted'} {what}.")
            except ScoutbenchError as refusal:
                self.remarks.append(f"Did not write {what}: {refusal}")

    def _settle(self, effects: Effects) -> None:
        if self.ticket.check_id is None:
            return
        check = self.db.first(Check, "where id = ? and status = 'scheduled'", self.ticket.check_id)
        if check is None:
            return
        if effects.verdict:
            verdict, reason = effects.verdict.verdict, effects.verdict.reason
        else:
            verdict, reason = "error", f"The run was {self.outcome.status} and gave no verdict."
        checks.settle(self.db, check, verdict, reason, self.author, self.destinations)
        self.remarks.append(f"Check {check.id}: {verdict}.")
