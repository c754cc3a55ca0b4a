"""A light scout on the warm engine, against stock papermill on the same notebook.

    python benchmarks/engine.py [--rounds 5]

Under papermill the notebook is a preview: it runs the same cells and commits nothing.
The sides take turns, so that a busy machine slows them alike. Each figure is a median.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import papermill
import polars as pl
from common import HOUR, add_light_scout

import scoutbench as sb
from scoutbench.ledger.commit import commit
from scoutbench.ledger.request import build_request, current_world, new_ticket
from scoutbench.ledger.scouts import get_progress
from scoutbench.running.engine import Worker
from scoutbench.running.supervisor import supervise
from scoutbench.store import Store

START = datetime(2026, 1, 1, tzinfo=UTC)
DAYS, EVENTS = 60, 100_000
RUNS_A_ROUND, SLOTS_A_ROUND = 4, 20


def light_bench(root):
    bench = sb.init(root, fleet=False, now=START + 24 * HOUR)
    index = pl.int_range(EVENTS)
    bench.load(
        pl.select(
            timestamp=START + pl.duration(seconds=index * (DAYS * 86400) // EVENTS),
            event=pl.when(index % 20 == 0).then(pl.lit("$exception")).otherwise(pl.lit("view")),
            distinct_id=(index % 997).cast(pl.String),
        )
    )
    return bench, add_light_scout(bench)


def slots(bench, config, worker):
    """Replay slots as a backtest does: on one worker, each committed to a private ledger."""
    ledger, skill = Store(rows=bench.workspace.store.dump()), bench.scouts.skill(config.name)
    with ledger.read() as db:
        world = replace(current_world(bench.workspace, db), private=True, replay=True)
    now = START
    while now := now + HOUR:
        with ledger.transaction() as db:
            progress = get_progress(db, config.name)
            ticket = new_ticket(config, skill, progress, world, now, "schedule")
            request = build_request(db, ticket, config, skill, progress, world)
        yield commit(ledger, supervise(request, ledger, worker=worker), None)


def measure(root, rounds):
    bench, config = light_bench(root)
    folder, seconds = root / "skills" / config.name, defaultdict(list)

    def timed(name, work, times=1):
        for _ in range(times):
            began = time.perf_counter()
            result = work()
            seconds[name].append(time.perf_counter() - began)
            assert getattr(result, "status", "ok") == "ok", result

    def command(*arguments):
        return lambda: subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    def stock():
        papermill.execute_notebook(
            folder / "scout.ipynb", root / "out.ipynb", cwd=folder, progress_bar=False
        )

    def scheduled():
        bench.workspace.clock.fixed += HOUR
        [result] = bench.tick()
        return result

    python, run = (sys.executable, "-m"), lambda: bench.scouts.run("light")
    with Worker() as worker:
        replay = slots(bench, config, worker)
        stock(), run(), next(replay)
        for _ in range(rounds):
            timed("papermill.execute_notebook", stock)
            timed("bench.scouts.run", run, RUNS_A_ROUND)
            timed("a tick with one run", scheduled, RUNS_A_ROUND)
            timed("a slot on a reused worker", lambda: next(replay), SLOTS_A_ROUND)
    for _ in range(min(rounds, 3)):
        timed("papermill (command)", command(*python, "papermill", "scout.ipynb", root / "o.ipynb"))
        timed("scoutbench run", command(*python, "scoutbench", "run", "light"))
        timed("python -c pass", command(sys.executable, "-c", "pass"), 5)
        timed("scoutbench signal", command(*python, "scoutbench", "signal", "end", "work"), 5)
    return {name: median(values) for name, values in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(Path(folder), rounds)
    for name, other in (
        ("bench.scouts.run", "papermill.execute_notebook"),
        ("a tick with one run", "papermill.execute_notebook"),
        ("a slot on a reused worker", "papermill.execute_notebook"),
        ("scoutbench run", "papermill (command)"),
    ):
        print(
            f"{name:26}{seconds[name] * 1000:7.1f} ms  {seconds[other] / seconds[name]:5.1f} times "
            f"the speed of {other} ({seconds[other] * 1000:.0f} ms)"
        )
    signal, bare = seconds["scoutbench signal"], seconds["python -c pass"]
    print(f"{'scoutbench signal':26}{signal * 1000:7.1f} ms  {signal / bare:5.1f} times", end=" ")
    print(f"the time of python -c pass ({bare * 1000:.0f} ms)")


if __name__ == "__main__":
    main()
