"""A load against DuckDB's own sorted COPY: python benchmarks/loading.py [--events N]

Both sides read the same Parquet file of synthetic events with JSON properties, each in a fresh
process, timed from after its imports. The load also checks every row, looks for repeated ids, finds
the type of every property and writes the frequent ones as columns. The target is 2.5 times the
COPY, and under 4 GB at --events 50000000 --load-only.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

SEED_EVENTS = 250_000


def quiet_duckdb(folder: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"temp_directory": str(folder / "spill")})
    connection.execute("set enable_progress_bar = false").fetchall()
    return connection


def prepare(path: Path, events: int, in_order: bool) -> None:
    """Five weeks of a product, repeated further and further back with ids of their own."""
    from scoutbench.demo.product import generate

    seed = generate(end="2026-03-01", days=35, size=SEED_EVENTS).events
    seed = seed if in_order else seed.sample(fraction=1, shuffle=True, seed=0)
    copies = -(-events // seed.height)
    connection = quiet_duckdb(path.parent)
    connection.register("frame", seed.to_arrow())
    connection.execute("create table seed as from frame")
    parts = " union all ".join(
        f"select * replace (md5(uuid || {copy})::uuid::varchar as uuid, "
        f"timestamp - to_hours({(copies - 1 - copy) * 35 * 24}) as timestamp) from seed"
        for copy in range(copies)
    )
    connection.execute(f"copy (from ({parts}) limit {events}) to '{path}'").fetchall()


def timed(side: str, path: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the process's peak memory in GB."""
    from scoutbench.tables.loading import load
    from scoutbench.workspace import Workspace

    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        workspace = Workspace.create(folder)
        wall, cpu = time.perf_counter(), time.process_time()
        if side == "load":
            load(workspace, path)
        else:
            copy = f"copy (from '{path}' order by timestamp) to '{folder}/sorted.parquet'"
            quiet_duckdb(Path(folder)).execute(copy).fetchall()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return wall, cpu, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def apart(work, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--load-only", action="store_true", help="shuffled events, and no COPY")
    options = parser.parse_args()
    for in_order in (False,) if options.load_only else (False, True):
        print(f"{options.events:,} events, {'in time order' if in_order else 'shuffled'}")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "events.parquet")
            apart(prepare, path, options.events, in_order)
            sides = ("load",) if options.load_only else ("load", "COPY")
            results = [apart(timed, side, path) for side in sides]
        for side, (wall, cpu, peak) in zip(sides, results, strict=True):
            print(f"  {side}  {wall:6.1f} s  {cpu:6.1f} CPU s  {peak:5.2f} GB")
        if not options.load_only:
            load, copy = results
            print(f"  load / COPY: {load[0] / copy[0]:.2f} in time, {load[1] / copy[1]:.2f} in CPU")


if __name__ == "__main__":
    main()
