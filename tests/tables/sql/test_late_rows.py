"""`timestamp >= $since` meets every row exactly once, however late it comes."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import make_scout, set_clock
from tests.tables.support import HOUR, MINUTE, START, catalog_of, event_rows, new_bench, reader

QUERIES = [
    "select properties.n from events where timestamp >= $since",
    "select properties.n from events where $since <= timestamp and timestamp < $now",
    "select properties.n from events where timestamp between $since and $now",
    "with e as (select * from events) select properties.n from e where timestamp >= $since",
    "select properties.n from events where not timestamp < $since",
    "select unnest(list(properties.n) filter (timestamp >= $since)) from events",
]
SLOTS = [START + hours * HOUR for hours in range(5)]
ROWS = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=8, max_size=16)
"""Each row's time and arrival, in half hours, so that many fall on a slot."""


def numbered(rows, **columns):
    times = [START + 30 * MINUTE * time for _, time in rows]
    return event_rows(times, lambda place: {"n": rows[place][0]}, **columns)


def seen_by(readers, query):
    return sorted(number for one in readers for number in one.sql(query).to_series())


@settings(max_examples=4)
@given(ROWS)
def test_live_runs_meet_each_loaded_row_once(tmp_path_factory, rows):
    bench, readers, seen = new_bench(tmp_path_factory.mktemp("live")), [], None
    for slot, (since, now) in enumerate(pairwise(SLOTS)):
        if batch := [(n, time) for n, (time, loaded) in enumerate(rows) if loaded // 2 == slot]:
            bench.load(numbered(batch))
        readers.append(reader(bench, now, since=since, seen_load=seen))
        seen = readers[-1].catalog.load
    for query in QUERIES:
        assert seen_by(readers, query) == list(range(len(rows))), query


@settings(max_examples=5)
@given(ROWS)
def test_runs_meet_each_row_once_and_never_before_it_arrived(tmp_path_factory, rows):
    bench = new_bench(tmp_path_factory.mktemp("replay"))
    arrivals = [START + 30 * MINUTE * arrival for _, arrival in rows]
    bench.load(numbered([(n, row[0]) for n, row in enumerate(rows)], at=arrivals), arrived="at")
    catalog = catalog_of(bench)
    for slot, (since, now) in enumerate(pairwise(SLOTS)):
        one = reader(catalog, now, since=since, seen_load=catalog.load)
        due = [number for number, row in enumerate(rows) if max(row) // 2 == slot]
        for query in QUERIES:
            assert seen_by([one], query) == due, query


@pytest.fixture
def late(tmp_path):
    """Row 0 was seen by the last run, row 1 came late, and row 2 is simply new."""
    bench = new_bench(tmp_path)
    bench.load(numbered([(0, 0)]))
    seen = catalog_of(bench).load
    bench.load(numbered([(1, 1), (2, 3)]))
    return reader(bench, SLOTS[2], since=SLOTS[1], seen_load=seen)


def test_a_late_row_is_not_also_in_the_baseline(late):
    assert seen_by([late], "select properties.n from events where timestamp < $since") == [0]
    assert late.late() == START + 30 * MINUTE


def test_a_since_of_ones_own_is_a_plain_time(late):
    assert late.sql(QUERIES[0], {"since": SLOTS[1]}).to_series().to_list() == [2]


def test_a_scout_sees_rows_that_were_loaded_after_its_last_run(bench):
    make_scout(bench, "count", f"run.close(str(sorted(run.sql({QUERIES[0]!r}).to_series())))")
    summaries = []
    for now, rows in ((SLOTS[1], [(0, 0)]), (SLOTS[2], [(1, 1), (2, 3)]), (SLOTS[3], [])):
        set_clock(bench, now)
        if rows:
            bench.load(numbered(rows))
        summaries.append(bench.scouts.run("count").summary)
    assert summaries == ["[0]", "[1, 2]", "[]"]
