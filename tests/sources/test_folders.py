import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pytest

from scoutbench.errors import RefusedError
from scoutbench.tables.loading.writer import tables_locked
from tests.helpers import DAY, HOUR, NOW, set_clock

DROP = '[sources.inbox]\nkind = "drop"\npath = "incoming"\nevent = "what"\n'


@pytest.fixture
def drop(workspace):
    (workspace.root / "incoming").mkdir()

    def put(name, *times):
        path = workspace.root / "incoming" / name
        path.write_text("timestamp,what\n" + "".join(f"{time},a\n" for time in times))
        os.utime(path, (0, 0))

    return put


def test_a_drop_folder_loads_new_and_grown_files_once(configure, drop):
    bench = configure(DROP)
    drop("a.csv", "2026-01-01")
    drop("a.csv.part", "2026-01-09")
    bench.tick()
    assert bench.sources.sync_due() == []
    drop("a.csv", "2026-01-01", "2026-01-02")
    assert [(one.added, one.skipped) for one in bench.sources.sync_due()] == [(1, 1)]
    set_clock(bench, NOW + HOUR)
    assert [(one.added, one.skipped) for one in bench.sources.sync_due()] == [(0, 0)]


def test_a_bad_file_is_named_and_keeps_no_other_out(configure, drop, cli):
    configure(DROP)
    drop("bad.csv", "soon")
    drop("good.csv", "2026-01-01")
    [result] = cli("sync", "--json", code=1).json
    assert result["added"] == 1
    assert "bad.csv, line 2" in result["error"]
    assert "failing" in cli("sources").out
    drop("bad.csv", "2026-01-02")
    assert "1 added to events" in cli("sync", "inbox").out
    assert cli("sources", "--json").json[0]["status"] == "ok"


def test_a_tick_does_not_wait_for_a_running_load(configure, drop):
    bench = configure(DROP)
    with tables_locked(bench.workspace), ThreadPoolExecutor() as other:
        assert other.submit(bench.sources.sync_due).result() == []
    assert len(bench.sources.sync_due()) == 1


def test_an_idle_check_imports_nothing_heavy(configure, drop):
    bench = configure(DROP)
    bench.sources.sync()
    script = (
        "import sys, scoutbench as sb; sb.open(sys.argv[1], now=sys.argv[2]).sources.sync_due(); "
        "print(*{'pydantic', 'polars', 'pyarrow', 'pandas'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, bench.workspace.root, NOW.isoformat()]
    assert subprocess.check_output(command, text=True).split() == []


def test_a_misspelt_setting_fails_only_its_own_source(configure, drop):
    bench = configure(DROP + '[sources.other]\nkind = "drop"\npath = "x"\nevry = "1h"\n')
    good, bad = bench.sources.sync()
    assert good.error is None
    assert "[sources.other]: evry: no such field. Did you mean 'every'?" in bad.error


def test_a_parquet_folder_is_read_in_place_as_its_files_come_and_go(configure, tmp_path):
    def write(region, time, **columns):
        (tmp_path / f"lake/region={region}").mkdir(parents=True, exist_ok=True)
        frame = pl.DataFrame({"at": [time.replace(tzinfo=None)], **columns})
        frame.write_parquet(tmp_path / f"lake/region={region}/0.parquet")

    write("eu", NOW - DAY, properties=['{"n": 2}'])
    write("us", NOW + DAY)
    bench = configure(f'[sources.lake]\nkind = "parquet"\npath = "{tmp_path}/lake"\ntime = "at"\n')
    bench.sources.sync()
    assert bench.sql('select "at", region, properties.n from lake').rows() == [(NOW - DAY, "eu", 2)]
    (tmp_path / "lake/region=eu/0.parquet").unlink()
    write("us", NOW - HOUR, extra=[1])
    bench.sources.sync_due()
    assert bench.sql("select region, extra from lake").rows() == [("us", 1)]
    with pytest.raises(RefusedError, match="read in place"):
        bench.load(pl.DataFrame({"at": [NOW]}), table="lake")
    configure("").sources.sync_due()
    assert "lake" not in bench.data.reader().catalog.tables
    assert len(list(tmp_path.rglob("*.parquet"))) == 1


def test_a_duckdb_file_is_read_in_place_and_never_held(configure, tmp_path):
    def execute(sql):
        with duckdb.connect(tmp_path / "shop.duckdb") as connection:
            connection.execute(sql).fetchall()

    execute("create table sales as select date '2026-03-01' as day, 5 as n")
    bench = configure(f"""
        [sources.sales]
        kind = "duckdb"
        path = "{tmp_path}/shop.duckdb"
        time = "day"
    """)
    assert bench.sources.sync()[0].error is None
    execute("insert into sales values ('2026-03-02', 6), ('2026-03-03', 100)")
    assert bench.sql("select sum(n) from sales").item() == 11
