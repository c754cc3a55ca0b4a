"""Stepping a private ledger through a replay's ticks, by the rules of a live tick."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from scoutbench.agent.estimate import asks_model
from scoutbench.cluster import Pool, Workers
from scoutbench.domain.effects import FollowUp
from scoutbench.domain.records import Json, Listing, stable_id
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import Outcome, RunResult, Ticket
from scoutbench.errors import ScoutbenchError
from scoutbench.ledger.actions import wake
from scoutbench.ledger.commit import commit_or_fail
from scoutbench.ledger.request import Request, build_request, new_ticket
from scoutbench.ledger.scouts import get_progress
from scoutbench.replay.plan import Replay, Scout, Tick
from scoutbench.running.measuring import measure_checks
from scoutbench.running.precheck import gate, precheck_query
from scoutbench.running.supervisor import supervise
from scoutbench.skills import read_skill, write_skill
from scoutbench.store import Store
from scoutbench.store.store import Rows

FOLDER = "data/backtests"


class Step(NamedTuple):
    outcome: Outcome
    run: RunResult
    resumed: bool


class Job(NamedTuple):
    request: Request
    store: Store
    notebook: str | None
    folder: Path


Execute = Callable[[list[Job]], Iterable[Outcome]]


def cost_usd(outcome: Outcome) -> float:
    return float(outcome.usage.get("cost_usd") or 0)


class Player:
    """A replay in progress. It can be pickled between ticks, and carry on elsewhere."""

    def __init__(self, replay: Replay, saved: Mapping[str, Outcome]) -> None:
        """`saved` holds earlier outcomes by run id. Those of other replays are ignored."""
        self.replay = replay
        self.position = 0
        self.slots_done = 0
        self.out_of_budget = False
        self._steps: list[Step] = []
        self._ledgers: dict[datetime, Rows] = {}
        ids = (self._run_id(tick, name) for tick in replay.ticks for _, name in tick.due)
        self._saved = {run_id: saved[run_id] for run_id in ids if run_id in saved} if saved else {}
        self._skills = {scout.name: scout.skill for scout in replay.scouts}
        self._folders = {scout.name: _folder(replay.world.root, scout) for scout in replay.scouts}
        self._store = Store(rows=replay.ledger)
        # Most replays have neither, and each look costs a slot a few percent.
        self._can_snooze = "reports" in replay.ledger
        self._has_checks = "checks" in replay.ledger
        # A run that the budget cut short is made again, but was paid for.
        starved = [self._saved.pop(i) for i, saved in list(self._saved.items()) if _starved(saved)]
        self._spent, self._dearest_tick = sum(map(cost_usd, starved)), 0.0

    @property
    def finished(self) -> bool:
        return self.out_of_budget or self.position == len(self.replay.ticks)

    def play(self, execute: Execute, seconds: float) -> "Player":
        """Run whole ticks for about this long."""
        until = time.monotonic() + seconds
        while not self.finished:
            self._tick(self.replay.ticks[self.position], execute)
            if time.monotonic() >= until:
                break
        return self

    def take_steps(self) -> list[Step]:
        """The runs that have committed since the last call."""
        steps, self._steps = self._steps, []
        return steps

    def take_ledgers(self) -> dict[datetime, Rows]:
        """The copies made for `Replay.keep_ledgers` since the last call."""
        ledgers, self._ledgers = self._ledgers, {}
        return ledgers

    def reports(self, runs: Iterable[RunResult]) -> Listing[Report]:
        """Those that the replay filed, or that `runs` changed."""
        before = self.replay.ledger.get("reports")
        untouched = set(before["id"].to_pylist() if before else ()) - {
            found["report_id"] for run in runs for found in run.findings if is_news(found)
        }
        with self._store.read() as db:
            clause = "where id not in (select unnest(?::varchar[])) order by created_at, scout, key"
            return db.fetch(Report, clause, list(untouched))

    def wind_to(self, now: datetime) -> Store:
        """The ledger just before the tick at `now`, reached through the saved outcomes alone."""
        while (tick := self.replay.ticks[self.position]).now < now:
            self._tick(tick, lambda _: ())
        return self._store

    def rerun(self, ticket: Ticket, workers: Workers) -> Outcome:
        """Run one of the saved tickets again, keeping its notebook."""
        self.wind_to(ticket.now)
        tick = self.replay.ticks[self.position]
        self._prepare(tick)
        assert ticket.slot is not None
        request = self._request(tick, ticket.slot, ticket.scout)
        if request is None:
            raise ScoutbenchError("That slot's precheck now skips it, so its data has changed.")
        return attend(workers, self._job(request, keep=True))

    def _tick(self, tick: Tick, execute: Execute) -> None:
        ids = [self._run_id(tick, name) for _, name in tick.due]
        if tick.now in self.replay.keep_ledgers:
            self._ledgers[tick.now] = self._store.dump()
        self._prepare(tick)
        requests = (
            self._request(tick, slot, name)
            for run_id, (slot, name) in zip(ids, tick.due, strict=True)
            if run_id not in self._saved
        )
        funded = self._funded([request for request in requests if request])
        jobs = [self._job(request, self.replay.keep_notebooks) for request in funded]
        budget = self.replay.budget_usd
        # The dearest tick so far stands for the next, so that the last does not overshoot.
        if jobs and budget is not None and round(self._spent + self._dearest_tick, 9) > budget:
            self.out_of_budget = True
            return
        fresh = {outcome.ticket.id: outcome for outcome in execute(jobs)}
        outcomes = [self._saved.pop(run_id, None) or fresh.get(run_id) for run_id in ids]
        for outcome in filter(None, outcomes):
            self._commit(outcome, resumed=outcome.ticket.id not in fresh)
        cost = sum(map(cost_usd, filter(None, outcomes)))
        self._spent, self._dearest_tick = self._spent + cost, max(self._dearest_tick, cost)
        self.out_of_budget = any(map(_starved, fresh.values()))
        self.position += 1
        self.slots_done += len(tick.due)

    def _funded(self, requests: list[Request]) -> list[Request]:
        """A tick's runs go out together, so those that may ask a model split what is left."""
        if self.replay.budget_usd is None:
            return requests
        paying = max(sum(asks_model(request.skill) for request in requests), 1)
        share = max(self.replay.budget_usd - self._spent, 0) / paying
        return [replace(request, budget_usd=share) for request in requests]

    def _prepare(self, tick: Tick) -> None:
        if self.position == 0:
            with self._store.transaction() as db:
                for config in self.replay.configs.values():
                    db.put(config)
        if self._can_snooze:
            with self._store.transaction() as db:
                wake(db, tick.now)
        if self._has_checks:
            measure_checks(self._store, self.replay.world, tick.now)

    def _run_id(self, tick: Tick, scout: str) -> str:
        return stable_id(self.replay.id, scout, tick.now)

    def _request(self, tick: Tick, slot: datetime, scout: str) -> Request | None:
        """None when the precheck skips the slot."""
        replay = self.replay
        config, skill, world = replay.configs[scout], self._skills[scout], replay.world
        with self._store.transaction() as db:
            progress = get_progress(db, scout)
            ticket = new_ticket(
                config, skill, progress, world, tick.now, replay.triggered_by, note=replay.note
            )
            ticket = replace(ticket, id=self._run_id(tick, scout), slot=slot)
            request = build_request(db, ticket, config, skill, progress, world)
        if replay.end is not None and not replay.note and precheck_query(config, skill):
            return gate(request, self._store)
        return request

    def _job(self, request: Request, keep: bool) -> Job:
        ticket = request.ticket
        path = f"{FOLDER}/{self.replay.id}/{ticket.scout}-{ticket.now:%Y%m%dT%H%M%S}.ipynb"
        # A model would cost money again, and say something else.
        keep = keep or request.skill.notebook is None
        keep = keep or (request.budget_usd is not None and asks_model(request.skill))
        return Job(request, self._store, path if keep else None, self._folders[ticket.scout])

    def _commit(self, outcome: Outcome, *, resumed: bool) -> None:
        outcome, run = commit_or_fail(self._store, outcome, None)
        self._has_checks |= any(isinstance(e, FollowUp) for e in outcome.effects.reports)
        self._steps.append(Step(outcome, run.located(self.replay.world.root), resumed))


def _starved(outcome: Outcome) -> bool:
    return bool(outcome.usage.get("out_of_budget"))


def is_news(finding: Json) -> bool:
    return finding["state"] in ("new", "changed")


def attend(workers: Workers, job: Job) -> Outcome:
    with workers.borrow() as worker:
        return supervise(
            job.request, job.store, notebook=job.notebook, worker=worker, folder=job.folder
        )


def in_turn(workers: Workers, jobs: list[Job]) -> list[Outcome]:
    return [attend(workers, job) for job in jobs]


def at_once(pool: Pool, jobs: list[Job]) -> list[Outcome]:
    futures = [pool.submit(attend, job) for job in jobs]
    return [future.result() for future in futures]


def _folder(root: Path, scout: Scout) -> Path:
    """Where the notebook runs: its own folder, unless that holds another version of its files."""
    saved = root / "skills" / scout.name
    with suppress(ScoutbenchError):
        if read_skill(saved).digest == scout.skill.digest:
            return saved
    draft = root / FOLDER / "skills" / scout.skill.digest
    if not draft.is_dir():
        try:
            write_skill(draft, scout.skill)
        except OSError:
            if not draft.is_dir():  # else another backtest has just written the same files
                raise
    return draft
