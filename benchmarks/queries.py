"""Speed of SQL and series: python benchmarks/queries.py [--events 5000000] [--keep FOLDER]

Ten weeks of the synthetic product are written as Parquet with JSON properties, and loaded. Both
sides of each ratio run in this process, and each time is the best of several.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

import duckdb
import polars as pl

import scoutbench as sb
from scoutbench.demo.product import generate
from scoutbench.tables.reader import Reader

END = datetime(2026, 3, 1, tzinfo=UTC)
HOUR, WEEK = timedelta(hours=1), timedelta(days=7)
SLOTS = 720
OVERSIZE = 1.14  # without growth, the generator gives that much fewer events than its size

OURS = """select properties.$browser, properties.plan, count(*) from events
    where timestamp >= now() - interval 7 day group by all order by all"""
PLAIN = """select properties ->> '$."$browser"', properties ->> 'plan', count(*)
    from read_parquet($files) where timestamp >= $start group by all order by all"""


def best(work: Callable[[], object], repeats: int = 7) -> float:
    """Milliseconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times) * 1000


def prepare(folder: Path, events: int) -> None:
    """One workspace with all ten weeks, and one with only the last."""
    (folder / "raw").mkdir(parents=True)
    product = generate(end=END, days=70, size=round(events * OVERSIZE), zone="UTC", growth=0)
    for number, (rows, _) in enumerate(product.chunks()):
        rows.write_parquet(folder / "raw" / f"{number:04}.parquet", row_group_size=122_880)
    bench = sb.init(folder / "workspace", fleet=False, now=END)
    bench.load(folder / "raw" / "*.parquet")
    rows = pl.scan_parquet(folder / "raw" / "*.parquet")
    rows.filter(pl.col("timestamp") >= END - WEEK).sink_parquet(folder / "recent.parquet")
    sb.init(folder / "recent", fleet=False, now=END).load(folder / "recent.parquet")


def measure(folder: Path) -> None:
    bench = sb.open(folder / "workspace", now=END)
    reader, plain = bench.data.reader(), duckdb.connect()
    plain.execute("set parquet_metadata_cache = true")
    values = {"files": str(folder / "raw" / "*.parquet"), "start": END - WEEK}
    print(f"{reader.sql('select count(*) from events').item():,} events")

    assert reader.sql(OURS).rows() == plain.execute(PLAIN, values).fetchall()
    theirs = best(lambda: plain.sql(PLAIN, params=values).pl())
    for name, work in (("run.sql", reader.sql), ("bench.sql", bench.sql)):
        ours = best(lambda work=work: work(OURS))
        print(f"7 days, two properties: {name} {ours:.1f} ms, DuckDB on the JSON {theirs:.1f} ms")
        print(f"  {theirs / ours:.1f} times faster (target 3)")

    small = sb.open(folder / "recent", now=END).data.reader()
    whole, recent = best(lambda: reader.sql(OURS)), best(lambda: small.sql(OURS))
    print(f"the same over ten weeks stored and over one: {whole:.1f} and {recent:.1f} ms")
    print(f"  {whole / recent:.2f} times the cost for ten times the history")

    hour = "select count(*) from events where timestamp >= now() - interval 1 hour"
    print(f"a query on the last hour: {best(lambda: reader.sql(hour), 50):.2f} ms")
    print(f"select 1: {best(lambda: reader.sql('select 1'), 50):.2f} ms")

    def slot(now: datetime) -> None:
        one = Reader(reader.catalog, now=now, since=now - HOUR, zone="UTC", replay=True)
        one.series("events", "count(*)", dimensions=["properties.$browser", "properties.plan"])

    first = best(lambda: slot(END - SLOTS * HOUR), 1)
    every = best(lambda: [slot(END - back * HOUR) for back in range(SLOTS - 1, -1, -1)], 1)
    print(f"an hourly series by two properties: {first:.0f} ms for the first slot")
    print(f"  {(first + every) / SLOTS:.2f} ms a slot over {SLOTS}, with the first")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--keep", type=Path, help="Keep the data here, and use it again if it is.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not (folder / "raw").exists():
            # In a process of its own, so that the peak memory is that of the queries.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(prepare, folder, options.events).result()
        measure(folder)


if __name__ == "__main__":
    main()
