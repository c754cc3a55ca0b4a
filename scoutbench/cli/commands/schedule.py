"""Running what is due."""

import signal
import threading
from typing import TYPE_CHECKING

import click

from scoutbench.cli.output import say, show
from scoutbench.cli.root import cli, json_option, open_bench

if TYPE_CHECKING:
    from scoutbench.domain.runs import RunResult


@cli.command()
@json_option
def tick(as_json: bool) -> None:
    """Run what is due, once. It is safe from cron, and beside other ticks."""
    results = open_bench().tick()
    show(results, as_json, "\n".join(map(_line, results)) or "Nothing is due.")


@cli.command()
@click.option("--every", type=click.FloatRange(min=0.01), default=30, help="Seconds between ticks.")
def serve(every: float) -> None:
    """Tick until stopped. A signal lets the runs in hand finish."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def report(outcome: "list[RunResult] | Exception") -> None:
        for line in [str(outcome)] if isinstance(outcome, Exception) else map(_line, outcome):
            say(line, err=isinstance(outcome, Exception))

    open_bench().scheduler.serve(stop, every=every, on_tick=report)


def _line(result: "RunResult") -> str:
    return f"{result.scout}: {result.status}. {result.summary}"
