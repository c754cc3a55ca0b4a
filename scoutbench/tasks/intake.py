"""Before a task is made: is the answer known already, and are its terms all given?"""

import re
from dataclasses import dataclass

from scoutbench.domain.records import Json, Listing
from scoutbench.domain.reports import HARNESS
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.render.values import clipped
from scoutbench.tasks.task import MODES, Files, Task, TaskSettings
from scoutbench.workspace import Workspace

RELATED = 0.5
"""The share of a question's words that a text must hold to be shown."""
SAME_SUBJECT = 0.6
"""The share of their words that two briefs must have in common."""
MAX_MATCHES = 5
_EXCERPT = 600


@dataclass(frozen=True, kw_only=True)
class Match:
    kind: str
    """report or task."""
    id: str
    title: str
    status: str
    excerpt: str


def search(workspace: Workspace, question: str) -> Listing[Match]:
    """The reports and finished tasks that share the most of its words, and then the newest."""
    asked = _terms(question)
    with workspace.store.read() as db:
        reports = db.rows(
            "select id, title, status, summary from reports where scout != ? "
            "order by created_at desc, id",
            HARNESS,
        )
        tasks = db.fetch(Task, "where status != 'new' order by created_at desc, id")
    known = [
        ("task", task.id, task.title, task.status, answer, f"{task.brief} {task.question or ''}")
        for task in tasks
        if (answer := _answer(workspace, task))
    ] + [("report", r["id"], r["title"], r["status"], r["summary"], "") for r in reports]
    scored = []
    for kind, item_id, title, status, answer, brief in known:
        shared = len(asked & _terms(f"{title} {brief} {answer}"))
        if shared and shared >= max(RELATED * len(asked), min(2, len(asked))):
            excerpt = clipped(answer, _EXCERPT)
            match = Match(kind=kind, id=item_id, title=title, status=status, excerpt=excerpt)
            scored.append((shared, match))
    scored.sort(key=lambda pair: -pair[0])
    return Listing(match for _, match in scored[:MAX_MATCHES])


def admit(workspace: Workspace, task: Task, *, anyway: bool) -> None:
    """Refuse a task that repeats finished work, or that runs beside a plan it cannot change."""
    with workspace.store.read() as db:
        others = db.fetch(Task, "order by created_at desc, id")
    asked = _terms(task.brief)
    for other in others:
        same_report = task.report_id is not None and other.report_id == task.report_id
        near = task.repo in (None, other.repo) and task.report_id in (None, other.report_id)
        question = _terms(other.question or other.brief)
        repeats = near and asked <= question and _alike(asked, question)
        alike = near and (_alike(asked, question) or _alike(asked, _terms(other.brief)))
        under_way = other.kind == "ship" and other.status != "closed" and not other.finished_at
        excused = task.could_change or other.id in task.depends_on
        if task.kind == "ship":
            if under_way and same_report and not anyway:
                raise RefusedError(
                    f"Task {other.id} is already fixing that report. Add --anyway for a second."
                )
        elif repeats and not anyway and (answer := _answer(workspace, other)):
            raise RefusedError(
                f"Task {other.id} has answered this already:\n\n{clipped(answer, _EXCERPT)}\n\n"
                f"`scoutbench task show {other.id}` has the rest. Add --anyway to ask again."
            )
        elif under_way and (same_report or alike) and not excused:
            raise RefusedError(
                f'Task {other.id}, "{other.title}", is already building this. An investigation '
                "beside it must be able to change that plan: say how with --could-change."
            )


def ship_terms(
    settings: TaskSettings, mode: str | None, unattended: bool | None, check: str | None
) -> Json:
    """The terms of a ship task. None is ever guessed."""
    if mode is None:
        raise InvalidError(f"A ship task needs its mode. Give --mode: {', '.join(MODES)}.")
    one_of(mode, "The mode", MODES)
    if not isinstance(unattended, bool):
        raise InvalidError(
            "Say whether the change may merge unattended: give --unattended or --attended."
        )
    if mode == "no-mistakes" and not (check := (check or "").strip() or settings.check):
        raise InvalidError(
            "The mode no-mistakes needs the repository's checks. Give --check COMMAND, or set "
            "check under [tasks]."
        )
    return {"mode": mode, "unattended": unattended, "check_command": check or None}


def title_of(brief: str) -> str:
    return clipped(" ".join(brief.strip().splitlines()[0].split()), 100)


def _answer(workspace: Workspace, task: Task) -> str:
    """What a task has found. A promoted one keeps the report from before."""
    if task.kind == "scout" and not task.finished_at:
        return ""
    found = Files(workspace.data, task.id).read_report()
    return found or (task.summary if task.finished_at else "")


def _alike(ours: set[str], theirs: set[str]) -> bool:
    return bool(ours) and len(ours & theirs) >= SAME_SUBJECT * len(ours | theirs)


def _terms(text: str) -> set[str]:
    """Numbers count: a question on release 12 is not one on release 13."""
    from scoutbench.analysis.vectors import stem, words  # slow, and only intake needs it

    return {*map(stem, words(text)), *re.findall(r"\b[^\W\d]*\d\w*", text.lower())}
