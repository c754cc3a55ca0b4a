"""The process that runs a task's worker, and settles the task when the worker ends."""

import os
import shlex

from scoutbench.tasks.book import Book
from scoutbench.tasks.ending import settle
from scoutbench.tasks.processes import log_tail, own_program, run_logged
from scoutbench.tasks.starting import git_variables
from scoutbench.tasks.task import AGENT, TASK_VARIABLE
from scoutbench.workspace import Workspace


def main() -> None:
    book = Book(Workspace.find(os.environ["SCOUTBENCH_WORKSPACE"]), os.environ[TASK_VARIABLE])
    with book.held() as task:  # whoever spawned this process has now recorded it, or has died
        if task.pid != os.getpid() or task.worker is None:
            return
    command = book.settings.workers.get(task.worker, task.worker)
    if task.worker == AGENT:
        command = shlex.join(own_program("researcher"))
    code = run_logged(book, command, git_variables(book))
    if code is None:
        minutes = book.settings.deadline_minutes
        failure = f"The worker was stopped after {minutes:g} minutes, its deadline_minutes."
    else:
        failure = f"The worker ended with exit code {code}. {log_tail(book)}" if code else ""
    with book.held() as task:
        if task.pid == os.getpid():
            settle(book, failure.strip())


if __name__ == "__main__":
    main()
