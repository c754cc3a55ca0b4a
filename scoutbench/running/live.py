"""Live runs: lease them together, execute them on all cores, and commit them in order."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from scoutbench.domain.records import Listing
from scoutbench.domain.runs import Outcome, RunResult
from scoutbench.errors import BusyError, RefusedError
from scoutbench.ledger.request import Request, current_world
from scoutbench.ledger.scouts import get_progress
from scoutbench.ledger.spool import commit_or_spool, drain
from scoutbench.running.leases import Order, load_skill, scout_lock, take_lease
from scoutbench.running.precheck import precheck, precheck_query
from scoutbench.running.supervisor import failure, supervise
from scoutbench.workspace import Workspace

Executor = Callable[[Request, str], Outcome]
"""Runs a request somewhere, writing its notebook to the given path in the workspace."""


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    workers: int | None = None
    """How many scouts run at once; by default, one for each core."""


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
) -> Batch:
    """Every run sees the state from before the batch, so their timing cannot change a result."""
    batch = Batch()
    busy: BusyError | None = None
    with ExitStack() as locks:
        leases = _lease(workspace, orders, locks, batch.refusals)
        for outcome in _execute_all(workspace, leases, executor, workers):
            try:
                batch.results.append(_commit(workspace, outcome).located(workspace.root))
            except BusyError as error:  # spooled, and so will the rest be
                busy = error
    if busy:
        raise busy
    return batch


def _lease(
    workspace: Workspace, orders: Sequence[Order], locks: ExitStack, refusals: dict[str, str]
) -> list[Request | Outcome]:
    free = []
    for order in orders:
        if lock := scout_lock(workspace, order.scout):
            locks.callback(lock.release)
            free.append((order, load_skill(workspace, order.scout)))
        else:
            refusals[order.scout] = f"{order.scout} is running now. Try again when it has finished."
    if not free:
        return []
    # An outcome in the spool belongs to a run that finished; it must not be taken for aborted.
    drain(workspace)
    now, leases = workspace.now(), []
    with workspace.store.transaction() as db:
        world = current_world(workspace, db)
        for order, skill in free:
            try:
                if lease := take_lease(workspace, db, order, skill, world, now):
                    leases.append(lease)
            except RefusedError as refusal:
                refusals[order.scout] = str(refusal)
    return leases


def _execute_all(
    workspace: Workspace,
    leases: list[Request | Outcome],
    executor: Executor | None,
    workers: int | None,
) -> Iterator[Outcome]:
    def execute(lease: Request | Outcome) -> Outcome | None:
        return lease if isinstance(lease, Outcome) else _execute(workspace, lease, executor)

    if len(leases) <= 1:  # on this thread, where Ctrl-C reaches it
        yield from filter(None, map(execute, leases))
        return
    workers = workers or workspace.settings.section("runs", RunSettings).workers or os.cpu_count()
    with ThreadPoolExecutor(workers) as pool:
        yield from filter(None, pool.map(execute, leases))


def _execute(workspace: Workspace, request: Request, executor: Executor | None) -> Outcome | None:
    ticket = request.ticket
    try:
        if ticket.triggered_by == "schedule" and precheck_query(request.config, request.skill):
            verdict = precheck(request, workspace.store)
            if not verdict.starts:
                _skip(workspace, request)
                return None
            request = replace(request, precheck_rows=verdict.rows)
        notebook = f"data/runs/{ticket.scout}/{ticket.now:%Y%m%dT%H%M%S}-{ticket.id}.ipynb"
        if executor:
            return executor(request, notebook)
        return supervise(request, workspace.store, notebook=notebook)
    except Exception as error:  # one scout must never stop the others
        return failure(ticket, f"{type(error).__name__}: {error}")


def _skip(workspace: Workspace, request: Request) -> None:
    with workspace.store.transaction() as db:
        progress = get_progress(db, request.ticket.scout)
        db.update(progress, running=None, skips=progress.skips + 1, skipped_at=request.ticket.now)


def _commit(workspace: Workspace, outcome: Outcome) -> RunResult:
    try:
        return commit_or_spool(workspace, outcome)
    except BusyError:
        raise
    except Exception as error:  # effects that cannot be stored fail their own run, and no other
        failed = failure(outcome.ticket, f"Its effects could not be committed: {error}")
        return commit_or_spool(workspace, replace(failed, notebook=outcome.notebook))
