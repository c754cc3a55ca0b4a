"""The parent of a spawned keeper. Like the template, it kills what a killed keeper leaves."""

import signal

from scoutbench.running.engine import processes
from scoutbench.running.engine.spawning import inherited, start


def main(handle: int) -> None:
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, lambda *_: processes.leave())
    with inherited(handle) as caller:
        keeper = start("keeper", caller)
    keeper.wait()
    processes.leave()
