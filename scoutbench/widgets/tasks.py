"""Making tasks, starting their workers, and deciding what only a person may."""

from collections.abc import Callable
from typing import Any

from scoutbench.domain.records import Json
from scoutbench.domain.reports import HARNESS
from scoutbench.render import html
from scoutbench.render.tables import records_html
from scoutbench.render.values import clipped
from scoutbench.tasks.starting import STARTABLE
from scoutbench.tasks.task import AGENT, MODES, PERSON, Decision, Task
from scoutbench.tasks.view import TaskView
from scoutbench.widgets.kit import FileLink, Panel, Table, Tabs, card, column, controls, row, show
from scoutbench.widgets.kit.layout import Widget
from scoutbench.workbench import Workbench

_CHOOSE = {"Choose…": ""}
_MERGES = {**_CHOOSE, "Only on my approval": "attended", "Unattended": "unattended"}
_KINDS = {"Investigate (scout)": "scout", "Change code (ship)": "ship"}
_MAX_REPORTS = 100


class Terms:
    """A ship task's terms, which start out unchosen."""

    def __init__(self, bench: Workbench) -> None:
        self.mode = controls.choice("Mode", {**_CHOOSE, **{mode: mode for mode in MODES}})
        self.merge = controls.choice("Merge", _MERGES)
        hint = bench.tasks.settings.check or "such as make test"
        self.check = controls.text("Checks", hint=hint).add_class("sb-grow")
        self.widget = row(self.mode, self.merge, self.check)

    def values(self) -> Json:
        return {
            "mode": self.mode.value or None,
            "unattended": self.merge.value == "unattended" if self.merge.value else None,
            "check": self.check.value or None,
        }


def task_form(
    panel: Panel, report: Callable[[], str | None], made: Callable[[Task], Any]
) -> Widget:
    """Intake, for the report that `report` gives. The inbox shows it too."""
    tasks, result = panel.bench.tasks, panel.region()
    known = tasks.list(closed=True)
    repositories = list(dict.fromkeys(task.repo for task in known if task.repo))
    unfinished = {
        f"{task.id} {clipped(task.title, 40)}": task.id
        for task in known
        if task.status != "closed" and not task.finished_at
    }
    kind, terms = controls.toggle("Kind", _KINDS), Terms(panel.bench)
    brief = controls.area("Brief", hint="What do you want to know, or to have changed?", rows=2)
    repo = controls.text("Repository", hint="the folder of a git clone", suggest=repositories)
    after = controls.choice("Start after", {"Nothing": "", **unfinished})
    beside = controls.text("Could change", hint="in a plan already under way").add_class("sb-grow")
    anyway = controls.check("Even if it has been done")

    def switch() -> None:
        show(terms.widget, kind.value == "ship")
        show(beside, kind.value == "scout")

    def search() -> None:
        columns, empty = ("kind", "id", "status", "title", "excerpt"), "Nothing is known of that."
        result.set(records_html(tasks.search(brief.value), columns, empty=empty))

    def create() -> None:
        own = terms.values() if kind.value == "ship" else {"could_change": beside.value or None}
        task = tasks.new(
            kind.value,
            brief.value,
            report=report(),
            repo=repo.value.strip() or None,
            after=[after.value] if after.value else [],
            anyway=anyway.value,
            **own,
        )
        brief.value = ""
        result.clear()
        made(task)

    panel.on(switch, kind)
    switch()
    return column(
        kind,
        row(brief),
        row(repo.add_class("sb-grow"), after, beside),
        terms.widget,
        row(
            panel.button("Make the task", create, result, primary=True),
            panel.button("Is it known already?", search, result),
            anyway,
        ),
        result,
    )


