"""What follows when a worker ends. The caller holds the task."""

import shlex
from contextlib import suppress
from pathlib import Path

from scoutbench.distill import observe
from scoutbench.errors import RefusedError, ScoutbenchError
from scoutbench.tasks.book import Book
from scoutbench.tasks.shipping import deliver
from scoutbench.tasks.task import WORKER, Task


def settle(book: Book, failure: str = "") -> Task:
    """`failure` says how the worker's process went wrong, if it did."""
    ending = book.listen(final=True)
    said = ending.text if ending else ""
    try:
        if ending and ending.kind != "done":
            book.block(said or failure or "The worker gave no reason.", ending.kind)
        elif failure:
            book.block(failure, "failed")
        else:
            hand_in(book, said)
    except ScoutbenchError as error:
        book.block(str(error))
    task = book.update(pid=None)
    observe_task(book)
    return task


def hand_in(book: Book, summary: str = "") -> Task:
    """Take a scout task's report, or deliver a ship task's change."""
    task = book.read()
    if task.kind == "ship":
        return deliver(book, summary)
    report = require_report(book)
    summary = summary or next(ln for ln in report.splitlines() if ln.strip()).lstrip("# ")
    step = f"Read `scoutbench task show {task.id}`, then `task promote` or `task teardown` it."
    with book.store.transaction():
        book.tell_source(f"Task {task.id} has reported: {book.redactor.text(summary)[:300]}")
        return book.escalate("reported", summary, step, finished_at=book.workspace.now())


def require_report(book: Book) -> str:
    if report := book.files.read_report():
        return report
    raise RefusedError(f"Task {book.id} has no report. It belongs in {book.files.report}.")


def observe_task(book: Book) -> None:
    """Offer the task to distillation, as the stages that it went through."""
    stages = {
        "running": "run-worker",
        "reported": "write-report",
        "in_review": "deliver-change",
        "landed": "land-change",
        "blocked": "finish-work",
        "failed": "finish-work",
    }

    def trace() -> dict[str, object]:
        steps = [
            {"tool": stages[event.kind], "ok": event.kind not in ("blocked", "failed")}
            for event in book.events()
            if event.kind in stages and event.actor != WORKER
        ]
        answer = book.files.read_report() or task.summary
        return {"intent": task.brief, "steps": steps, "answer": answer}

    task, program = book.read(), WORKER
    with suppress(ValueError, StopIteration):  # the shell reads more than shlex does
        program = Path(
            next(word for word in shlex.split(task.worker or "") if "=" not in word)
        ).name
    observe(book.workspace, "task", trace, agent=program, ref=task.id)
