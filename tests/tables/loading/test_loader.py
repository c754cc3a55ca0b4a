import gzip
import json
import lzma
import zipfile
from collections import Counter
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoutbench.errors import InvalidError, NotFoundError, RefusedError
from scoutbench.workbench import Workbench
from scoutbench.workspace import Workspace
from tests.helpers import DAY, HOUR, NOW, events

ORDERS = pl.DataFrame(
    {
        "at": [datetime(2026, 1, 5, 9, tzinfo=UTC), datetime(2026, 1, 20, 17, 30, tzinfo=UTC)],
        "city": ["Zürich", "東京"],
        "total": [1234.5678901234, 0.25],
        "items": [3, None],
    }
)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/orders.csv", ORDERS.write_csv())
        archive.writestr("__MACOSX/._orders.csv", "junk")


def zstd(path):
    with pa.output_stream(path) as stream:
        stream.write(ORDERS.write_ndjson().encode())


WRITERS = {
    "o.parquet": ORDERS.write_parquet,
    "o.parquet.zst": ORDERS.write_parquet,
    "o[1]'s.csv": ORDERS.write_csv,
    "o.tsv": lambda path: ORDERS.write_csv(path, separator="\t"),
    "o.json": ORDERS.write_json,
    "o.jsonl": ORDERS.write_ndjson,
    "o.jsonl.zst": zstd,
    "o.csv.gz": lambda path: path.write_bytes(gzip.compress(ORDERS.write_csv().encode())),
    "o.csv.xz": lambda path: path.write_bytes(lzma.compress(ORDERS.write_csv().encode())),
    "o.zip": zipped,
    "o.xlsx": ORDERS.with_columns(pl.col("at").dt.replace_time_zone(None)).write_excel,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(bench, tmp_path, name):
    WRITERS[name](tmp_path / name)
    bench.load(tmp_path / name, table="orders", time="at")
    assert bench.sql("from orders").rows() == ORDERS.rows()


def test_a_pandas_frame_keeps_its_named_index_and_its_dicts(bench):
    frame = pd.DataFrame(
        {"event": ["a", "b"], "user": [7, None], "properties": [{"n": 1}, {"plan": "pro"}]},
        index=pd.DatetimeIndex(["2026-01-01", "2026-01-02"], name="timestamp"),
    )
    bench.load(frame)
    found = bench.sql("select distinct_id, properties.n, properties.plan from events")
    assert found.rows() == [("7", 1, None), (None, None, "pro")]


def test_folders_and_globs_are_read_without_their_markers(bench, tmp_path):
    for index, region in enumerate(("eu", "us")):
        (tmp_path / f"in/region={region}").mkdir(parents=True)
        ORDERS[index].write_parquet(tmp_path / f"in/region={region}/part.parquet")
    (tmp_path / "in/_SUCCESS").touch()
    bench.load(tmp_path / "in", table="orders", time="at")
    assert bench.sql("select region from orders")["region"].to_list() == ["eu", "us"]
    assert bench.load(f"{tmp_path}/in/*/*.parquet", table="orders").skipped == 2
    with pytest.raises(NotFoundError, match="not found"):
        bench.load(tmp_path / "*.csv")


def test_other_columns_of_events_become_typed_properties(bench):
    times = [NOW - DAY, NOW - HOUR]
    bench.load(events(times, amount=[1.5, float("nan")], properties=['{"$os": "Linux"}', None]))
    found = bench.sql("select properties.amount, properties.$os, uuid is null from events")
    assert found.rows() == [(1.5, "Linux", False), (None, None, False)]


def test_frequent_and_requested_properties_get_typed_columns(bench):
    properties = ['{"plan": "pro", "Plan": 1, "a\\"b": true, "": 1}'] * 999
    frame = events([NOW - HOUR] * 1000, properties=[*properties, '{"rare": 1, "rarer": 2}'])
    bench.load(frame, promote="rare")
    [file] = bench.data.reader().catalog.tables["events"].files
    assert {'a"b', "rare"} <= set(file.promoted)
    assert "rarer" not in file.promoted
    query = "select sum(properties.rare), sum(properties.rarer), count(properties.plan) from events"
    assert bench.sql(query).row(0) == (1, 2, 999)


def test_a_property_widens_without_losing_old_or_huge_values(bench):
    bench.load(events([NOW - DAY], properties=['{"n": 1, "id": 5}']))
    loaded = bench.load(events([NOW - HOUR], properties=['{"n": 2.5, "id": 9923372036854775807}']))
    assert "n was BIGINT and is now DOUBLE, to hold the new values." in loaded.notes
    found = bench.sql("select properties.n, properties.id from events order by timestamp")
    assert found.rows() == [(1.0, "5"), (2.5, "9923372036854775807")]


def test_an_id_is_stored_once_whatever_else_its_row_says(bench):
    assert bench.load(events([NOW - DAY] * 3, uuid=["a", "a", "b"])).added == 2
    later = events([NOW - HOUR] * 3, uuid=["b", "c", None])
    assert [bench.load(later).added for _ in range(2)] == [2, 0]
    assert bench.load(later, append=True).added == 3


def test_a_column_named_id_is_not_taken_for_one(bench):
    assert bench.load(ORDERS.with_columns(id=1), table="orders", time="at").added == 2


@settings(max_examples=8)
@given(
    st.lists(st.lists(st.lists(st.integers(0, 3), max_size=6), min_size=1, max_size=2), max_size=3)
)
def test_without_ids_the_table_holds_the_most_copies_that_any_input_had(tmp_path_factory, loads):
    bench = Workbench(Workspace.create(tmp_path_factory.mktemp("ws")))
    schema = {"n": pl.Int64}
    bench.load(pl.DataFrame(schema=schema), table="t")
    expected = Counter()
    for inputs in loads:
        loaded = bench.load(
            [pl.DataFrame({"n": rows}, schema=schema) for rows in inputs], table="t"
        )
        assert loaded.added + loaded.skipped == sum(map(len, inputs))
        for rows in inputs:
            expected |= Counter(rows)
    assert Counter(bench.sql("from t")["n"]) == expected


@pytest.mark.parametrize("table", ["events", "other"])
def test_a_file_that_grew_in_rows_types_and_columns_adds_only_its_new_rows(bench, tmp_path, table):
    path = tmp_path / "a.csv"
    path.write_text("timestamp,event,n,zip,note\n" + "2026-01-01,a,1,10115,\n" * 2)
    assert bench.load(path, table=table).added == 2
    path.write_text(
        "timestamp,event,n,zip,note,plan\n"
        + "2026-01-01,a,1,10115,,pro\n" * 3
        + "2026-01-02,a,1.5,01067,7,free\n"
    )
    assert [bench.load(path, table=table).added for _ in range(2)] == [2, 0]
    at = "properties." if table == "events" else ""
    found = bench.sql(
        f"select sum({at}n), min({at}zip), count({at}plan), sum({at}note) from {table}"
    )
    assert found.row(0) == (4.5, "01067", 2, 7)


def test_update_replaces_rows_by_id(bench):
    bench.load(pl.DataFrame({"k": [1, 2], "v": ["a", "b"]}), table="t", id="k", update=True)
    loaded = bench.load(pl.DataFrame({"k": [1, 2, 2, 3], "v": ["a", "x", "y", "c"]}), table="t")
    assert (loaded.added, loaded.updated, loaded.skipped) == (2, 1, 2)
    assert bench.sql("from t order by k")["v"].to_list() == ["a", "y", "c"]


def test_later_loads_remember_the_mapping(bench):
    def rows(key):
        return pl.DataFrame({"k": [key], "when": [NOW - DAY], "got": [NOW - HOUR], "what": ["x"]})

    bench.load(rows("a"), time="when", event="what", id="k", arrived="got")
    bench.load(rows("b"))
    assert bench.sql("select uuid, event from events order by 1").rows() == [("a", "x"), ("b", "x")]
    table = bench.data.reader().catalog.tables["events"]
    assert all("_arrived" in file.columns for file in table.files)


@pytest.mark.parametrize("day", ["2026-01-0{}", "176757120{}"])
def test_a_later_load_can_give_a_table_its_clock_or_else_changes_nothing(bench, tmp_path, day):
    path = tmp_path / "a.csv"
    path.write_text(f"placed,note\n{day.format(2)},b\n{day.format(1)},a\n")
    advice = "--time placed" if "-" in day else "--time COLUMN"
    assert advice in bench.load(path, table="t").notes[0]
    with pytest.raises(InvalidError, match="note cannot be the clock of t.* 2 of the stored rows"):
        bench.load(path, table="t", time="note")
    with pytest.raises(InvalidError, match="placed is 'soon'"):
        bench.load(pl.DataFrame({"placed": ["soon"]}), table="t", time="placed")
    assert bench.data.reader().catalog.tables["t"].time is None

    path.write_text(f"{path.read_text()}{day.format(3)},c\n")
    assert bench.load(path, table="t", time="placed").added == 1
    assert bench.sql("select note from t")["note"].to_list() == ["a", "b", "c"]
    assert bench.sql("from t", now="2025-01-01").is_empty()


def test_times_without_a_zone_are_in_the_workspaces_unless_told(tmp_path):
    bench = Workbench(Workspace.create(tmp_path, "America/New_York"))
    noon = pl.DataFrame({"timestamp": [datetime(2020, 1, 1, 12)]})
    bench.load(noon, table="t")
    bench.load(noon, table="t", timezone="Europe/Berlin")
    assert [t.astimezone(UTC).hour for t in bench.sql("from t order by 1")["timestamp"]] == [11, 17]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"table": "Reports"}, RefusedError, "scoutbench's own tables"),
        ({"table": "../up"}, InvalidError, "cannot name a table"),
        ({"table": "t", "time": "citty"}, InvalidError, "Did you mean 'city'"),
        ({"time": "at"}, InvalidError, "--event, or keep the file's own columns with --table"),
        ({"tabel": "t"}, InvalidError, "Did you mean 'table'"),
        ({"table": "t", "update": True}, InvalidError, "--id"),
    ],
)
def test_a_wrong_call_says_what_to_do(bench, options, error, message):
    with pytest.raises(error, match=message):
        bench.load(ORDERS, **options)


