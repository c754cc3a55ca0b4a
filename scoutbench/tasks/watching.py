"""The tick's look at the tasks: status lines, dead workers, dependencies and pull requests."""

from scoutbench.errors import RefusedError, ScoutbenchError, describe_error
from scoutbench.store.locks import alone
from scoutbench.tasks.book import Book
from scoutbench.tasks.ending import observe_task, settle
from scoutbench.tasks.processes import members
from scoutbench.tasks.shipping import follow
from scoutbench.tasks.starting import start
from scoutbench.tasks.task import PERSON, Task
from scoutbench.workspace import Workspace


def watch(workspace: Workspace, *, everything: bool = False) -> None:
    """Look at the tasks that are due a look. One that fails does not hold up the others."""
    due = "where status = 'running' or look_at <= ? or (? and look_at is not null)"
    with workspace.store.read() as db:
        first = db.fetch(Task, f"{due} order by created_at, id", workspace.now(), everything)
    troubles = _look_at_each(workspace, first)
    with workspace.store.read() as db:
        # What they waited for may have landed in this very look.
        woken = db.fetch(Task, "where status = 'waiting' and look_at <= ?", workspace.now())
    if troubles := troubles | _look_at_each(workspace, woken):
        raise ScoutbenchError(" ".join(f"Task {key}: {text}" for key, text in troubles.items()))


def catch_up(book: Book) -> None:
    """Hear a running task's worker, and settle the task if nothing is left of that worker."""
    with alone(book.lock_path) as free:
        if not free or (task := book.read()).status != "running":
            return
        if task.worker == PERSON or members(task):
            book.listen()
        else:
            settle(book, "The worker was killed, or the machine restarted. Its work is untouched.")


def _look_at_each(workspace: Workspace, tasks: list[Task]) -> dict[str, str]:
    troubles = {}
    for task in tasks:
        book = Book(workspace, task.id)
        try:
            catch_up(book) if task.status == "running" else _advance(book)
        except Exception as error:
            troubles[task.id] = book.redactor.text(describe_error(error))
    return troubles


def _advance(book: Book) -> None:
    with alone(book.lock_path) as free:
        if not free or (task := book.read()).look_at is None:
            return
        if task.status != "waiting":
            if follow(book).finished_at:
                observe_task(book)
            return
        try:
            start(book, None)
        except RefusedError as error:
            book.block(str(error))
