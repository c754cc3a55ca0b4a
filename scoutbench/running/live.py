"""Live runs: lease them together, execute them on all cores, and commit them in order."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from filelock import BaseFileLock

from scoutbench.distill.runs import observe_run
from scoutbench.domain.records import Listing
from scoutbench.domain.runs import Outcome, RunResult
from scoutbench.errors import (
    BusyError,
    InvalidError,
    NotFoundError,
    RefusedError,
    describe_error,
)
from scoutbench.ledger.request import Request, current_world
from scoutbench.ledger.spool import commit_or_spool, drain
from scoutbench.running.leases import Order, load_skill, notebook_path, scout_lock, take_lease
from scoutbench.running.pacing import paced
from scoutbench.running.precheck import gate
from scoutbench.running.supervisor import failure, supervise
from scoutbench.workspace import Workspace

Executor = Callable[[Request, str], Outcome]
"""Runs a request somewhere, writing its notebook to the given path in the workspace."""


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    workers: int | None = None
    """How many scouts run at once; by default, one for each core."""
    patience_seconds: float = 60
    """How long a run may keep the others of its tick waiting, for a core or to be committed."""

    def __post_init__(self) -> None:
        if (self.workers is not None and self.workers < 1) or not 0 < self.patience_seconds <= 1e5:
            raise InvalidError("workers is at least 1; patience_seconds is above 0, up to 100,000.")


@dataclass
class Batch:
    results: Listing[RunResult] = field(default_factory=Listing)
    refusals: dict[str, str] = field(default_factory=dict)
    """Why a scout did not start."""


def run_orders(
    workspace: Workspace,
    orders: Sequence[Order],
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    on_result: Callable[[RunResult], None] = lambda _: None,
) -> Batch:
    """Every run is given the state from before the batch, whenever it starts."""
    settings = workspace.settings.section("runs", RunSettings)
    batch, locks = Batch(), _Locks(workspace)
    trouble: BusyError | None = None
    try:
        leases = _lease(workspace, orders, locks, batch.refusals)
        jobs = [partial(_execute, workspace, lease, executor, locks) for lease in leases]
        width = workers or settings.workers or os.cpu_count() or 1
        for outcome in filter(None, paced(jobs, width, settings.patience_seconds)):
            try:
                batch.results.append(commit_or_spool(workspace, outcome).located(workspace.root))
                observe_run(workspace, outcome)
                on_result(batch.results[-1])
            except BusyError as error:  # spooled, and so will the rest be
                trouble = error
            locks.release(outcome.ticket.scout)
    finally:
        locks.abandon()
    if trouble:
        raise trouble
    return batch


class _Locks:
    """A batch's scout locks. Each goes once its own run is committed, whatever the others do."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._guard = threading.RLock()
        self._held: dict[str, BaseFileLock] = {}
        self._executing: set[str] = set()
        self._abandoned = False

    def take(self, scout: str) -> bool:
        if lock := scout_lock(self._workspace, scout):
            self._held[scout] = lock
        return lock is not None

    def release(self, scout: str) -> None:
        with self._guard:
            if lock := self._held.pop(scout, None):
                lock.release()

    def mark(self, scout: str, *, executing: bool) -> None:
        with self._guard:
            (self._executing.add if executing else self._executing.discard)(scout)
            if self._abandoned and not executing:
                self.release(scout)

    def abandon(self) -> None:
        """After an interrupt, a run still at work keeps its lock, so that nothing overlaps it."""
        with self._guard:
            self._abandoned = True
            for scout in self._held.keys() - self._executing:
                self.release(scout)


def _lease(
    workspace: Workspace, orders: Sequence[Order], locks: _Locks, refusals: dict[str, str]
) -> list[Request | Outcome]:
    free = []
    for order in orders:
        if locks.take(order.scout):
            free.append((order, load_skill(workspace, order.scout)))
        else:
            refusals[order.scout] = f"{order.scout} is running now. Try again when it has finished."
    if not free:
        return []
    # An outcome in the spool belongs to a run that finished; it must not be taken for aborted.
    drain(workspace)
    leases = {}
    with workspace.store.transaction() as db:
        world, now = current_world(workspace, db), workspace.now()
        for order, skill in free:
            try:
                if lease := take_lease(workspace, db, order, skill, world, now):
                    leases[order.scout] = lease
            except (RefusedError, NotFoundError) as refusal:
                refusals[order.scout] = str(refusal)
    for scout in {order.scout for order, _ in free} - leases.keys():
        locks.release(scout)
    return list(leases.values())


def _execute(
    workspace: Workspace, lease: Request | Outcome, executor: Executor | None, locks: _Locks
) -> Outcome | None:
    """The lease's outcome; None if its precheck skips it."""
    if isinstance(lease, Outcome):
        return lease
    ticket = lease.ticket
    locks.mark(ticket.scout, executing=True)
    try:
        request = gate(lease, workspace.store) if ticket.triggered_by == "schedule" else lease
        if request is None:
            locks.release(ticket.scout)
            return None
        if executor:
            return executor(request, notebook_path(ticket))
        return supervise(request, workspace.store, notebook=notebook_path(ticket))
    except Exception as error:  # one scout must never stop the others
        return failure(ticket, describe_error(error))
    finally:
        locks.mark(ticket.scout, executing=False)
