"""Starting, resuming, reading and applying trials."""

import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from scoutbench.domain.config import Config
from scoutbench.domain.records import Listing, new_id, stable_id
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.replay import Backtest, run_replays
from scoutbench.replay.service import Backtests
from scoutbench.replay.spread import Options
from scoutbench.services.scouts import Scouts
from scoutbench.services.versions import settings_of
from scoutbench.store import write_atomically
from scoutbench.store.locks import alone
from scoutbench.trials import pairwise, scoring
from scoutbench.trials.folder import Folder
from scoutbench.trials.grades import SavedGrade
from scoutbench.trials.judge import load_judge
from scoutbench.trials.plan import TRIGGER, Terms, draft
from scoutbench.trials.runner import Runner
from scoutbench.trials.setup import Setup, setup
from scoutbench.trials.trial import Trial, TrialRow
from scoutbench.trials.variants import (
    BASELINE,
    Variant,
    VariantLike,
    Variants,
    read_variant,
    read_variants,
)
from scoutbench.workspace import Workspace

SAVE_PROGRESS_SECONDS = 2.0


@dataclass(frozen=True)
class Trials:
    workspace: Workspace

    def setup(
        self,
        name: str,
        variants: Variants,
        *,
        budget_usd: float | None = None,
        **terms: Unpack[Terms],
    ) -> Setup:
        """Whether this trial could start, and what it would take. Nothing is saved."""
        drafted = draft(self.workspace, name, read_variants(variants), terms)
        return setup(self.workspace, drafted, _checked_budget(budget_usd))

    def run(
        self,
        name: str,
        variants: Variants,
        *,
        id: str | None = None,
        budget_usd: float | None = None,
        **options: Any,
    ) -> Trial:
        """Compare variants with the saved scout. `options` are `Terms` and a replay's `Options`.

        Started again under its `id`, a trial carries on, or is returned if it is done.
        """
        how: Any = {key: options.pop(key) for key in Options.__annotations__ if key in options}
        terms: Any = options
        if unknown := terms.keys() - Terms.__annotations__.keys():
            raise TypeError(f"A trial has no option {min(unknown)!r}.")
        if id is not None and not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", id, re.ASCII):
            raise InvalidError(
                f"{id!r} is no id for a trial. Use up to 64 letters, digits and hyphens."
            )
        chosen, scout = read_variants(variants), Scouts(self.workspace).get(name).name
        request = stable_id(
            scout, chosen, {key: value for key, value in terms.items() if value is not None}
        )
        folder, budget_usd = Folder(self.workspace, id or new_id()), _checked_budget(budget_usd)
        with self._turn(folder, how):
            with self.workspace.store.read() as db:
                row = db.first(TrialRow, "where id = ?", folder.trial_id)
            if row and row.request != request:
                raise RefusedError(
                    f"Trial {id} was started with other variants or terms. Use another id."
                )
            row = row or self._create(folder, scout, chosen, terms, request, budget_usd)
            return self._carry_on(row, budget_usd, how)

    def resume(
        self, trial_id: str, *, budget_usd: float | None = None, **how: Unpack[Options]
    ) -> Trial:
        """Do what is left. `budget_usd` is a new limit for the whole trial."""
        with self._turn(Folder(self.workspace, self._row(trial_id).id), how):
            return self._carry_on(self._row(trial_id), _checked_budget(budget_usd), how)

    def once(
        self, name: str, variant: VariantLike | None = None, *, budget_usd: float | None = None
    ) -> Backtest:
        """One private run now, on a copy of the live state, neither graded nor saved."""
        backtests = Backtests(self.workspace)
        scout = read_variant(variant or {}).of(backtests.scout(name), self.workspace)
        replay = backtests.plan(
            scout, triggered_by=TRIGGER, budget_usd=budget_usd, keep_notebooks=True
        )
        return run_replays([replace(replay, label=new_id())])[0]

    def get(self, trial_id: str) -> Trial:
        return self._open(self._as_it_is(self._row(trial_id)))

    def list(self, name: str | None = None) -> Listing[TrialRow]:
        """Newest first."""
        scout = Scouts(self.workspace).get(name).name if name else None
        with self.workspace.store.read() as db:
            clause = "where scout = coalesce(?, scout) order by created_at desc, rowid desc"
            rows = db.fetch(TrialRow, clause, scout)
        return Listing(map(self._as_it_is, rows))

    def score(
        self, trial: str | Trial, item: str, criterion: str, verdict: str, reason: str = ""
    ) -> SavedGrade:
        """Save a person's verdict on one case of `Trial.queue`."""
        trial = self.get(trial) if isinstance(trial, str) else trial
        return scoring.score(trial, item, criterion, verdict, reason)

    def judge(self, trial_id: str, criteria: Sequence[str], *, budget_usd: float) -> Trial:
        """Get a model's second opinion on these criteria, for at most this much more."""
        trial = self.get(trial_id)
        chosen = [trial.plan.rubric.criterion(name) for name in criteria]
        if off := [criterion.id for criterion in chosen if not criterion.enabled]:
            raise RefusedError(f"{off[0]} was disabled in this trial, so it has no grades.")
        _checked_budget(budget_usd)
        scoring.ask_model(trial, load_judge(self.workspace), chosen, budget_usd, None)
        return self.get(trial.id)

    def prefer(
        self, trial_id: str, label: str, criterion: str, *, budget_usd: float
    ) -> pairwise.Preference:
        """Ask a model whose run is better, this variant's or the baseline's. Nothing is saved."""
        trial = self.get(trial_id)
        chosen = trial.plan.rubric.criterion(criterion)
        _checked_budget(budget_usd)
        return pairwise.prefer(trial, load_judge(self.workspace), chosen, label, budget_usd)

    def apply(self, trial_id: str, label: str | None = None) -> Config:
        """Make a variant, by default the winner, the scout: its files, parameters and model."""
        trial = self.get(trial_id)
        if not trial.finished or (label := label or trial.winner) is None:
            raise RefusedError(f"{trial.sentence}{' Name the variant to apply.' * trial.finished}")
        if label == BASELINE:
            raise RefusedError("The baseline is the scout as it was, so there is nothing to apply.")
        tested = trial.arm(label).scout(self.workspace.data)
        with self.workspace.store.transaction() as db:
            db.update(trial.row, applied=label)
            return Scouts(self.workspace).save(
                tested.name, tested.skill, based_on=trial.plan.version, **settings_of(tested.config)
            )

    def export(self, trial_id: str, path: str | Path) -> Path:
        """Write the comparison and its evidence as one HTML file."""
        write_atomically(Path(path), self.get(trial_id).page())
        return Path(path)

    def remove(self, trial_id: str) -> TrialRow:
        row = self._row(trial_id)
        folder = Folder(self.workspace, row.id)
        with alone(folder.lock) as idle, self.workspace.store.transaction() as db:
            if not idle:
                raise RefusedError(f"Trial {row.id} is running. Stop it first.")
            db.execute("delete from trial_grades where trial_id = ?", row.id)
            db.delete(row)
        shutil.rmtree(folder.path, ignore_errors=True)
        return row

    def _create(
        self,
        folder: Folder,
        scout: str,
        variants: Sequence[Variant],
        terms: Terms,
        request: str,
        budget_usd: float | None,
    ) -> TrialRow:
        drafted = draft(self.workspace, scout, variants, terms)
        if blockers := setup(self.workspace, drafted, budget_usd).blockers:
            raise RefusedError("\n".join(blockers))
        shutil.rmtree(folder.path, ignore_errors=True)  # from a start that died before its row
        folder.save_draft(drafted)
        row = TrialRow(
            id=folder.trial_id,
            scout=scout,
            request=request,
            labels=drafted.plan.labels,
            slots=drafted.plan.runs,
            created_at=self.workspace.now(),
        )
        with self.workspace.store.transaction() as db:
            db.insert(row)
        return row

    def _carry_on(self, row: TrialRow, budget_usd: float | None, how: Options) -> Trial:
        if row.status == "done":
            return self._open(row)
        row = self._update(row, status="running", budget_usd=budget_usd or row.budget_usd)
        trial, stopped = self._open(row), "interrupted"
        runner = Runner(trial.folder, trial.plan, row.budget_usd, self._noting(row, how))
        try:
            ran = None if trial.finished else runner.run()
            stopped = ran or self._ask_model(self._open(row), how) or "done"
        except KeyboardInterrupt:
            pass
        finally:
            row = self._update(
                row, status=stopped, slots_done=max(runner.slots_done, row.slots_done)
            )
        return self._open(row)

    def _ask_model(self, trial: Trial, how: Options) -> str | None:
        criteria = [one for one in trial.plan.rubric.enabled if one.grader == "model"]
        if not criteria:
            return None
        left = (trial.row.budget_usd or 0) - trial.cost_usd
        return scoring.ask_model(
            trial, load_judge(self.workspace), criteria, left, how.get("cancel")
        )

    def _noting(self, row: TrialRow, how: Options) -> Options:
        """Progress is saved now and then, so that other processes can show it."""
        told, noted = how.get("progress"), time.monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal noted
            if time.monotonic() - noted > SAVE_PROGRESS_SECONDS:
                self._update(row, slots_done=done)
                noted = time.monotonic()
            if told:
                told(done, total)

        return {**how, "progress": progress}

    @contextmanager
    def _turn(self, folder: Folder, how: Options) -> Iterator[None]:
        """A second start waits for the first, and then finds the work done."""
        while True:
            with alone(folder.lock) as mine:
                if mine:
                    yield
                    return
            if (cancel := how.get("cancel")) and cancel.is_set():
                raise RefusedError(f"Trial {folder.trial_id} is running elsewhere.")
            time.sleep(0.1)

    def _as_it_is(self, row: TrialRow) -> TrialRow:
        """A process that was killed could not say that it had stopped."""
        if row.status != "running":
            return row
        with alone(Folder(self.workspace, row.id).lock) as idle:
            row = self._row(row.id)
        return replace(row, status="interrupted") if idle and row.status == "running" else row

    def _row(self, trial_id: str) -> TrialRow:
        with self.workspace.store.read() as db:
            return db.find(TrialRow, trial_id, "trial")

    def _open(self, row: TrialRow) -> Trial:
        with self.workspace.store.read() as db:
            saved = db.fetch(SavedGrade, "where trial_id = ?", row.id)
        return Trial(row, Folder(self.workspace, row.id), saved)

    def _update(self, row: TrialRow, **changes: Any) -> TrialRow:
        with self.workspace.store.transaction() as db:
            return db.update(row, **changes)


def _checked_budget(budget_usd: float | None) -> float | None:
    if budget_usd is not None and not budget_usd > 0:
        raise InvalidError(f"The budget is {budget_usd}; it must be above 0.")
    return budget_usd
