"""One tick: everything that a workspace does by itself, step by step.

Any number may be under way at once, in threads or processes. Each step imports what it needs when
it has work, so that an idle tick stays quick.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from scoutbench.domain.config import PREFIX, short_name
from scoutbench.domain.records import Listing
from scoutbench.errors import describe_error
from scoutbench.patrol import heartbeat
from scoutbench.schedule.survey import Survey, survey
from scoutbench.store.locks import alone
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.domain.runs import RunResult
    from scoutbench.running.leases import Order
    from scoutbench.running.live import Executor

MAX_WAVES = 10
"""How many times one tick starts the runs that its earlier runs have given rise to."""


class TickResult(Listing["RunResult"]):
    """The runs that a tick made."""

    def __init__(self) -> None:
        super().__init__()
        self.troubles: dict[str, str] = {}
        """The steps that failed, each with its error. The other steps went on."""
        self.refusals: dict[str, str] = {}
        """Why a scout that was due did not start. It stays due."""


@dataclass(frozen=True, kw_only=True)
class Tick:
    workspace: Workspace
    executor: "Executor | None" = None
    workers: int | None = None
    on_run: "Callable[[RunResult], None]" = lambda _: None
    stopping: Callable[[], bool] = lambda: False
    """Once it is true, the tick starts no more runs."""
    result: TickResult = field(default_factory=TickResult)

    def run(self) -> TickResult:
        now, last = self.workspace.now(), None
        with self._step("heartbeat"):
            last = heartbeat.beat(self.workspace.data, now)
        try:
            needs = self._prepare(self._take_in())
            if needs.slots:
                with self._step("schedule"):
                    from scoutbench.schedule.due import scheduled_orders

                    self._launch(scheduled_orders(self.workspace))
            needs = self._follow_up(self._survey() if self.result else needs)
            if needs.posture or _is_owed("auto-pause", "%Y%m%d%H", last, now):
                with self._step("auto-pause"):
                    from scoutbench.schedule.posture import review_fleet

                    needs = self._survey() if review_fleet(self.workspace) else needs
            self._finish(needs, pruning=_is_owed("retention", "%Y%m%d", last, now))
        except Exception as error:  # with no survey, no further step can be taken
            self.result.troubles["database"] = describe_error(error)
            if not self.result:
                raise
        finally:
            if self.result.troubles != (last.troubles if last else {}):
                with self._step("heartbeat"):
                    heartbeat.amend(self.workspace.data, troubles=self.result.troubles)
        return self.result

    def run_triggered(self) -> TickResult:
        """Only start what workflows and checks have waiting, and deliver what comes of it."""
        self._finish(self._follow_up(self._survey()), pruning=False)
        return self.result

    def _take_in(self) -> Survey:
        if any(self.workspace.spool.glob("*.json")):
            with self._step("spool"):
                from scoutbench.ledger.spool import drain

                drain(self.workspace)
        needs, sections = self._survey(), self.workspace.settings.sections
        # A source that has left the settings has yet to be forgotten.
        if needs.sources or sections.get("sources") or sections.get("retention", {}).get("tables"):
            with self._step("sources"):
                if self._once("sources", self._sync):
                    return self._survey()
        return needs

    def _sync(self) -> bool:
        from scoutbench.sources import Sources

        synced = Sources(self.workspace).sync_due()
        if errors := [f"{sync.source}: {sync.error}" for sync in synced if sync.error]:
            self.result.troubles["sources"] = " ".join(errors)
        return bool(synced)

    def _prepare(self, needs: Survey) -> Survey:
        """Bring the state up to the present, so that the runs start from it."""
        workspace, store = self.workspace, self.workspace.store
        if needs.intents:
            with self._step("files"):
                from scoutbench.ledger.objects import apply_intents

                apply_intents(store, workspace.root)
        for scout in sorted(needs.in_flight):
            with self._step("aborted runs"):
                from scoutbench.running.leases import abort_if_dead

                abort_if_dead(workspace, scout)
        if needs.tasks:
            with self._step("tasks"):
                from scoutbench.tasks.watching import watch

                watch(workspace)
        if needs.snoozes:
            with self._step("snoozes"), store.transaction() as db:
                from scoutbench.ledger.actions import wake

                wake(db, workspace.now())
        if needs.checks:
            with self._step("checks"):
                self._once("checks", self._measure)
        with self._step("new scouts"):
            folders = {path.parent.name for path in workspace.skills.glob(f"{PREFIX}*/SKILL.md")}
            if strays := folders - {PREFIX + short_name(name) for name in needs.scouts}:
                from scoutbench.schedule.due import register

                register(workspace, sorted(strays))
                return self._survey()
        return self._survey() if needs.in_flight or needs.checks or needs.tasks else needs

    def _measure(self) -> None:
        from scoutbench.ledger.request import current_world
        from scoutbench.running.measuring import measure_checks

        with self.workspace.store.read() as db:
            world = current_world(self.workspace, db)
        measure_checks(self.workspace.store, world, self.workspace.now())

    def _follow_up(self, needs: Survey) -> Survey:
        """Run what checks and workflows ask for, and then what those runs ask for."""
        for _ in range(MAX_WAVES):
            orders, made = list["Order"](), len(self.result)
            if needs.arrivals:
                with self._step("workflows"):
                    from scoutbench.schedule.workflows.matching import read_arrivals

                    self._once("workflows", lambda: read_arrivals(self.workspace))
                needs = self._survey()
            if needs.checks:
                with self._step("checks"):
                    from scoutbench.schedule.due import check_orders

                    orders += check_orders(self.workspace, self.workspace.now())
            if needs.triggers:
                with self._step("workflows"):
                    from scoutbench.schedule.workflows.queue import triggered_orders

                    orders += triggered_orders(self.workspace, self.workspace.now())
            with self._step("triggered runs"):
                self._launch(orders)
            if len(self.result) == made:
                break
            needs = self._survey()
        return needs

    def _launch(self, orders: "list[Order]") -> None:
        if not orders or self.stopping():
            return
        from scoutbench.running.live import run_orders

        def collect(run: "RunResult") -> None:
            self.result.append(run)
            self.result.refusals.pop(run.scout, None)
            self.on_run(run)

        # A scout never overlaps itself, so its other orders wait for the next wave.
        firsts = {order.scout: order for order in reversed(orders)}
        batch = run_orders(
            self.workspace,
            [order for order in orders if firsts[order.scout] is order],
            executor=self.executor,
            workers=self.workers,
            on_result=collect,
        )
        self.result.refusals.update(batch.refusals)

    def _finish(self, needs: Survey, *, pruning: bool) -> None:
        if needs.messages:
            with self._step("delivery"):
                from scoutbench.delivery import Outbox

                Outbox(self.workspace).flush()
        with self._step("patrol"):
            if needs.open_work or any(self.workspace.data.glob("journal/*.jsonl")):
                from scoutbench.patrol.work import patrol

                patrol(self.workspace)
        if pruning:
            with self._step("retention"):
                from scoutbench.patrol.retention import prune

                prune(self.workspace)

    def _survey(self) -> Survey:
        return survey(self.workspace.store, self.workspace.now())

    def _once(self, name: str, work: Callable[[], object]) -> object:
        """Do slow work, unless another tick is at it already."""
        with alone(self.workspace.data / "locks" / f"tick.{name}.lock") as free:
            return work() if free else None

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # one step must never stop the others
            self.result.troubles[name] = describe_error(error)


def _is_owed(step: str, period: str, last: heartbeat.Heartbeat | None, now: datetime) -> bool:
    """Whether a step that runs once in each `period`, a time format, has yet to succeed in this."""
    return last is None or step in last.troubles or f"{last.at:{period}}" != f"{now:{period}}"
