import subprocess
import sys

import pytest

from scoutbench import journal
from scoutbench.journal.signals import send_if_plain
from tests.helpers import NOW, make_scout


def events(workspace):
    with journal.drain(workspace.root) as batch:
        return batch.events


def test_a_plain_signal_loads_no_library(workspace):
    command = [sys.executable, "-X", "importtime", "-m", "scoutbench", "signal", "start", "backup"]
    done = subprocess.run(command, cwd=workspace.skills, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "scoutbench.journal" in loaded
    assert not loaded & {"click", "duckdb", "filelock", "psutil", "pydantic", "scoutbench.cli"}
    assert [event.name for event in events(workspace)] == ["backup"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("start a --pid 12 --deadline 2h", {"pid": 12, "deadline_seconds": 7200}),
        ("start a --session 7", {"session": "7", "pid": None, "deadline_seconds": 86400}),
        ("end a", {"status": "ok", "exit_code": 0, "session": "from-environment"}),
        ("end a --exit-code 3 --detail --oops", {"status": "failed", "detail": "--oops"}),
        ("end a --status partial --exit-code 3", {"status": "partial", "exit_code": 3}),
    ],
)
def test_the_quick_path_and_click_write_the_same(workspace, cli, monkeypatch, call, expected):
    monkeypatch.setenv("SCOUTBENCH_SESSION", "from-environment")
    assert send_if_plain(["-C", str(workspace.root), "signal", *call.split()])
    assert cli("signal", *call.split(), "--json").json["written"]
    quick, full = events(workspace)
    assert full.at == NOW
    assert quick._replace(at=NOW, wall=full.wall, id=full.id) == full
    assert expected.items() <= full._asdict().items()


@pytest.mark.parametrize(
    "call",
    ["end a --status aborted", "start a --pid 0", "start a --deadline soon", "end a --pid 1"],
)
def test_a_wrong_call_is_refused(workspace, cli, call):
    assert not send_if_plain(["-C", str(workspace.root), "signal", *call.split()])
    cli("signal", *call.split(), code=2)
    assert events(workspace) == []


def test_journal_trouble_is_a_warning_and_changes_no_result(bench, cli):
    (bench.workspace.data / "journal").write_text("in the way")
    assert "not recorded" in cli("signal", "end", "backup").err
    make_scout(bench, "quiet")
    assert bench.scouts.run("quiet").status == "ok"


@pytest.mark.parametrize(
    ("cell", "status", "exit_code", "detail"),
    [
        ("run.close('Empty.', status='noop')", "noop", 0, "Empty."),
        ("import os; raise KeyError(os.environ['OPENAI_API_KEY'])", "failed", 1, "KeyError"),
        ("raise SystemExit(3)", "failed", 3, "SystemExit"),
        ("import os; os.kill(os.getpid(), 9)", "aborted", None, "SIGKILL"),
    ],
)
def test_a_live_run_writes_a_start_and_an_end(bench, monkeypatch, cell, status, exit_code, detail):
    monkeypatch.setenv("OPENAI_API_KEY", "hush-hush")
    make_scout(bench, "watch", cell)
    run = bench.scouts.run("watch")
    start, end = events(bench.workspace)
    assert {(e.session, e.name, e.source) for e in (start, end)} == {(run.id, run.scout, "run")}
    assert (start.kind, end.status, end.exit_code) == ("start", status, exit_code)
    assert detail in end.detail
    assert "hush" not in end.detail
