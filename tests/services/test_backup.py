import shutil
import threading
import zipfile

import pytest

import scoutbench as sb
from scoutbench.errors import InvalidError
from scoutbench.services.backup import restore
from tests.helpers import HOUR, NOW, commit_run, events, finding, make_scout


def test_a_restored_workspace_stands_on_its_own(bench, cli, tmp_path):
    make_scout(bench, "watch")
    commit_run(bench, finding())
    bench.load(events([NOW - HOUR]))
    (bench.workspace.root / ".env").write_text("KEY=secret")
    cli("backup", tmp_path / "b.zip")
    assert "exists" in cli("backup", tmp_path / "b.zip", code=1).err
    assert "not empty" in cli("restore", tmp_path / "b.zip", bench.workspace.root, code=1).err
    shutil.rmtree(bench.workspace.root)
    cli("restore", tmp_path / "b.zip", tmp_path / "again")
    again = sb.open(tmp_path / "again", now=NOW)
    counts = "select (select count(*) from events) as e, (select count(*) from reports) as r"
    assert again.sql(counts).row(0) == (1, 1)
    assert list(again.workspace.skills.glob("*watch/scout.ipynb"))
    assert not (tmp_path / "again/.env").exists()


def test_a_backup_beside_running_loads_holds_whole_loads(bench, tmp_path):
    def keep_loading():
        for index in range(1, 5):
            bench.load(events([NOW - index * HOUR] * 3))

    loader = threading.Thread(target=keep_loading)
    bench.load(events([NOW - 9 * HOUR] * 3))
    loader.start()
    backups = [bench.backups.create(tmp_path / f"{index}.zip") for index in range(2)]
    loader.join()
    for backup in backups:
        again = sb.open(restore(backup.path, backup.path.with_suffix("")).path, now=NOW)
        rows = again.sql("select count(*) from events").item()
        assert rows == 3 * again.data.reader().catalog.load


def test_a_damaged_or_foreign_archive_restores_nothing(bench, tmp_path):
    bench.load(events([NOW - HOUR]))
    damaged = bench.backups.create().path
    damaged.write_bytes(damaged.read_bytes().replace(b"PAR1", b"PAR2"))
    zipfile.ZipFile(tmp_path / "foreign.zip", "w").close()
    for path, message in ((damaged, "is damaged"), (tmp_path / "foreign.zip", "was not made by")):
        with pytest.raises(InvalidError, match=message):
            restore(path, tmp_path / "again")
    assert not (tmp_path / "again").exists()
