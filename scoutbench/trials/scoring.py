"""Grades that arrive after the runs: a person's, and a model's."""

from collections.abc import Sequence
from threading import Event
from typing import Any

from scoutbench.domain.validation import one_of, text
from scoutbench.errors import NotFoundError
from scoutbench.trials.grades import MAX_REASON, VERDICTS, Grade, SavedGrade
from scoutbench.trials.judge import Allowance, Judge, wording
from scoutbench.trials.rubric import Criterion
from scoutbench.trials.rules import read_grade
from scoutbench.trials.trial import Trial

MAX_CRASHES = 5
"""After so many in a row the model is taken to be down, and the rest wait for another try."""


def score(trial: Trial, item: str, criterion: str, verdict: str, reason: str) -> SavedGrade:
    if item not in trial.comparison.items(trial.plan.rubric.criterion(criterion)):
        raise NotFoundError(f"Trial {trial.id} has no case {item!r} that {criterion} applies to.")
    reason = text(reason, "The reason", MAX_REASON, required=False)
    grade = read_grade((one_of(verdict, "The verdict", VERDICTS), reason))
    return _save(trial, grade, item=item, criterion=criterion, grader="person")


def ask_model(
    trial: Trial,
    judge: Judge,
    criteria: Sequence[Criterion],
    budget_usd: float,
    cancel: Event | None,
) -> str | None:
    """Grade what the model has not yet. Says why, if it stopped: `interrupted` or `budget`.

    Cases go in the queue's order, so that a stop leaves no variant better covered than another.
    """
    source = vars(trial.plan.rubric.source)
    wanted = {
        (item, criterion.id)
        for criterion in criteria
        for item in trial.comparison.items(criterion)
        if (had := trial.comparison.graded_by(criterion, "model").get(item)) is None or had.crashed
    }
    allowance, crashes = Allowance(budget_usd), 0
    for case, item in zip(trial.folder.cases(items := trial.queue(*criteria)), items, strict=True):
        for criterion in (one for one in criteria if (item, one.id) in wanted):
            if cancel and cancel.is_set():
                return "interrupted"
            if allowance.exhausted:
                return "budget"
            cost = 0.0
            try:
                answer = judge.grade(wording(criterion), case.blind(), source)
                cost = float(answer.get("cost_usd") or 0)
                grade = read_grade(answer)
            except Exception as error:
                grade = Grade.of_crash(error)
            _save(trial, grade, cost, item=item, criterion=criterion.id, grader="model")
            allowance.spend(cost)
            if (crashes := crashes + 1 if grade.crashed else 0) == MAX_CRASHES:
                return "interrupted"
    return None


def _save(trial: Trial, grade: Grade, cost_usd: float = 0.0, **key: Any) -> SavedGrade:
    saved = SavedGrade(**vars(grade), trial_id=trial.id, cost_usd=cost_usd, **key)
    with trial.folder.workspace.store.transaction() as db:
        db.put(saved)
    return saved
