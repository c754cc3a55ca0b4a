"""What the scheduler costs: an idle tick, and one light run under `serve`.

    python benchmarks/schedule.py [--past-runs 100000] [--scouts 20] [--repeat 10]

An idle `tick`, `inbox` and `--help` are whole processes, against `import duckdb`. The light
run is timed from the start of its tick to its commit, against `papermill.execute_notebook` on the
same notebook in a process that has imported papermill already.
"""

import argparse
import logging
import queue
import subprocess
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import papermill
import polars as pl
from common import add_light_scout, add_past_runs

import scoutbench as sb
from scoutbench.schedule.tick import Tick

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
QUICK = ("tick", "inbox", "--help")


def build(root: Path, scouts: int, past_runs: int) -> sb.Workbench:
    """A fleet that has run once, with one hourly scout among daily ones."""
    bench = sb.init(root, fleet=False, now=START)
    times = [START + timedelta(minutes=minute) for minute in range(-5_000, 5_000)]
    bench.load(pl.DataFrame({"timestamp": times, "event": "$pageview", "distinct_id": "u"}))
    add_light_scout(bench)
    for number in range(scouts - 1):
        add_light_scout(bench, f"other-{number}", minutes=43_200)
    bench.tick()
    add_past_runs(bench, past_runs)
    return bench


def timed(action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def quick_commands(root: Path, repeat: int) -> list[float]:
    """The time to import duckdb, then that of each of QUICK."""
    ours = [Path(sys.executable).with_name("scoutbench"), "-C", root, "--now", str(START)]
    commands = [[sys.executable, "-c", "import duckdb"], *([*ours, name] for name in QUICK)]
    calls = [partial(subprocess.run, c, check=True, capture_output=True) for c in commands]
    rounds = [[timed(call) for call in calls] for _ in range(repeat)]
    return [median(times) for times in zip(*rounds, strict=True)]


def light_run(bench: sb.Workbench, repeat: int) -> tuple[float, float]:
    """As `serve` does it: each tick in a thread of one long-lived process."""
    to_commit, whole, commits = [], [], queue.Queue()
    for hour in range(1, repeat + 1):
        bench.workspace.clock.fixed = START + timedelta(hours=hour)
        time.sleep(0.5)  # between real ticks, the engine has time to fork its next process
        thread = threading.Thread(target=Tick(workspace=bench.workspace, on_run=commits.put).run)
        started = time.perf_counter()
        thread.start()
        assert commits.get(timeout=120).status == "ok"
        to_commit.append(time.perf_counter() - started)
        thread.join()
        whole.append(time.perf_counter() - started)
    return median(to_commit), median(whole)


def stock_papermill(root: Path, repeat: int) -> float:
    folder = root / "skills" / "light"
    logging.disable(logging.WARNING)

    def execute() -> None:
        paths = folder / "scout.ipynb", root / "stock.ipynb"
        papermill.execute_notebook(*paths, kernel_name="python3", cwd=folder, progress_bar=False)

    return median(timed(execute) for _ in range(repeat))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--past-runs", type=int, default=100_000)
    parser.add_argument("--scouts", type=int, default=20)
    parser.add_argument("--repeat", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        bench = build(root, options.scouts, options.past_runs)
        bare, *quick = quick_commands(root, options.repeat)
        run, whole = light_run(bench, options.repeat)
        stock = stock_papermill(root, max(1, options.repeat // 3))
    print(f"{options.scouts} scouts, {options.past_runs:,} past runs; medians")
    for name, took in zip(QUICK, quick, strict=True):
        print(f"{name} {took:.3f} s, import duckdb {bare:.3f} s: {took / bare:.1f}x (max 3)")
    print(f"light run {run:.3f} s, papermill {stock:.2f} s: {stock / run:.1f}x faster (min 10)")
    print(f"its whole tick {whole:.3f} s: {stock / whole:.1f}x faster")


if __name__ == "__main__":
    main()
