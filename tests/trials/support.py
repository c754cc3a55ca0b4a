"""A shop with about 100 orders a day and one rush, and a scout with a fault for each parameter."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from tests.helpers import DAY, HOUR, make_scout

FIRST = datetime(2026, 2, 1, tzinfo=UTC)
RUSH = FIRST + 3 * DAY
SLOTS = {"start": FIRST + DAY + 2 * HOUR, "every": "1d"}
MONTH = {**SLOTS, "end": FIRST + 29 * DAY}
WEEK = {**SLOTS, "end": FIRST + 7 * DAY, "probes": 0}

PARAMETERS = """
table = "orders"
measure = "count(*)"
bucket = "1d"
direction = "up"
limit = 200
advice = "Look at the queue."
"""
CELL = """
from datetime import timedelta
until = run.now.replace(hour=0)
onset = until - timedelta(days=1)
rows = run.sql("select count(*) as n from orders where placed >= $a and placed < $b",
               {"a": onset, "b": until})
n = rows.item()
run.remember("pattern:orders:last", f"{n} after {run.recall('pattern:orders:seed')}")
if n > limit:
    run.report(key=f"rush:{onset:%j}", title=f"{n} orders on {onset:%d %b}", summary=f"It was {n}.",
               evidence=[rows], onset=onset, until=until, next_step=advice)
run.close(f"{run.triggered_by}: {n}")
"""


def open_shop(bench):
    random = np.random.default_rng(0)
    counts = [400 if FIRST + day * DAY == RUSH else random.integers(92, 108) for day in range(30)]
    times = [
        FIRST + (day + n / count) * DAY for day, count in enumerate(counts) for n in range(count)
    ]
    frame = pl.DataFrame({"placed": times}).with_row_index("number")
    bench.load(frame.with_columns(amount=pl.col("number") % 9 + 1.0), table="orders", time="placed")
    make_scout(bench, "orders", CELL, parameters=PARAMETERS)
    bench.incidents.add("The rush", RUSH, RUSH + DAY)
    bench.rubrics.adopt("orders")
    return bench


def variants(**changes):
    return [{"label": label, "parameters": values} for label, values in changes.items()]


def live_state(bench):
    names = ("reports", "memory", "runs", "timeline", "outbox", "scouts", "progress", "problems")
    return bench.workspace.store.dump(*names), bench.scouts.skill("orders").digest


def figures(trial):
    """All that must be equal between two ways of running."""
    return trial.sentence, [{**vars(standing), "seconds": 0} for standing in trial.variants]
