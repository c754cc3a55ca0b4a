"""From a ship task's commits to a change that has landed. The caller holds the task."""

from contextlib import suppress
from pathlib import Path

from scoutbench.errors import RefusedError
from scoutbench.tasks.book import Book
from scoutbench.tasks.github import GitHub
from scoutbench.tasks.processes import log_tail, run_logged
from scoutbench.tasks.repository import Checkout
from scoutbench.tasks.task import Task


def deliver(book: Book, summary: str) -> Task:
    """Check the committed change, then open its pull request or offer it for a local merge."""
    task = book.read()
    if not (task.repo and task.worktree and task.base_branch):
        raise RefusedError(f"Task {task.id} has not been started.")
    repository = Checkout.of(task)
    worktree = repository.require_worktree(Path(task.worktree))
    worktree.require_clean("Commit or remove them.")
    head = worktree.must("rev-parse", "HEAD")
    if head != repository.commit(f"refs/heads/{task.branch}"):
        raise RefusedError(
            f"{worktree.path} has left the branch {task.branch}. Put the work on it."
        )
    targets = landing_places(book, task)
    if has_landed(task, head, targets):
        return land(book, head=head)
    if any(repository.reaches(target, head) for target in targets) or head == task.base:
        raise RefusedError(f"Nothing has been committed on {task.branch}.")
    if task.check_command:
        _check(book, task.check_command, worktree, head)
    said, address = f"{summary} " if summary else "", None
    if task.mode == "local-only":
        where = f"The branch {task.branch} is ready to merge into {task.base_branch}."
    else:
        _push(task, worktree, head)
        # The evidence holds product data, and stays out of the pull request.
        body = f"{task.brief}\n\n{summary}\n\nscoutbench task {task.id}"
        address = GitHub(repository.path).open(task.branch, task.base_branch, task.title, body)
        where = f"The pull request is {address}"
    changes = {"head": head, "pull_request": address, **book.later()}
    if not task.unattended:
        step = f"Review it, then `scoutbench task merge {task.id}`."
        return book.escalate("in_review", said + where, step, **changes)
    task = book.move("in_review", said + where, **changes)
    # A pull request waits for the next look, by when its own checks will have been queued.
    return task if address else merge(book)


def merge(book: Book) -> Task:
    task = book.read()
    if task.kind != "ship" or not task.head or task.status not in ("in_review", "blocked"):
        raise RefusedError(f"Task {task.id} is {task.status}, with no change that awaits a merge.")
    repository = Checkout.of(task)
    if repository.commit(f"refs/heads/{task.branch}") != task.head:
        raise RefusedError(
            f"The branch {task.branch} has moved since it was handed in. "
            f"Run `scoutbench task finish {task.id}` first."
        )
    if has_landed(task, task.head, landing_places(book, task)):
        return land(book)
    if task.pull_request:
        github = GitHub(repository.path)
        github.merge(task.pull_request, task.head, book.settings.merge_method)
        if github.view(task.pull_request).state != "MERGED":  # as in a merge queue
            return book.move("in_review", f"Queued to merge: {task.pull_request}", **book.later())
    else:
        with repository.locked(book.workspace.data):
            repository.merge_into(str(task.base_branch), task.head, f"Merge: {task.title}")
    return land(book)


def follow(book: Book) -> Task:
    """See what has become of a change that was handed in, and merge it if that is allowed."""
    task = book.update(**book.later())
    if task.head and has_landed(task, task.head, landing_places(book, task)):
        return land(book)
    if not task.pull_request:
        return task
    found = GitHub(Checkout.of(task).path).view(task.pull_request)
    if found.state == "MERGED":
        return land(book)
    if task.status != "in_review":
        return task
    if found.state == "CLOSED":
        return book.block(f"{task.pull_request} was closed without being merged.")
    if task.unattended and found.failing:
        return book.block(f"Checks fail on {task.pull_request}: {', '.join(found.failing)}.")
    if task.unattended and not found.pending:
        try:
            return merge(book)
        except RefusedError as error:
            return book.block(str(error))
    return task


def land(book: Book, **changes: str) -> Task:
    """The last change to land for a report resolves it, which starts its follow-up checks."""
    task, now = book.read(), book.workspace.now()
    summary = (
        f"Landed in {task.base_branch}{f': {task.pull_request}' if task.pull_request else '.'}"
    )
    with book.store.transaction() as db:
        others = "kind = 'ship' and status != 'closed' and finished_at is null and id != ?"
        last = not db.first(Task, f"where report_id = ? and {others}", task.report_id, task.id)
        book.tell_source(f"Task {task.id}. {summary}", resolve=last)
        step = f"Remove its worktree with `scoutbench task teardown {task.id}`."
        return book.escalate("landed", summary, step, finished_at=now, **changes)


def landing_places(book: Book, task: Task) -> list[str]:
    """Origin's default branch, fetched if it can be, and for a local merge the local one too."""
    repository, names = Checkout.of(task), [f"refs/remotes/origin/{task.base_branch}"]
    # An old tip can only miss a landing, and never invent one.
    with repository.locked(book.workspace.data), suppress(RefusedError):
        names.append(repository.fetch_default()[1])
    if task.mode == "local-only":
        names.append(f"refs/heads/{task.base_branch}")
    return list(dict.fromkeys(filter(None, map(repository.commit, names))))


def has_landed(task: Task, head: str, targets: list[str]) -> bool:
    repository = Checkout.of(task)
    for target in targets if head != task.base else ():
        # A branch that only followed its target is in that target too, and has fixed nothing.
        followed = head != task.head and repository.reaches(target, head)
        work = repository.last_authored(task.branch) if followed else head
        if work and repository.holds(target, work):
            return True
    return False


def _check(book: Book, command: str, worktree: Checkout, head: str) -> None:
    book.update(summary=f"Running the checks: {command}")
    code = run_logged(book, command, {})
    if code != 0:
        how = "ran out of time" if code is None else f"failed with exit code {code}"
        raise RefusedError(f"The checks {how}, so nothing was delivered. {log_tail(book)}".strip())
    if worktree.commit("HEAD") != head or worktree.run("diff", "--quiet", "HEAD").exit_code:
        raise RefusedError("The checks changed the work, so what passed is not what was committed.")


def _push(task: Task, worktree: Checkout, head: str) -> None:
    """A rebased branch may replace what this task pushed before, but nobody else's commits."""
    ref = f"refs/heads/{task.branch}"
    rebased = task.head and not worktree.reaches(head, task.head)
    lease = [f"--force-with-lease={ref}:{task.head}"] if rebased else []
    worktree.must("push", "--quiet", *lease, "origin", f"{head}:{ref}")
