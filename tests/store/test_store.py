"""The state file: transactions, other people's connections, and formats."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import pytest

from scoutbench.errors import BusyError, RefusedError
from scoutbench.store import Store, migrate
from scoutbench.store import store as store_module
from tests.helpers import commit_run, finding


def keys(bench):
    return [entry.key for entry in bench.memory.search()]


@contextmanager
def held(path, *, read_only):
    code = f"import duckdb; c = duckdb.connect({str(path)!r}, {read_only}); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", code], **pipes) as holder:
        holder.stdout.readline()
        try:
            yield holder
        finally:
            holder.kill()


def test_an_error_undoes_the_whole_transaction(bench):
    def fail():
        with bench.workspace.store.transaction():
            bench.memory.remember("a:b", "written")
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail()
    assert keys(bench) == []


def test_threads_with_their_own_stores_lose_no_update(workspace):
    with workspace.store.transaction() as db:
        db.execute("create table counter as select 0 as n")

    def add(_):
        with Store(workspace.store.path).transaction() as db:
            db.execute("update counter set n = ?", db.value("from counter") + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    with workspace.store.read() as db:
        assert db.value("from counter") == 12


def test_a_foreign_connection_is_named_and_reading_goes_on(bench, monkeypatch):
    monkeypatch.setattr(store_module, "FOREIGN_WAIT_SECONDS", 0.1)
    bench.memory.remember("a:b", "kept")
    with held(bench.workspace.store.path, read_only=True) as holder:
        with pytest.raises(BusyError, match=f"PID {holder.pid}.*snapshot"):
            bench.memory.remember("a:c", "refused")
        assert keys(bench) == ["a:b"]


def test_a_snapshot_can_be_held_open_without_blocking_anyone(bench):
    bench.memory.remember("a:b", "before")
    with duckdb.connect(bench.snapshot()) as copy:
        bench.memory.remember("a:c", "after")
        assert copy.sql("select key from memory").fetchall() == [("a:b",)]


def test_a_private_copy_starts_equal_and_changes_nothing_live(bench):
    bench.memory.remember("a:b", "live")
    with Store(rows=bench.workspace.store.dump()).transaction() as db:
        assert db.value("select content from memory") == "live"
        db.execute("delete from memory")
    assert keys(bench) == ["a:b"]


def test_a_newer_format_is_refused_untouched(bench):
    path = bench.workspace.store.path
    with bench.workspace.store.transaction() as db:
        db.execute("insert into migrations values (999)")
    before = path.read_bytes()
    with pytest.raises(RefusedError, match="format 999.*Upgrade"):
        bench.memory.remember("a:b", "refused")
    assert path.read_bytes() == before


def test_a_migration_applies_whole_or_not_at_all(bench, tmp_path, monkeypatch):
    bench.memory.remember("a:b", "kept")
    folder = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    script = folder / "0900" / "step.sql"
    script.parent.mkdir()
    monkeypatch.setattr(migrate, "MIGRATIONS", folder)
    script.write_text("create table added as select 1 as n; select error('broken');")
    with pytest.raises(duckdb.Error, match="broken"):
        keys(bench)
    script.write_text("create table added as select 2 as n;")
    assert keys(bench) == ["a:b"]
    with bench.workspace.store.read() as db:
        assert db.value("from added") == 2


def test_a_report_can_be_read_beside_a_read_only_connection(bench, monkeypatch):
    monkeypatch.setattr(store_module, "FOREIGN_WAIT_SECONDS", 0)
    commit_run(bench, finding())
    with held(bench.workspace.store.path, read_only=True):
        assert bench.inbox.open(bench.inbox.list()[0].id).title == "Problem k"


def test_private_ledgers_are_apart_and_are_freed_with_their_stores():
    def databases(store):
        with store.read() as db:
            return {row["database_name"] for row in db.rows("from duckdb_databases()")}

    first, second = Store(), Store()
    with first.transaction() as db:
        db.execute("insert into intents values ('a', 'path', null)")
        name = db.value("select current_database()")
    assert (list(first.dump()), second.dump()) == (["intents"], {})
    with pytest.raises(duckdb.ConstraintException), second.transaction() as db:
        db.execute("insert into intents values (null, 'path', null)")
    assert name in databases(second)
    del first
    assert name not in databases(second)
