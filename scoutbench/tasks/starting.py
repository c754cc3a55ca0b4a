"""Starting a worker: dependencies first, then the two gates."""

from pathlib import Path

from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.render.values import clipped
from scoutbench.tasks.book import Book
from scoutbench.tasks.brief import write_brief, write_notebook
from scoutbench.tasks.guard import no_push_variables
from scoutbench.tasks.processes import spawn_keeper
from scoutbench.tasks.repository import Checkout
from scoutbench.tasks.task import AGENT, PERSON, Task

STARTABLE = ("new", "waiting", "blocked", "failed", "reported", "in_review")


def start(book: Book, worker: str | None, worktree: str | Path | None = None) -> Task:
    """The caller holds the task."""
    task = book.read()
    if task.status not in STARTABLE:
        raise RefusedError(f"Task {task.id} is {task.status}, so it cannot be started.")
    worker = _checked_worker(book, task, worker or task.worker or book.settings.worker)
    given = str(Path(worktree).expanduser().resolve()) if worktree else None
    if given and not task.repo:
        raise InvalidError(f"Task {task.id} has no repository, so it takes no worktree.")
    if given and task.base and given != task.worktree:
        raise RefusedError(f"Task {task.id} already has its work in {task.worktree}.")
    folder = given or task.worktree
    with book.store.read() as db:
        needed = [db.find(Task, other, "task") for other in task.depends_on]
    if lost := [other.id for other in needed if other.status == "closed" and not other.finished_at]:
        raise RefusedError(
            f"Task {task.id} depends on {', '.join(lost)}, which was closed unfinished. "
            "Cancel this task, and make one without that dependency."
        )
    queued: Json = {"worker": worker, "worktree": folder}
    if unfinished := [other.id for other in needed if not other.finished_at]:
        return book.move("waiting", f"Waiting for {', '.join(unfinished)}.", **queued)
    if task.repo:
        repository = Checkout.of(task)
        with repository.locked(book.workspace.data):
            if task.base and task.worktree:
                _resume(book, task, repository, Path(task.worktree))
            elif unpushed := _prepare(book, task, repository, folder, needed):
                summary = f"Waiting for the change of {unpushed} to be pushed to origin."
                if summary == task.summary:
                    return book.update(**queued, **book.later())
                return book.escalate("waiting", summary, "Push it.", **queued, **book.later())
    return _launch(book, worker)


def git_variables(book: Book) -> dict[str, str]:
    task = book.read()
    if task.kind != "scout":
        return {}
    return no_push_variables(book.files.hooks, Checkout.of(task) if task.repo else None)


def _checked_worker(book: Book, task: Task, worker: str | None) -> str:
    if not (worker and worker.strip()):
        names = ", ".join([*book.settings.workers, AGENT, PERSON])
        raise InvalidError(f"Name a worker: a shell command, or one of {names}.")
    if "\0" in worker or book.redactor.text(worker) != worker:
        raise InvalidError("The command is stored, so write a secret in it as '$NAME', quoted.")
    if worker == AGENT and task.kind == "ship":
        raise RefusedError("The built-in agent only investigates. Give a ship task a command.")
    if worker == AGENT and "model" not in book.workspace.settings.sections:
        raise RefusedError("The built-in agent needs a [model] in scoutbench.toml.")
    return worker


def _prepare(
    book: Book, task: Task, repository: Checkout, given: str | None, needed: list[Task]
) -> str | None:
    """Pass both gates, or name a dependency whose change is only in the local default branch."""
    branch, tip = repository.fetch_default()
    for other in needed:
        local = other.mode == "local-only" and other.repo == task.repo
        if local and other.head and not repository.holds(tip, other.head):
            return other.id
    folder = Path(given or book.files.worktree(task.kind))
    if not given and not folder.exists():
        repository.must("worktree", "add", "--quiet", "--force", "--detach", folder, tip)
    worktree = repository.require_worktree(folder)
    with book.store.read() as db:
        taken = "where worktree = ? and id != ? and status != 'closed'"
        if holder := db.first(Task, taken, str(worktree.path), task.id):
            raise RefusedError(f"{folder} belongs to task {holder.id}.")
    worktree.require_clean("A task starts from a clean worktree.")
    if not given:  # left by a start that was cut short
        worktree.must("merge", "--quiet", "--ff-only", tip)
    if (head := worktree.must("rev-parse", "HEAD")) != tip:
        raise RefusedError(
            f"{folder} is at {head[:10]}, and origin/{branch} is at {tip[:10]}. "
            f"Run `git switch --detach origin/{branch}` there."
        )
    if task.kind == "ship" and worktree.ask("branch", "--show-current") != task.branch:
        worktree.must("switch", "--quiet", "--no-track", "--create", task.branch)
    book.update(worktree=str(worktree.path), base=tip, base_branch=branch)
    return None


def _resume(book: Book, task: Task, repository: Checkout, folder: Path) -> None:
    """Work that has begun goes on where it is. With none yet, it starts from today's tip."""
    if not folder.exists() and folder == book.files.worktree(task.kind):
        point = [task.branch] if task.kind == "ship" else ["--detach", str(task.base)]
        repository.must("worktree", "add", "--quiet", "--force", folder, *point)
    worktree = repository.require_worktree(folder)
    if worktree.commit("HEAD") == task.base and not worktree.uncommitted():
        branch, tip = repository.fetch_default()
        worktree.must("reset", "--quiet", "--keep", tip)
        book.update(base=tip, base_branch=branch)


def _launch(book: Book, worker: str) -> Task:
    book.files.folder.mkdir(parents=True, exist_ok=True)
    book.files.status.write_bytes(b"")
    task = book.update(worker=worker, lines_read=0, lines_digest="")
    write_brief(book)
    if worker == PERSON and task.kind == "scout":
        write_notebook(book)
    return book.move(
        "running",
        f"Started: {clipped(worker, 60)}" if worker != PERSON else "A person is working on it.",
        actor=book.workspace.actor,
        pid=None if worker == PERSON else spawn_keeper(book),
        # A second round may raise new questions.
        declared=task.declared and task.status in ("new", "waiting"),
        finished_at=None,
    )