class Tasks(Panel):
    """Workers run in the background, so closing the notebook stops nothing."""

    def __init__(
        self, bench: Workbench | None = None, *, task: str | None = None, report: str | None = None
    ) -> None:
        """`task` is one to open, and `report` one to make a task from."""
        super().__init__(bench)
        self.shown: str | None = None
        self.detail, self.feedback, self.questions = self.region(), self.region(), self.region()
        self.intake = self.region()
        self.table = Table(
            columns=("status", "kind", "title", "summary", "created_at"),
            zone=self.zone,
            size=6,
            on_select=self.guarded(lambda task: self.open(task.id), self.detail, stale=True),
        )
        self.listing = self.region(self.table)
        self.closed = controls.check("Show closed tasks")
        self.on(self.refresh, self.closed, region=self.listing)
        look = self.button("Refresh", self.look, self.listing, stale=True)
        self.tabs = Tabs(
            {
                "Tasks": column(row(look, self.closed), self.listing, self.detail),
                "New task": lambda: self._intake(report),
                "Open decisions": self.questions,
            }
        )
        self.body.set(self.tabs)
        self.refresh()
        if task:
            self.guarded(self.open, self.detail)(task)
        elif report:
            self.tabs.turn_to("New task")

    def refresh(self) -> None:
        tasks = self.bench.tasks
        empty = "No task is open. Make one under New task, or from a report in the Inbox."
        listed = tasks.list(closed=self.closed.value)
        self.table.set(listed, empty=empty, keep=lambda task: task.id == self.shown)
        titles = {task.id: task.title for task in tasks.list(closed=True)}
        answers = [self._answering(one, titles[one.task_id]) for one in tasks.decisions()]
        self.questions.replace(*answers or [html.empty("No decisions are open.")])

    def look(self) -> None:
        """As a tick would, so the panel works with no scheduler."""
        self.listing.start("Looking", lambda _: self.bench.tasks.watch(), lambda _: self._redraw())

    def open(self, task_id: str) -> None:
        self.feedback.clear()
        self.shown = self.bench.tasks.get(task_id).task.id
        self._redraw()

    def _redraw(self) -> None:
        self.refresh()
        if self.shown:
            view = self.bench.tasks.get(self.shown)
            notebook = view.files.notebook
            link = FileLink("Open its notebook", notebook) if notebook.exists() else None
            asked = (self._answering(one) for one in view.decisions if one.answer is None)
            below = (self._buttons(view), self.feedback, self._pages(view))
            self.detail.replace(card(*view.findings(), link, *asked, *below))

    def _intake(self, report: str | None) -> Widget:
        headlines = self.bench.inbox.headlines(limit=_MAX_REPORTS)
        listed = [(one["id"], one["title"]) for one in headlines if one["scout"] != HARNESS]
        if report:
            given = self.bench.inbox.get(report).report
            listed.insert(0, (report := given.id, given.title))
        options = {f"{clipped(title, 90)} ({key})": key for key, title in listed}
        source = controls.choice("From the report", {"None": "", **options}, report)

        def made(task: Task) -> None:
            self.open(task.id)
            self.tabs.turn_to("Tasks")
            self._intake(None)  # the next one may depend on this

        form = task_form(self, lambda: source.value or None, made)
        self.intake.replace(row(source.add_class("sb-grow")), form)
        return self.intake

    def _buttons(self, view: TaskView) -> Widget | None:
        tasks, task = self.bench.tasks, view.task
        idle = task.status != "running" or view.by_hand
        scouting, over = task.kind == "scout", task.status in ("landed", "closed")
        delivered = bool(view.report if scouting else task.head)
        force = controls.check("Though it has not landed")
        offered: dict[str, tuple[bool, Callable[[str], Any]]] = {
            "Merge": (bool(task.head) and task.status in ("in_review", "blocked"), tasks.merge),
            "Hand in": (view.by_hand or task.status in ("blocked", "failed"), tasks.finish),
            "Stop": (task.status in ("running", "waiting"), tasks.stop),
            "No decisions are open": (
                scouting and delivered and not task.declared,
                lambda key: tasks.declare(key, {}),
            ),
            "Cancel the task": (not delivered and not over, tasks.cancel),
        }
        buttons = [
            self._action(label, act, task, primary=label == "Merge")
            for label, (possible, act) in offered.items()
            if possible
        ]
        if idle and task.status != "closed" and (delivered or (task.base and not scouting)):
            teardown = self._action(
                "Tear down", lambda k: tasks.teardown(k, force=force.value), task
            )
            buttons += [teardown] if scouting else [teardown, force]
        return row(*buttons) if buttons else None

    def _pages(self, view: TaskView) -> Widget:
        task, pages = view.task, {}
        if task.kind == "scout" and view.report and task.status != "running":
            pages["Make it a ship task"] = self._promoting(task)
        if task.status not in ("landed", "closed"):
            starting = self._starting(task) if task.status in STARTABLE else None
            pages["Worker"] = column(starting, self._telling(task))
        return Tabs({**pages, "Details": column(*view.record())})

    def _starting(self, task: Task) -> Widget:
        settings = self.bench.tasks.settings
        names = [*settings.workers, *([AGENT] if task.kind == "scout" else []), PERSON]
        hint = f"a shell command, or {', '.join(names)}"
        usual = task.worker or settings.worker or ""
        worker = controls.text("Worker", usual, hint=hint, suggest=names, eager=True)
        fresh = task.status == "new"
        start = self._action(
            "Start" if fresh else "Start again",
            lambda key: self.bench.tasks.start(key, worker.value),
            task,
            primary=fresh,
        )
        return row(worker.add_class("sb-grow"), start)

    def _telling(self, task: Task) -> Widget:
        said = controls.text("Instruction", hint="overrides the brief", eager=True)
        tell = self._action("Tell the worker", lambda k: self.bench.tasks.tell(k, said.value), task)
        return row(said.add_class("sb-grow"), tell)

    def _promoting(self, task: Task) -> Widget:
        terms = Terms(self.bench)
        change = controls.text("Change", hint="by default, what the report recommends", eager=True)
        repo = controls.text("Repository", task.repo or "", eager=True)

        def promote(key: str) -> Task:
            folder = repo.value.strip() or None
            return self.bench.tasks.promote(key, change.value, repo=folder, **terms.values())

        return column(
            terms.widget,
            row(change.add_class("sb-grow"), repo, self._action("Promote", promote, task)),
        )

    def _answering(self, decision: Decision, title: str = "") -> Widget:
        answer, result = controls.text("Answer", eager=True), self.region()

        def save() -> None:
            self.bench.tasks.answer(decision.task_id, decision.key, answer.value)
            self._redraw()

        return column(
            html.notice(decision.question, "warn", title=f"Decide {decision.key}"),
            html.paragraph(f"Task {decision.task_id}: {title}", muted=True) if title else None,
            row(answer.add_class("sb-grow"), self.button("Save the answer", save, result)),
            result,
        )

    def _action(
        self, label: str, act: Callable[[str], Any], task: Task, *, primary: bool = False
    ) -> Widget:
        """Fetching, checks and merges take a while, so each runs off the interface's thread."""

        def click() -> None:
            if self.feedback.job is None:
                self.feedback.start("Working", lambda _: act(task.id), done, final=True)

        def done(_result: Any) -> None:
            self._redraw()

        return self.button(label, click, self.feedback, primary=primary)
