"""Writing down what happens to a task, and telling the inbox of the little that needs a person."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from filelock import FileLock, Timeout

from scoutbench.domain.findings import MAX_TITLE
from scoutbench.domain.records import Listing, stable_id
from scoutbench.domain.reports import HARNESS, Finding, Report
from scoutbench.domain.validation import text as checked_text
from scoutbench.errors import BusyError, InvalidError, NotFoundError, RefusedError, suggest
from scoutbench.ledger.actions import Action, act
from scoutbench.ledger.filing import Filing
from scoutbench.ledger.outbox import notice_destinations
from scoutbench.ledger.timeline import add_event
from scoutbench.render.markdown import escape
from scoutbench.render.values import clipped
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.supervisor import secret_values
from scoutbench.tasks.lines import ENDINGS, KEY, Line, parse_line, whole_lines
from scoutbench.tasks.task import MAX_LINE, WORKER, Decision, Files, Task, TaskEvent, TaskSettings
from scoutbench.workspace import Workspace

NOTICE = "task:"
"""Starts the keys of the reports that tell of a task."""
LOCK_WAIT_SECONDS = 20
MAX_STATUS_BYTES = 1_000_000
MAX_DECISIONS = 50
_EXCERPT = 3_000


class Book:
    """One task's records. Each method that writes is one transaction, or joins the open one."""

    def __init__(self, workspace: Workspace, task_id: str) -> None:
        self.workspace, self.store = workspace, workspace.store
        with self.store.read() as db:
            self.id = db.find(Task, task_id, "task").id
        self.files = Files(workspace.data, self.id)
        self.redactor = Redactor(secret_values(workspace.settings))
        self.lock_path = workspace.data / "locks" / f"task.{self.id}.lock"

    @property
    def settings(self) -> TaskSettings:
        return self.workspace.settings.section("tasks", TaskSettings)

    def read(self) -> Task:
        with self.store.read() as db:
            return db.find(Task, self.id, "task")

    def events(self) -> Listing[TaskEvent]:
        with self.store.read() as db:
            return db.fetch(TaskEvent, "where task_id = ? order by number", self.id)

    def decisions(self) -> Listing[Decision]:
        with self.store.read() as db:
            return db.fetch(Decision, "where task_id = ? order by created_at, key", self.id)

    @contextmanager
    def held(self) -> Iterator[Task]:
        """One process at a time changes a task's status or its worktree."""
        try:
            lock = FileLock(self.lock_path).acquire(timeout=LOCK_WAIT_SECONDS)
        except Timeout:
            raise BusyError(
                f"Task {self.id} is being started, checked or merged. Try again shortly."
            ) from None
        with lock:
            yield self.read()

    def update(self, **changes: Any) -> Task:
        with self.store.transaction() as db:
            return db.update(self.read(), **changes)

    def record(self, kind: str, text: str, /, *, actor: str | None = None, **changes: Any) -> Task:
        with self.store.transaction() as db:
            number = db.value("select count(*) + 1 from task_events where task_id = ?", self.id)
            event = TaskEvent(
                task_id=self.id,
                number=number,
                created_at=self.workspace.now(),
                kind=kind,
                text=self.redactor.text(text),
                actor=actor or self.workspace.actor,
            )
            db.insert(event)
            return self.update(**changes)

    def move(self, status: str, summary: str, *, actor: str = HARNESS, **changes: Any) -> Task:
        """Change the status. What the inbox said of the one before is no longer true."""
        summary = clipped(self.redactor.text(summary), MAX_LINE)
        changes = {"status": status, "summary": summary, "look_at": None, **changes}
        with self.store.transaction() as db:
            self._withdraw("status", summary)
            task = self.record(status, summary, actor=actor, **changes)
            if task.finished_at or status == "closed":
                waiting = "status = 'waiting' and list_contains(depends_on::varchar[], ?)"
                now = self.workspace.now()
                db.execute(f"update tasks set look_at = ? where {waiting}", now, self.id)
            return task

    def escalate(self, status: str, summary: str, next_step: str, **changes: Any) -> Task:
        """As `move`, with a report in the inbox."""
        with self.store.transaction():
            task = self.move(status, summary, **changes)
            found = self.redactor.text(self.files.read_report()) if status == "reported" else ""
            self._tell(
                "status",
                f"Task {status.replace('_', ' ')}",
                clipped(found, _EXCERPT) or escape(task.summary),
                next_step,
                asks=status not in ("reported", "landed"),
            )
            return task

    def block(self, reason: str, status: str = "blocked") -> Task:
        step = f"Deal with it, then `scoutbench task start {self.id}` or `task finish {self.id}`."
        # A change that is out may yet be merged by hand, so it stays watched.
        return self.escalate(status, reason, step, **(self.later() if self.read().head else {}))

    def later(self) -> dict[str, Any]:
        """The change that has a tick look again, after a while."""
        return {"look_at": self.workspace.now() + timedelta(minutes=self.settings.poll_minutes)}

    def tell_source(self, text: str, *, resolve: bool = False) -> None:
        """Add to the timeline of the report that the task started from."""
        author = replace(self.workspace.author(), name=HARNESS)
        with self.store.transaction() as db:
            report = db.first(Report, "where id = ?", self.read().report_id)
            if report and resolve and report.status not in ("resolved", "dismissed"):
                act(db, report, Action(kind="resolved", text=text, status="resolved"), author)
            elif report:
                add_event(db, report.id, "task", text, author)

    def declare(self, key: str, question: str, *, actor: str | None = None) -> None:
        """The same question again changes nothing; another under the same key reopens it."""
        if not re.fullmatch(KEY, key):
            raise InvalidError(
                f"The key {key!r} must be up to 64 lower-case letters, digits and . _ -"
            )
        question = self.redactor.text(checked_text(question, "The question", MAX_LINE).strip())
        with self.store.transaction() as db:
            known = {decision.key: decision.question for decision in self.decisions()}
            if len(known) >= MAX_DECISIONS and key not in known:
                raise RefusedError(f"Task {self.id} already has {MAX_DECISIONS} decisions.")
            self.update(declared=True)
            if known.get(key) == question:
                return
            now = self.workspace.now()
            db.put(Decision(task_id=self.id, key=key, question=question, created_at=now))
            self.record("decision", f"{key}: {question}", actor=actor)
            self._withdraw(f"decision:{key}", "The question has changed.")
            step = f"Answer with `scoutbench task answer {self.id} {key} TEXT`."
            self._tell(f"decision:{key}", f"Decide {key}", escape(question), step, asks=True)

    def declare_none(self, *, actor: str | None = None) -> None:
        with self.store.transaction():
            if keys := [d.key for d in self.decisions() if d.answer is None]:
                raise RefusedError(
                    f"Task {self.id} has open decisions: {', '.join(keys)}. They are on record, "
                    "which is all that teardown needs."
                )
            if not self.read().declared:
                self.record("decision", "None are open.", actor=actor, declared=True)

    def answer(self, key: str, answer: str) -> Decision:
        answer = self.redactor.text(checked_text(answer, "The answer", MAX_LINE).strip())
        with self.store.transaction() as db:
            known = {decision.key: decision for decision in self.decisions()}
            if key not in known:
                raise NotFoundError(f"Task {self.id} has no decision {key!r}.{suggest(key, known)}")
            self.record("answer", f"{key}: {answer}")
            self._withdraw(f"decision:{key}", f"Answered: {answer}")
            now, actor = self.workspace.now(), self.workspace.actor
            return db.update(known[key], answer=answer, answered_at=now, answered_by=actor)

    def listen(self, *, final: bool = False) -> Line | None:
        """Record the status lines that are new, and give the ending that still stands, if any."""
        try:
            with self.files.status.open("rb") as file:
                content = file.read(MAX_STATUS_BYTES).decode(errors="replace")
        except FileNotFoundError:
            return None
        said = whole_lines(self.redactor.text(content), final=final)
        lines = [parse_line(line) for line in said]
        if _unread(self.read(), lines):
            with self.store.transaction():
                for line in _unread(self.read(), lines):
                    self._hear(line)
                self.update(lines_read=len(lines), lines_digest=stable_id(lines))
        last = next((ln for ln in reversed(lines) if ln.kind in ("working", *ENDINGS)), None)
        return last if last and last.kind in ENDINGS else None

    def _hear(self, line: Line) -> None:
        try:
            if line.kind == "decision":
                self.declare(line.key, line.text, actor=WORKER)
            elif line.kind == "no_decisions":
                self.declare_none(actor=WORKER)
            elif line.kind in ("note", "instruction"):
                self.record(line.kind, line.text, actor=WORKER)
            else:
                self.record(line.kind, line.text, actor=WORKER, summary=line.text)
                self._withdraw("status", "The worker has gone on.")
                if line.kind == "blocked":
                    step = f"It is still running: `scoutbench task tell {self.id} TEXT`."
                    self._tell("status", "Task blocked", escape(line.text), step, asks=True)
        except RefusedError as error:
            self.record("note", str(error), actor=HARNESS)

    def _tell(self, topic: str, heading: str, summary: str, next_step: str, *, asks: bool) -> None:
        with self.store.transaction() as db:
            task, author = self.read(), replace(self.workspace.author(), name=HARNESS)
            number = db.value("select count(*) from task_events where task_id = ?", self.id)
            finding = Finding(
                # A key of its own each time, so that dismissing one does not silence the next.
                key=f"{NOTICE}{self.id}:{topic}:{number}",
                title=clipped(f"{heading}: {task.title}", MAX_TITLE),
                summary=summary or "The worker gave no reason.",
                evidence=[{"text": f"`scoutbench task show {self.id}` gives the whole record."}],
                next_step=next_step,
                priority="P2" if asks else "P3",
                actionability="requires_human_input" if asks else "immediately_actionable",
                entity=f"{NOTICE}{self.id}",
                until=author.now,
            )
            destinations = notice_destinations(self.workspace.settings)
            Filing(db, author, destinations, heed_silence=False).file(finding)

    def _withdraw(self, topic: str, why: str) -> None:
        author = replace(self.workspace.author(), name=HARNESS)
        clause = "where scout = ? and starts_with(key, ?) and closed_at is null"
        with self.store.transaction() as db:
            for notice in db.fetch(Report, clause, HARNESS, f"{NOTICE}{self.id}:{topic}:"):
                act(db, notice, Action(kind="resolved", text=why, status="resolved"), author)


def _unread(task: Task, lines: list[Line]) -> list[Line]:
    """A worker that overwrites the file, where it should append, is heard from the top."""
    appended = stable_id(lines[: task.lines_read]) == task.lines_digest
    return lines[task.lines_read :] if appended else lines
