import signal
import subprocess
import sys

import polars as pl
import pytest

from scoutbench.domain.clock import Clock
from scoutbench.errors import InvalidError
from scoutbench.tables.loading.upkeep import SMALL_FILES
from scoutbench.tables.reader import Reader
from scoutbench.workbench import Workbench
from scoutbench.workspace import Workspace
from tests.helpers import DAY, HOUR, NOW, events


def files(bench):
    return bench.data.reader().catalog.tables["events"].files


def on_disk(bench):
    return len(list(bench.workspace.data.rglob("*.parquet")))


def retaining(bench, span, now=NOW):
    (bench.workspace.root / "scoutbench.toml").write_text(f'[retention.tables]\nevents = "{span}"')
    return Workbench(Workspace.find(bench.workspace.root, now))


def test_small_loads_are_merged_while_an_earlier_reader_goes_on(bench, monkeypatch):
    for index in range(SMALL_FILES):
        reader = bench.data.reader()
        bench.load(events([NOW - DAY + index * HOUR], properties=['{"n": 1}']))
    [merged] = files(bench)
    assert (merged.rows, list(merged.promoted)) == (SMALL_FILES, ["n"])
    assert reader.sql("select sum(properties.n) from events").item() == SMALL_FILES - 1
    tomorrow = Clock.wall() + DAY + HOUR
    monkeypatch.setattr(Clock, "wall", staticmethod(lambda: tomorrow))
    bench.tables.compact()
    assert on_disk(bench) == 1


def test_compaction_keeps_which_rows_a_run_has_not_seen(bench, cli):
    bench.load(events([NOW - 5 * HOUR], event="seen"))
    seen = bench.data.reader().catalog.load
    bench.load(events([NOW - 6 * HOUR], event="late"))
    assert cli("compact", "--json").json[0]["files_after"] == 1
    catalog = bench.data.reader().catalog
    reader = Reader(catalog, now=NOW, zone=bench.workspace.zone, since=NOW - HOUR, seen_load=seen)
    assert reader.sql("select event from events where timestamp >= $since").item() == "late"


def test_retention_removes_old_rows_and_a_reload_does_not_bring_them_back(bench):
    history = events([NOW - 40 * DAY, NOW - 20 * DAY, NOW - DAY])
    bench.load(history)
    bench = retaining(bench, "30d")
    bench.tick()
    assert bench.load(history).added == 0
    assert bench.sql("select min(timestamp), count(*) from events").row(0) == (NOW - 20 * DAY, 2)


def test_retention_is_not_fooled_by_a_future_clock_or_by_minutes(bench):
    bench.load(events([Clock.wall() - DAY]))
    assert retaining(bench, "30d", now="2999-01-01").tables.compact()[0].expired_rows == 0
    with pytest.raises(InvalidError, match="under a day"):
        retaining(bench, "6m").tables.compact()


def test_a_dropped_table_can_be_loaded_afresh(bench, cli):
    bench.load(pl.DataFrame({"day": [NOW - DAY]}), table="t")
    assert cli("drop", "t", "--yes", "--json").json == {"table": "t", "rows": 1}
    assert bench.load(pl.DataFrame({"day": [NOW - DAY]}), table="t", time="day").added == 1


KILL = "os.kill(os.getpid(), signal.SIGKILL)"
MISHAPS = {
    "killed inside its transaction": f"writer.Writer.log_load = lambda *_: {KILL}",
    "killed while it writes": f"writer.StoredFile = lambda **_: {KILL}",
    "killed as its files are placed": f"writer._flush = lambda path: path.is_dir() and {KILL}",
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_load_that_dies_leaves_the_table_as_it_was(bench, tmp_path, mishap):
    bench.load(events([NOW - DAY]))
    events([NOW - HOUR] * 200).write_parquet(tmp_path / "big.parquet")
    script = (
        "import os, signal; from scoutbench.tables.loading import writer; "
        f"from scoutbench.cli import cli; {MISHAPS[mishap]}; cli()"
    )
    arguments = ["-C", bench.workspace.root, "load", tmp_path / "big.parquet"]
    died = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert died.returncode == -signal.SIGKILL, died.stderr
    assert bench.sql("select count(*) from events").item() == 1
    assert bench.load(tmp_path / "big.parquet").added == 200
    assert on_disk(bench) == 2
