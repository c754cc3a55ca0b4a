"""A task with all that belongs to it, as people read it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from scoutbench.domain.records import Json, Listing, plain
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

    def parts(self) -> list[str]:
        """Its display, below the heading."""
        from scoutbench.render import html
        from scoutbench.render.markdown import markdown_html
        from scoutbench.render.tables import records_html

        decided = records_html(
            self.decisions, ("key", "question", "answer"), empty="None are open."
        )
        parts = [
            self.task.brief != self.task.title
            and html.section("Brief", html.code(self.task.brief)),
            self.report and html.section("Report", markdown_html(self.report)),
            (self.decisions or self.task.declared) and html.section("Decisions", decided),
            self.task.related
            and html.folded(
                "Related work", records_html(self.task.related, ("kind", "id", "title", "excerpt"))
            ),
            html.section("Details", html.facts(self.facts())),
            html.folded("History", records_html(self.events, zone=self.zone, limit=None)),
            self.log and html.folded("The worker's output", html.code(self.log)),
        ]
        return [part for part in parts if isinstance(part, str) and part]

    def heading(self) -> list[str]:
        from scoutbench.render import html
        from scoutbench.render.values import words

        task = self.task
        state = html.notice(task.summary, html.tone(task.status), title=f"{words(task.status)}.")
        return [html.headline(task.title), state]

    def _repr_html_(self) -> str:
        from scoutbench.render import html

        return str(html.fragment(*self.heading(), *self.parts()))
