"""Running what is due, and seeing what is coming."""

import signal
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click

from scoutbench.cli.output import say, show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench

if TYPE_CHECKING:
    from scoutbench.domain.runs import RunResult
    from scoutbench.schedule.tick import TickResult

cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Execute the runs on this Dask cluster."
)


@cli.command()
@cluster_option
@json_option
def tick(cluster: str | None, as_json: bool) -> None:
    """Do what is due, once. It is safe from cron, and beside other ticks."""
    result = open_bench().scheduler.tick(cluster=cluster)
    quiet = "Nothing ran." if result.troubles else "Nothing is due."
    show(result, as_json, "\n".join(tick_lines(result)) or quiet)
    finish(result)


@cli.command()
@click.option(
    "--every", metavar="DURATION", default="10s", help="The time between ticks, up to 1h. [10s]"
)
@cluster_option
def serve(every: str, cluster: str | None) -> None:
    """Tick until stopped. A signal lets the runs in hand finish; a second one ends them."""
    from scoutbench.domain.clock import format_time, parse_duration

    if not 0 < (seconds := parse_duration(every).total_seconds()) <= 3600:
        raise click.BadParameter("It must be above 0s and at most 1h.", param_hint="--every")
    bench, stop, said = open_bench(), threading.Event(), set[str]()
    numbers = (signal.SIGINT, signal.SIGTERM)

    def log(line: str, *, err: bool = False) -> None:
        say(f"{format_time(bench.workspace.now(), bench.workspace.zone)} {line}", err=err)

    def complain(result: "TickResult") -> None:
        """Once, and not again at every tick for as long as it lasts."""
        nonlocal said
        before, said = said, {*result.refusals.values(), *_troubles(result)}
        for line in sorted(said - before):
            log(line, err=True)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        # The interrupted code may hold the event's own lock.
        threading.Thread(target=stop.set).start()

    with ExitStack() as stack:
        for number in numbers:
            stack.callback(signal.signal, number, signal.signal(number, interrupt))
        if "endpoint" in bench.workspace.settings.sections:
            from scoutbench.endpoint import listening

            if address := stack.enter_context(listening(bench)):
                log(f"Taking triggers at {address}")
        log(f"Serving {bench.workspace.root}, with a tick every {every}. Ctrl-C stops it.")
        bench.scheduler.serve(
            stop,
            every=seconds,
            cluster=cluster,
            on_run=lambda run: log(_run_line(run)),
            on_tick=complain,
        )
    log("Stopped.")


@cli.command()
@click.argument("name", required=False)
@click.option(
    "--count", type=int, metavar="N", help="How many runs of each scout. [1; 5 of one scout]"
)
@json_option
def schedule(name: str | None, count: int | None, as_json: bool) -> None:
    """Show the windows in which the next scheduled runs start."""
    from scoutbench.domain.slots import describe_schedule

    bench = open_bench()
    zone, usual = bench.workspace.zone, 5 if name else 1
    rows = [
        {"scout": config.name, "schedule": describe_schedule(config), **vars(window)}
        | {"window": window.describe(zone)}
        for config in ([bench.scouts.get(name)] if name else bench.scouts.list())
        for window in bench.scheduler.windows(config.name, usual if count is None else count)
    ]
    rows.sort(key=lambda row: row["expected"])
    columns = ("scout", "schedule", "window", "expected")
    show(rows, as_json, table(rows, columns, zone=zone, empty="No run is scheduled."))


def tick_lines(result: "TickResult") -> list[str]:
    return [*map(_run_line, result), *dict.fromkeys(result.refusals.values())]


def finish(result: "TickResult") -> None:
    """A scout that fails is a result of the tick; a step that fails is a failure of it."""
    for line in _troubles(result):
        say(line, err=True)
    fail_if(bool(result.troubles))


def _run_line(result: "RunResult") -> str:
    return f"{result.scout}: {result.status}. {result.summary}"


def _troubles(result: "TickResult") -> list[str]:
    """One line for each error: a held database fails every step alike."""
    firsts = {error: step for step, error in reversed(result.troubles.items())}
    return [f"The {step} step failed: {error}" for error, step in reversed(firsts.items())]
