"""`bench.tasks`."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scoutbench.distill import react
from scoutbench.domain.records import Json, Listing, new_id, plain
from scoutbench.domain.reports import Report
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.supervisor import secret_values
from scoutbench.store import write_atomically
from scoutbench.tasks import closing, intake, processes, shipping, starting, watching
from scoutbench.tasks.book import Book
from scoutbench.tasks.brief import write_brief
from scoutbench.tasks.ending import hand_in, observe_task
from scoutbench.tasks.repository import Checkout
from scoutbench.tasks.task import (
    KINDS,
    MAX_BRIEF,
    MAX_LINE,
    MAX_REPORT_BYTES,
    PERSON,
    TASK_VARIABLE,
    Decision,
    Task,
    TaskSettings,
)
from scoutbench.tasks.view import TaskView
from scoutbench.workspace import Workspace

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Tasks:
    workspace: Workspace

    @property
    def settings(self) -> TaskSettings:
        return self.workspace.settings.section("tasks", TaskSettings)

    def search(self, question: str) -> Listing[intake.Match]:
        """Reports and finished tasks that may hold the answer already."""
        return intake.search(self.workspace, text(question, "The question", MAX_BRIEF))

    def new(
        self,
        kind: str,
        brief: str = "",
        *,
        report: str | None = None,
        repo: str | Path | None = None,
        mode: str | None = None,
        unattended: bool | None = None,
        check: str | None = None,
        after: Sequence[str] = (),
        could_change: str | None = None,
        anyway: bool = False,
    ) -> Task:
        """Make a task from the user's words, a report in the inbox, or both.

        A ship task needs `mode` and `unattended`. It starts only once those in `after` finish.
        """
        _require_user("make a task")
        if one_of(kind, "The kind", KINDS) == "ship":
            terms = self._terms(mode, unattended, check)
            if not repo:
                raise InvalidError("A ship task needs a repository. Give --repo PATH.")
        elif mode or check or unattended is not None:
            raise InvalidError("A scout task changes nothing, so it takes no mode, check or merge.")
        else:
            terms = {}
        with self.workspace.store.read() as db:
            source = db.find(Report, report, "report") if report else None
            earlier = [after] if isinstance(after, str) else after
            needed = [db.find(Task, other, "task").id for other in earlier]
        if source and kind == "scout" and not brief.strip():
            brief = f"Find the cause of: {source.title}"
        brief = self._words(brief, "The brief, which says what you want done,", MAX_BRIEF)
        related = [m for m in self.search(brief) if m.id != (source and source.id)]
        task = Task(
            id=new_id(),
            kind=kind,
            title=intake.title_of(brief),
            brief=brief,
            created_at=self.workspace.now(),
            report_id=source.id if source else None,
            repo=str(Checkout.main_of(repo).path) if repo else None,
            depends_on=list(dict.fromkeys(needed)),
            could_change=could_change and self._words(could_change, "What it could change"),
            related=self._redactor.value(plain(related)),
            **terms,
        )
        intake.admit(self.workspace, task, anyway=anyway)
        with self.workspace.store.transaction() as db:
            db.insert(task)
            book = Book(self.workspace, task.id)
            task = book.move("new", _terms_text(task), actor=self.workspace.actor)
            book.tell_source(f"Task {task.id}, a {kind} task: {task.title}")
        write_brief(book)
        return task

    def list(self, *, closed: bool = False, report: str | None = None) -> Listing[Task]:
        """Newest first. Those that have been torn down are listed only with `closed`."""
        with self.workspace.store.read() as db:
            running = db.fetch(Task, "where status = 'running'")
        for task in running:
            self._book(task.id)
        with self.workspace.store.read() as db:
            source = db.find(Report, report, "report").id if report else None
            chosen = "($1 or status != 'closed') and ($2::varchar is null or report_id = $2)"
            return db.fetch(Task, f"where {chosen} order by created_at desc, id", closed, source)

    def get(self, task_id: str) -> TaskView:
        """A task by its id or the start of it, with its report, decisions and history."""
        return TaskView.of(self._book(task_id))

    def start(
        self,
        task_id: str,
        worker: str | None = None,
        *,
        worktree: str | Path | None = None,
        wait: bool = False,
    ) -> Task:
        """`worker` is a shell command, a name under `[tasks.workers]`, `agent` or `person`."""
        _require_user("start a task")
        book = self._book(task_id)
        with book.held():
            task = starting.start(book, worker, worktree)
        return self.wait(task.id) if wait else task

    def wait(self, task_id: str) -> Task:
        """Until its worker ends. It does not wait for a person, or for a dependency."""
        book = self._book(task_id)
        while (task := book.read()).status == "running" and task.worker != PERSON:
            time.sleep(_POLL_SECONDS)
            while processes.members(task):
                time.sleep(_POLL_SECONDS)
            watching.catch_up(book)
        return task

    def stop(self, task_id: str) -> Task:
        """End its worker. The work stays, and the task may be started again."""
        book = self._book(task_id)
        if (task := book.read()).status not in ("running", "waiting"):
            raise RefusedError(f"Task {task.id} is {task.status}, so there is nothing to stop.")
        processes.end(processes.members(task))  # first, since its checks may hold the task
        with book.held() as task:
            if task.status not in ("running", "waiting"):  # it ended by itself meanwhile
                return task
            book.listen(final=True)
            return book.move("blocked", "Stopped.", actor=self.workspace.actor, pid=None)

    def finish(self, task_id: str, *, report: str | None = None) -> Task:
        """Hand in work done by hand: a scout task's report, or a ship task's commits."""
        _require_user("hand in a task")
        book = self._book(task_id)
        with book.held() as task:
            if task.status in ("landed", "closed"):
                raise RefusedError(f"Task {task.id} is {task.status} already.")
            closing.require_idle(book, task)
            if report is not None:
                if task.kind != "scout":
                    raise InvalidError("A ship task hands in commits, and no report.")
                words = self._words(report, "The report", MAX_REPORT_BYTES)
                write_atomically(book.files.report, words + "\n")
            task = hand_in(book)
        observe_task(book)
        return task

    def tell(self, task_id: str, instruction: str) -> Task:
        """Instruct the worker. It overrides the brief, but never a ship task's terms."""
        _require_user("give an instruction")
        book = self._book(task_id)
        if book.read().status == "closed":
            raise RefusedError(f"Task {book.id} is closed, so it has no worker to tell.")
        task = book.record("instruction", self._words(instruction, "The instruction", MAX_BRIEF))
        write_brief(book)
        return task

    def declare(self, task_id: str, decisions: Mapping[str, str]) -> Task:
        """Record open decisions, each a question under its key. None says that there are none."""
        book = self._book(task_id)
        with self.workspace.store.transaction():
            for key, question in decisions.items():
                book.declare(key, question)
            if not decisions:
                book.declare_none()
        write_brief(book)
        return book.read()

    def decisions(self, *, answered: bool = False) -> Listing[Decision]:
        """The open decisions of all tasks, closed ones too."""
        self.list()
        with self.workspace.store.read() as db:
            return db.fetch(
                Decision, "where ? or answer is null order by created_at, key", answered
            )

    def answer(self, task_id: str, key: str, answer: str) -> Decision:
        _require_user("answer a decision")
        book = self._book(task_id)
        decision = book.answer(key, answer)
        write_brief(book)
        return decision

    def promote(
        self,
        task_id: str,
        brief: str = "",
        *,
        mode: str | None = None,
        unattended: bool | None = None,
        check: str | None = None,
        repo: str | Path | None = None,
    ) -> Task:
        """Turn a scout task into a ship task. `brief` says which change the user authorises."""
        _require_user("promote a task")
        book = self._book(task_id)
        with book.held() as task:
            if task.kind != "scout":
                raise RefusedError(f"Task {task.id} is a ship task already.")
            terms = self._terms(mode, unattended, check)
            if not (repo or task.repo):
                raise InvalidError(f"Task {task.id} has no repository yet. Give --repo PATH.")
            target = str(Checkout.main_of(repo or str(task.repo)).path)
            said = brief.strip() and self._words(brief, "The brief", MAX_BRIEF)
            closing.require_idle(book, task)
            closing.require_findings(book)
            remarks = "" if task.status == "closed" else closing.release(book)
            fresh = ("worktree", "base", "base_branch", "finished_at", "worker")
            terms |= dict.fromkeys(fresh) | {
                "kind": "ship",
                "repo": target,
                "title": intake.title_of(said or f"Fix: {task.title}"),
                "brief": said or "Make the change that the investigation recommends.",
                "question": task.brief,
            }
            summary = f"Promoted. {_terms_text(replace(task, **terms))} {remarks}".strip()
            with self.workspace.store.transaction():
                book.tell_source(f"Task {task.id} is now a ship task: {terms['title']}")
                task = book.move("new", summary, actor=self.workspace.actor, **terms)
        write_brief(book)
        react(self.workspace, "task", task.id, "keep")
        return task

    def merge(self, task_id: str) -> Task:
        """Approve a ship task's change: merge its pull request, or merge it locally."""
        _require_user("approve a merge")
        book = self._book(task_id)
        with book.held():
            shipping.merge(book)
            task = book.record("approved", "The merge was approved.")
        observe_task(book)
        react(self.workspace, "task", task.id, "keep")
        return task

    def teardown(self, task_id: str, *, force: bool = False) -> Task:
        """Remove the worktree. The report, the decisions and any work that never landed stay."""
        _require_user("tear a task down")
        book = self._book(task_id)
        with book.held() as task:
            if task.status == "closed":
                return task
            closing.require_idle(book, task)
            if task.kind == "scout":
                closing.require_findings(book)
                book.update(finished_at=task.finished_at or self.workspace.now())
            elif not force:
                closing.require_landed(book)
            task = self._close(book, "Torn down by force." if force else "Torn down.")
        if force and not task.finished_at:
            react(self.workspace, "task", task.id, "correction")
        return task

    def cancel(self, task_id: str) -> Task:
        """Give up a task that has delivered nothing. Its worker is stopped."""
        _require_user("cancel a task")
        book = self._book(task_id)
        if (task := book.read()).status == "closed":
            return task
        if task.head or (task.kind == "scout" and book.files.read_report()):
            raise RefusedError(f"Task {task.id} has delivered something. Tear it down instead.")
        if task.status == "running":
            self.stop(task.id)
        with book.held() as task:
            closing.require_idle(book, task)
            if task.kind == "ship":
                closing.require_landed(book)
            return self._close(book, "Cancelled.")

    def watch(self) -> Listing[Task]:
        """Do now what the next ticks would: follow pull requests, and start what may start."""
        watching.watch(self.workspace, everything=True)
        return self.list()

    def git_environment(self, task_id: str) -> dict[str, str]:
        """The variables that keep git from pushing, for a person at work on a scout task."""
        return starting.git_variables(self._book(task_id))

    def _book(self, task_id: str) -> Book:
        """Current with its worker, whether or not a scheduler is running."""
        watching.catch_up(book := Book(self.workspace, task_id))
        return book

    def _close(self, book: Book, how: str) -> Task:
        return book.move(
            "closed", f"{how} {closing.release(book)}".strip(), actor=self.workspace.actor
        )

    def _terms(self, mode: str | None, unattended: bool | None, check: str | None) -> Json:
        if check and self._words(check, "The check") != check.strip():
            raise InvalidError("The check is stored, so write a secret in it as '$NAME', quoted.")
        return intake.ship_terms(self.settings, mode, unattended, check)

    def _words(self, value: str, what: str, limit: int = MAX_LINE) -> str:
        return self._redactor.text(
            text(text(value, what, limit).replace("\0", ""), what, limit).strip()
        )

    @property
    def _redactor(self) -> Redactor:
        return Redactor(secret_values(self.workspace.settings))


def _require_user(action: str) -> None:
    if TASK_VARIABLE in os.environ:
        raise RefusedError(f"A worker may not {action}. It talks through status lines alone.")


def _terms_text(task: Task) -> str:
    if task.kind == "scout":
        return "A scout task."
    merge = "may merge unattended" if task.unattended else "merges only on approval"
    return f"A {task.mode} ship task, which {merge}."
