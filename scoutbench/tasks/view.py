"""A task with all that belongs to it, as people read it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from scoutbench.domain.records import Json, Listing, plain
from scoutbench.render import html
from scoutbench.render.markdown import markdown_html
from scoutbench.render.tables import records_html
from scoutbench.render.values import words
from scoutbench.tasks.book import Book
from scoutbench.tasks.processes import log_tail
from scoutbench.tasks.task import PERSON, Decision, Files, Task, TaskEvent


@dataclass(frozen=True, kw_only=True)
class TaskView:
    task: Task
    report: str
    """A worker's words: render them as untrusted text."""
    decisions: Listing[Decision]
    events: Listing[TaskEvent]
    log: str
    """The end of the worker's output."""
    files: Files
    zone: ZoneInfo

    @classmethod
    def of(cls, book: Book) -> "TaskView":
        return cls(
            task=book.read(),
            report=book.redactor.text(book.files.read_report()),
            decisions=book.decisions(),
            events=book.events(),
            log=log_tail(book, 4_000),
            files=book.files,
            zone=book.workspace.zone,
        )

    @property
    def by_hand(self) -> bool:
        return self.task.status == "running" and self.task.worker == PERSON

    def facts(self) -> Json:
        task, ships = self.task, self.task.kind == "ship"
        facts = {
            "id": task.id,
            "first_asked": task.question,
            "kind": task.kind,
            "mode": task.mode,
            "merge": ships and ("unattended" if task.unattended else "on approval"),
            "checks": task.check_command,
            "source_report": task.report_id,
            "after": ", ".join(task.depends_on),
            "worker": task.worker,
            "repository": task.repo,
            "worktree": task.status != "closed" and task.worktree,
            "pull_request": task.pull_request,
            "kept_in": ", ".join(task.kept),
            "folder": str(self.files.folder),
        }
        return {name: value for name, value in facts.items() if value}

    def to_json_value(self) -> Json:
        extras = {"report": self.report or None, "decisions": self.decisions, "events": self.events}
        return {**plain(self.task), "folder": self.files.folder, **extras}

    def findings(self) -> list[str]:
        """The top of its display: where it stands, and its report."""
        task = self.task
        parts: list[str] = [
            html.headline(task.title),
            html.notice(task.summary, html.tone(task.status), title=words(task.status)),
        ]
        return [*parts, markdown_html(self.report)] if self.report else parts

    def record(self) -> list[str]:
        """The rest of its display."""
        task, parts = self.task, [html.facts(self.facts())]
        if task.brief != task.title:
            parts.append(html.section("Brief", html.code(task.brief)))
        if self.decisions or task.declared:
            decided = records_html(self.decisions, Decision.HEADLINE[1:], empty="None are open.")
            parts.append(html.section("Decisions", decided))
        if task.related:
            parts.append(html.folded("Related work", records_html(task.related)))
        parts.append(html.folded("History", records_html(self.events, zone=self.zone, limit=None)))
        if self.log:
            parts.append(html.folded("The worker's output", html.code(self.log)))
        return list(parts)

    def _repr_html_(self) -> str:
        return str(html.fragment(*self.findings(), html.rule(), *self.record()))
