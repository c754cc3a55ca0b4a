"""The scheduler: one tick, a loop of them, and what is coming."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from scoutbench.domain.records import Listing
from scoutbench.errors import InvalidError, ScoutbenchError
from scoutbench.patrol import heartbeat
from scoutbench.schedule.tick import Tick, TickResult
from scoutbench.settings import FILE_NAME, Settings
from scoutbench.store import Store
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.domain.runs import RunResult
    from scoutbench.domain.slots import Window

MAX_WINDOWS = 1_000
_LEAST_OVERLAP_SECONDS = 1.0
# A DuckDB instance keeps a little memory from every attach, which adds up over months.
_TICKS_PER_CONNECTION = 500


@dataclass(frozen=True)
class Scheduler:
    workspace: Workspace

    def tick(self, *, cluster: str | None = None) -> TickResult:
        """Do what is due. Any number of ticks may run at once; a slot runs in one of them."""
        with self._connected(cluster) as tick:
            return tick.run()

    def run_triggered(self) -> TickResult:
        """Start the runs that workflows have waiting, without waiting for a tick."""
        return Tick(workspace=self.workspace).run_triggered()

    def serve(
        self,
        stop: threading.Event,
        *,
        every: float = 10,
        cluster: str | None = None,
        on_run: "Callable[[RunResult], None]" = lambda _: None,
        on_tick: Callable[[TickResult], None] = lambda _: None,
    ) -> None:
        """Tick every so many seconds until `stop` is set, then let the runs in hand finish.

        A tick that takes long does not delay the next, which starts beside it.
        """
        from scoutbench.running.engine import warm

        if cluster is None:
            warm()
        ticks: list[threading.Thread] = []
        with self._connected(cluster) as model:
            model = replace(model, on_run=on_run, stopping=stop.is_set)
            for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
                model = _renewed(model, reconnect=number % _TICKS_PER_CONNECTION == 0)
                ticks = [thread for thread in ticks if thread.is_alive()]
                ticks.append(threading.Thread(target=_attend, args=(model, on_tick), daemon=True))
                ticks[-1].start()
                stop.wait(every)
                ticks[-1].join(max(0, _LEAST_OVERLAP_SECONDS - every))
            for thread in ticks:
                thread.join()
        with suppress(OSError):
            heartbeat.amend(self.workspace.data, stopped=True)

    def windows(self, scout: str, count: int = 3) -> "Listing[Window]":
        """When a scout's next scheduled runs start. A paused scout has none."""
        from scoutbench.domain.slots import windows
        from scoutbench.ledger.scouts import get_config, get_progress

        if not 1 <= count <= MAX_WINDOWS:
            raise InvalidError(f"Ask for 1 to {MAX_WINDOWS:,} windows.")
        with self.workspace.store.read() as db:
            config = get_config(db, scout)
            progress = get_progress(db, config.name)
        coming = windows(config, progress, self.workspace.now(), self.workspace.zone)
        return Listing(itertools.islice(coming, count))

    @contextmanager
    def _connected(self, cluster: str | None) -> Iterator[Tick]:
        if cluster is None:
            yield Tick(workspace=self.workspace)
            return
        from scoutbench.cluster import connect, live_executor

        with connect(cluster, self.workspace.root) as pool:
            executor = live_executor(pool, self.workspace.store)
            yield Tick(workspace=self.workspace, executor=executor, workers=pool.width)


def _renewed(model: Tick, *, reconnect: bool) -> Tick:
    """The next tick. Settings that no longer read are a trouble, and the last good ones hold."""
    workspace, result = model.workspace, TickResult()
    if reconnect:
        workspace = replace(workspace, store=Store(workspace.store.path))
    try:
        workspace = replace(workspace, settings=Settings.read(workspace.root / FILE_NAME))
    except (ScoutbenchError, OSError) as error:
        result.troubles["settings"] = str(error)
    return replace(model, workspace=workspace, result=result)


def _attend(tick: Tick, on_tick: Callable[[TickResult], None]) -> None:
    with suppress(Exception):  # it is among the troubles
        tick.run()
    on_tick(tick.result)
