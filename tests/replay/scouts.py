"""A week of errors at 10 an hour with two bursts, and scouts that watch them."""

from datetime import UTC, datetime

import polars as pl

from tests.helpers import DAY, HOUR, events, make_scout

START = datetime(2026, 2, 20, tzinfo=UTC)
END = START + 7 * DAY
BURSTS = {START + 26 * HOUR: 100, START + 100 * HOUR: 30}
"""Each adds this many errors in one hour."""

COUNT = """
rows = run.sql('''
    select count(*) as n, min(timestamp) as first, max(timestamp) as last
    from events where timestamp >= $since''')
n, first, last = rows.row(0)
rate = n / ((run.now - run.since).total_seconds() / 3600)
"""
JUDGE = """
seen = int(run.recall(f"pattern:{run.scout}:seen") or 0) + n
run.remember(f"pattern:{run.scout}:seen", str(seen))
if rate > limit:
    run.report(key="errors", title=f"{n} errors", summary=f"{seen} so far.", evidence=[rows],
               onset=first, until=last, magnitude=rate, cause=cause)
else:
    run.recovered("errors")
run.close(f"{n} now, {seen} so far.")
"""


def error_rows():
    times = [START - DAY + (step + 0.5) * HOUR / 10 for step in range(8 * 24 * 10)]
    for start, size in BURSTS.items():
        times += [start + (step + 0.25) * HOUR / size for step in range(size)]
    rows = events(sorted(times), "$exception").with_row_index("uuid")
    browser = pl.when(pl.col("uuid") % 2 == 0).then(pl.lit("Safari")).otherwise(pl.lit("Chrome"))
    return rows.with_columns(pl.col("uuid").cast(pl.String), browser=browser)


def load_errors(bench):
    bench.load(error_rows())


def error_scout(bench, name="errors", **settings):
    """Every six hours by default, when the bursts come to 26.7 and 15 an hour."""
    settings = {"run_interval_minutes": 360, **settings}
    return make_scout(bench, name, COUNT, JUDGE, parameters="limit = 14\ncause = None", **settings)


def story(runs, reports):
    """All that must be equal between two ways of running. Run ids and timings need not be."""
    return (
        [(r.scout, r.now, r.since, r.status, r.summary, r.findings) for r in runs],
        sorted(({**vars(r), "run_id": None} for r in reports), key=lambda report: report["id"]),
    )
