"""The tick, and the loop around it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from scoutbench.domain.records import Listing
from scoutbench.domain.runs import RunResult
from scoutbench.errors import ScoutbenchError
from scoutbench.schedule.due import due_orders
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Scheduler:
    workspace: Workspace

    def tick(self) -> Listing[RunResult]:
        """Run what is due. Any number of ticks may run at once; a slot runs in one of them."""
        orders = due_orders(self.workspace, self.workspace.now())
        if not orders:
            return Listing()
        from scoutbench.running.live import run_orders

        return run_orders(self.workspace, orders).results

    def serve(
        self,
        stop: threading.Event,
        *,
        every: float = 30,
        on_tick: Callable[[Listing[RunResult] | ScoutbenchError], None] = lambda _: None,
    ) -> None:
        """Tick until `stop` is set, letting the tick in hand finish."""
        while not stop.is_set():
            try:
                on_tick(self.tick())
            except ScoutbenchError as error:
                on_tick(error)
            stop.wait(every)