def test_the_name_of_a_saved_view_is_refused(bench):
    bench.views.save("recent", sql="select 1 as n")
    with pytest.raises(RefusedError, match="a saved view"):
        bench.load(ORDERS, table="recent")


def test_one_bad_file_keeps_every_file_out(bench, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"timestamp": "2026-01-01", "event": "a"}\n')
    (tmp_path / "b.jsonl").write_text(
        '{"timestamp": "2026-01-02", "event": "a"}\n\n'
        '{"timestamp": "2026-01-02", "event": "a", "properties": "[1"}\n'
    )
    with pytest.raises(InvalidError, match=r"b.jsonl, line 3: its properties are not a JSON"):
        bench.load(tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    assert bench.sql("from events").is_empty()
    assert not list(bench.workspace.data.rglob("*.parquet"))


def test_the_command_reports_counts_and_sets_bad_rows_aside(cli, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("timestamp,event\n2026-01-01,a\nsoon,b\n2026-01-02\n2026-01-03,\n")
    assert "line 4" in cli("load", path, code=1).err
    loaded = cli("load", path, "--set-aside", "--json").json
    with open(loaded.pop("set_aside_in")) as file:  # noqa: PTH123
        aside = [json.loads(line) for line in file]
    assert loaded == {"table": "events", "added": 1, "skipped": 0, "set_aside": 3}
    assert sorted(row["where"][-1] for row in aside) == ["3", "4", "5"]


@pytest.mark.parametrize("step", [1, 7919])
def test_a_large_load_is_stored_in_time_order_whether_or_not_it_came_so(bench, step):
    seconds = pl.int_range(300_000, eager=True) * step % 300_000
    bench.load(pl.DataFrame({"time": seconds + 1_700_000_000}), table="t")
    [file] = bench.data.reader().catalog.tables["t"].files
    assert pl.read_parquet(file.path)["time"].is_sorted()


def test_progress_rises_to_the_whole(bench):
    shares = []
    bench.load(ORDERS, table="t", progress=lambda done, total: shares.append(done / total))
    assert 0 < shares[0] < shares[-1] == 1
