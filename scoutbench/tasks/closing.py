"""Giving up a worktree, at teardown or promotion, with no work lost. The caller holds the task."""

from pathlib import Path

from scoutbench.errors import RefusedError
from scoutbench.tasks.book import Book
from scoutbench.tasks.ending import require_report
from scoutbench.tasks.repository import Checkout
from scoutbench.tasks.shipping import follow, has_landed, land, landing_places
from scoutbench.tasks.task import PERSON, Task


def require_idle(book: Book, task: Task) -> None:
    if task.status == "running" and task.worker != PERSON:
        raise RefusedError(
            f"Task {task.id} is still running. Wait for it, or `scoutbench task stop {task.id}`."
        )
    book.listen(final=True)


def require_findings(book: Book) -> None:
    """What a scout task must leave behind before its worktree goes."""
    require_report(book)
    if not book.read().declared:
        raise RefusedError(
            f"Task {book.id} has not declared its open decisions. Run `scoutbench task decisions "
            f"{book.id}` with --open KEY QUESTION for each, or with --none."
        )


def require_landed(book: Book) -> None:
    task = book.read()
    if not (task.repo and task.base):
        return
    force = "--force closes the task, and keeps its work in a git ref."
    if worktree := _worktree(task):
        worktree.require_clean(f"Commit or remove them. {force}")
    repository, targets = Checkout.of(task), landing_places(book, task)
    head = repository.commit(f"refs/heads/{task.branch}")
    if not task.finished_at:
        if head and has_landed(task, head, targets):
            task = land(book, head=head)
        elif task.pull_request:
            task = follow(book)
    last = worktree.commit("HEAD") if worktree else None
    for tip in _unlanded(task, _tips(task, last), targets):
        if not (task.finished_at and tip == task.head):  # GitHub's word, where git cannot tell
            raise RefusedError(
                f"Commit {tip[:10]} of task {task.id} has not landed in {task.base_branch}. "
                f"Land it first. {force}"
            )


def release(book: Book) -> str:
    """Keep whatever is not in the default branch, remove the worktree, and say what stays."""
    task = book.read()
    if not (task.repo and task.base and task.worktree):
        return ""
    repository, worktree, remarks = Checkout.of(task), _worktree(task), []
    if not repository.path.exists():
        return f"{task.repo} is gone, so {task.worktree} stays as it is."
    own = Path(task.worktree) == book.files.worktree(task.kind)
    stays = bool(worktree and (not own or worktree.has_nested_repositories()))
    last = None
    if worktree:
        last = worktree.commit("HEAD") if stays else worktree.snapshot()
    elif listed := [w for w in repository.worktrees() if w["worktree"] == task.worktree]:
        last = listed[0]["HEAD"]  # the folder was deleted by hand, and git still has its commits
    targets = landing_places(book, task) if task.kind == "ship" else []
    for tip in _unlanded(task, _tips(task, last), targets):
        ref = f"refs/scoutbench/{task.id}/{tip[:10]}"
        repository.must("update-ref", ref, tip)
        book.update(kept=list(dict.fromkeys([*book.read().kept, ref])))
        remarks.append(f"Work that never landed is kept in the git ref {ref}.")
    if stays:
        why = "it holds another repository" if own else "it is yours"
        return " ".join([*remarks, f"{task.worktree} stays, since {why}."])
    with repository.locked(book.workspace.data):
        if last:
            repository.must("worktree", "remove", "--force", task.worktree)
        if task.kind == "ship":
            repository.run("branch", "--delete", "--force", task.branch)  # stays if checked out
    return " ".join(remarks)


def _worktree(task: Task) -> Checkout | None:
    folder, repository = Path(str(task.worktree)), Checkout.of(task)
    return (
        repository.require_worktree(folder)
        if folder.exists() and repository.path.exists()
        else None
    )


def _tips(task: Task, last: str | None) -> list[str]:
    """Where its work ends: in the worktree, and on its branch if the worktree has left that."""
    repository = Checkout.of(task)
    branch = repository.commit(f"refs/heads/{task.branch}")
    apart = branch and not (last and repository.reaches(last, branch))
    return [tip for tip in (last, branch if apart else None) if tip]


def _unlanded(task: Task, tips: list[str], targets: list[str]) -> list[str]:
    repository = Checkout.of(task)
    return [
        tip
        for tip in tips
        if not repository.reaches(str(task.base), tip)
        and not any(repository.holds(target, tip) for target in targets)
    ]
