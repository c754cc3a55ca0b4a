"""Reading, saving and adopting rubrics."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scoutbench.domain.records import plain
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import RunResult
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.ledger.activity import log_change
from scoutbench.ledger.scouts import get_config, version_id
from scoutbench.replay.service import Backtests
from scoutbench.store import Db
from scoutbench.trials.judge import load_judge
from scoutbench.trials.rubric import (
    MAX_CRITERIA,
    CriterionLike,
    Rubric,
    Source,
    checked_criteria,
)
from scoutbench.trials.suggestions import History, Suggestions
from scoutbench.trials.variants import read_json
from scoutbench.workspace import Workspace

PAST = 50
"""How many runs and reports suggestions are drawn from."""


@dataclass(frozen=True)
class Rubrics:
    workspace: Workspace

    def get(self, name: str) -> Rubric:
        """The saved rubric, or at revision 0 the defaults."""
        with self.workspace.store.read() as db:
            return _read(db, name)

    def save(
        self,
        name: str,
        criteria: Iterable[CriterionLike],
        *,
        revision: int,
        adopt: Source | None = None,
    ) -> Rubric:
        """Replace the criteria, if the rubric is still at `revision`.

        `adopt` is the source that `generate` read; without it the saved one stays.
        """
        checked = checked_criteria(criteria)
        with self.workspace.store.transaction() as db:
            before = _read(db, name)
            if revision != before.revision:
                raise RefusedError(
                    f"The rubric is at revision {before.revision}, and this change was based on "
                    f"{revision}. Read it again, and make the change there."
                )
            after = replace(before, criteria=checked, source=adopt or before.source)
            if after == before and revision:
                return before
            after = replace(after, revision=revision + 1)
            db.put(Rubric(**plain(after)))
            old = plain(before) if revision else None
            log_change(db, self.workspace.author(), "rubric", after.scout, old, plain(after))
        return after

    def load(self, name: str, path: str | Path) -> Rubric:
        """Save a JSON file's `criteria`, if the rubric is still at its `revision`."""
        given = read_json(Path(path))
        match given:
            case {"revision": int(revision), "criteria": list(criteria)}:
                return self.save(name, criteria, revision=revision)
        raise InvalidError(
            f"{path} must hold `revision` and `criteria`. Start from `rubric show {name} --json`."
        )

    def set(self, name: str, criterion: str, /, **changes: Any) -> Rubric:
        """Change some fields of one criterion, or add it."""
        rubric = self.get(name)
        criteria = {one.id: vars(one) for one in rubric.criteria}
        criteria[criterion] = (
            criteria.get(criterion, {"id": criterion, "title": criterion}) | changes
        )
        return self.save(name, criteria.values(), revision=rubric.revision)

    def remove(self, name: str, criterion: str) -> Rubric:
        rubric = self.get(name)
        unwanted = rubric.criterion(criterion)
        kept = (one for one in rubric.criteria if one is not unwanted)
        return self.save(name, kept, revision=rubric.revision)

    def generate(self, name: str, *, model: bool = False) -> Suggestions:
        """Criteria that the scout's files and past runs suggest. Nothing is saved."""
        scout = Backtests(self.workspace).scout(name)
        judge = load_judge(self.workspace, budgeted=False) if model else None
        latest = "where scout = ? and {0} <= ? order by {0} desc limit ?"
        values = scout.name, self.workspace.now(), PAST
        with self.workspace.store.read() as db:
            runs = db.fetch(RunResult, latest.format("now"), *values)
            reports = db.fetch(Report, latest.format("created_at"), *values)
        version = version_id(scout.config, scout.skill.digest)
        return History(scout=scout, version=version, runs=runs, reports=reports).suggestions(judge)

    def adopt(self, name: str, *, model: bool = False) -> Rubric:
        """Generate and save in one step. What was edited stays, and what was removed stays out."""
        rubric, found = self.get(name), self.generate(name, model=model)
        offered = rubric.source.suggested if rubric.source else []
        seen = {*offered, *(criterion.id for criterion in rubric.criteria)}
        criteria = [*rubric.criteria, *(c for c in found.criteria if c.id not in seen)]
        source = replace(found.source, suggested=sorted({*offered, *found.source.suggested}))
        return self.save(name, criteria[:MAX_CRITERIA], revision=rubric.revision, adopt=source)


def _read(db: Db, name: str) -> Rubric:
    scout = get_config(db, name).name
    rows = db.rows("select * from rubrics where scout = ?", scout)
    return validated(Rubric, rows[0], "The saved rubric") if rows else Rubric(scout=scout)
