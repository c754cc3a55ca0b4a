"""Backtests, against a loop of stock papermill on the same notebook.

    python benchmarks/backtest.py [--events 5000000] [--slots 720] [--history 1] [--keep FOLDER]

`--history 10` stores ten times the events, by adding earlier ones that no slot looks at.
Papermill's side is a sample of slots, before and after ours. CPU time and memory count every
process, and the backtest's include starting its worker.
"""

import argparse
import logging
import os
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import papermill
import polars as pl
from common import HOUR, add_past_runs, cpu_seconds, total
from engine import START, light_bench

import scoutbench as sb
from scoutbench.demo.product import generate
from scoutbench.workspace import NOW_VARIABLE

END, DAYS = datetime(2026, 3, 1, tzinfo=UTC), 70
LIGHT_SLOTS, PAST_RUNS = 300, 100_000
PARAMETERS = {"dimensions": ["properties.$browser", "properties.$geoip_country_code"]}


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    megabytes: float = 0


@contextmanager
def measured(runs):
    """The cost of the block, for each of its runs."""
    cost, done = Cost(), threading.Event()

    def memory(process):
        used = process.memory_full_info()
        return getattr(used, "pss", used.rss) / 2**20

    def sample():
        while not done.wait(2):
            cost.megabytes = max(cost.megabytes, total(memory))

    threading.Thread(target=sample, daemon=True).start()
    cpu_before, began = cpu_seconds(), time.perf_counter()
    yield cost
    cost.wall = (time.perf_counter() - began) / runs
    done.set()
    time.sleep(0.6)  # a worker's CPU time counts once its parent has reaped it
    cost.cpu = (cpu_seconds() - cpu_before) / runs


def stock(bench, name, moments):
    folder = bench.workspace.skills / name
    with measured(len(moments)) as cost:
        for now in moments:
            with patch.dict(os.environ, {NOW_VARIABLE: now.isoformat()}):
                output = bench.workspace.data / "papermill.ipynb"
                papermill.execute_notebook(
                    folder / "scout.ipynb", output, cwd=folder, progress_bar=False
                )
    return cost


def backtest(bench, name, start, slots):
    with measured(slots) as cost:
        result = bench.backtest(name, start, start + slots * HOUR, every="1h")
    assert len(result.runs) == slots, result
    assert result.failures + result.blocked == [], result
    return cost, result


def compare(title, bench, name, start, slots, target):
    moments = [start + slots * part // 4 * HOUR for part in range(4)]
    first = stock(bench, name, moments[:2])
    ours, result = backtest(bench, name, start, slots)
    second = stock(bench, name, moments[2:])
    wall, cpu = (first.wall + second.wall) / 2, (first.cpu + second.cpu) / 2
    print(f"{title}: {slots} slots in {ours.wall * slots:.1f} s, {len(result.reports)} reports")
    print(f"  a slot takes {ours.wall * 1000:.1f} ms, and {wall * 1000:.0f} ms under papermill")
    print(f"  {wall / ours.wall:.1f} times faster (target {target}), ", end="")
    print(f"{cpu / ours.cpu:.1f} times by CPU time; at most {ours.megabytes:.0f} MB")
    return ours


def light(root):
    bench, config = light_bench(root)
    bench.backtest(config.name, START, START + HOUR)
    stock(bench, config.name, [START])
    before = compare("a light scout", bench, config.name, START, LIGHT_SLOTS, "30 to 50")
    bench.scouts.run(config.name)
    add_past_runs(bench, PAST_RUNS)
    after, _ = backtest(bench, config.name, START, LIGHT_SLOTS)
    print(f"  {after.cpu / before.cpu:.2f} times that CPU time with {PAST_RUNS:,} past runs")


def prepare(root, events, history):
    bench = sb.init(root, fleet=False, now=END)
    size = round(events * 1.15)  # the generator falls about a tenth short of its size
    product = generate(end=END, days=DAYS, size=size, zone="UTC", growth=0, incident_days=28)
    with tempfile.TemporaryDirectory(dir=root) as raw:
        for number, (rows, _) in enumerate(product.chunks()):
            rows.write_parquet(Path(raw, f"{number:04}.parquet"))
        recent = sorted(Path(raw).iterdir())
        bench.load(recent)
        for lap in range(1, history):
            earlier = Path(raw, "earlier.parquet")
            pl.scan_parquet(recent).with_columns(
                pl.col("timestamp") - timedelta(days=DAYS * lap), pl.col("uuid") + f"-{lap}"
            ).sink_parquet(earlier)
            bench.load(earlier)
    bench.scouts.create("traffic", source="anomaly", parameters=PARAMETERS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--slots", type=int, default=720)
    parser.add_argument("--history", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="keep the loaded events here, or reuse them")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        light(Path(scratch, "light"))
        root = options.keep or Path(scratch, "events")
        if not root.exists():
            # In a process of its own, whose memory is not counted as the backtest's.
            with ProcessPoolExecutor(1, get_context("spawn")) as other:
                other.submit(prepare, root, options.events, options.history).result()
        bench = sb.open(root, now=END)
        stored = bench.sql("select count(*) from events").item()
        title = f"the anomaly pattern on two dimensions of {stored:,} events"
        compare(title, bench, "traffic", END - options.slots * HOUR, options.slots, 20)


if __name__ == "__main__":
    main()
