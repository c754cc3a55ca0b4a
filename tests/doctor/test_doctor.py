import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import metadata

import pytest
from click.testing import CliRunner

import scoutbench as sb
from scoutbench.cli import cli as command
from scoutbench.doctor import database, examine
from scoutbench.settings import SECTIONS
from scoutbench.skills import Skill
from tests.helpers import DAY, HOUR, NOW, commit_run, events, finding, make_scout

SIGNING = "whsec_" + "A" * 32


@pytest.fixture(autouse=True)
def roomy_disk(monkeypatch):
    monkeypatch.setattr(database, "LOW_BYTES", 0)


def configured(bench, text):
    (bench.workspace.root / "scoutbench.toml").write_text(text)
    return sb.open(bench.workspace.root, now=NOW)


def troubles(bench):
    """What is not ok, by subject, as its status and all its words."""
    found = [one for one in bench.doctor(quick=True) if one.status != "ok"]
    assert all(one.next_step for one in found)
    return {one.subject: f"{one.status}: {one.detail} {one.next_step}" for one in found}


def test_a_sound_workspace_passes_with_both_notebooks_run(bench, cli):
    bench.load(events([NOW - HOUR]))
    make_scout(bench, "mine")
    result = cli("doctor", "--json").json
    passed = {one["subject"] for one in result["diagnoses"] if one["status"] == "ok"}
    assert result["ok"]
    assert {"warm engine", "kernel", "state", "data files", "files"} <= passed
    assert cli("doctor", "--quick").out.endswith("Everything is in order.\n")


def test_a_kernel_that_starts_another_python_and_a_broken_package_are_found(
    bench, tmp_path, monkeypatch
):
    (spec := tmp_path / "jupyter" / "kernels" / "python3").mkdir(parents=True)
    (spec / "kernel.json").write_text(json.dumps({"argv": [str(tmp_path / "old" / "python")]}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setattr("scoutbench.doctor.installation._CELL", "import no_such_package")
    wanted = ["duckdb>=999", "no-such-package>=1", "mcp>=999; extra == 'mcp'", "no; extra == 'x'"]
    monkeypatch.setattr(metadata, "requires", lambda _: wanted)
    found = {one.subject: one.status for one in bench.doctor() if one.status != "ok"}
    assert found == {
        **dict.fromkeys(("duckdb", "no-such-package", "warm engine", "kernel"), "failure"),
        **dict.fromkeys(("mcp", "JupyterLab's kernel"), "warning"),
    }


def test_it_reports_every_fault_of_a_workspace_that_nothing_else_opens(bench, cli):
    make_scout(bench, "mine")
    (bench.workspace.root / "scoutbench.toml").write_text("timezone = ")
    bench.workspace.store.path.write_text("not a database")
    (bench.workspace.skills / "mine" / "scout.ipynb").write_text("<<<<<<< HEAD")
    out = cli("doctor", "--quick", code=1).out
    for words in ("not valid TOML", "scoutbench restore", "not a Jupyter notebook", "3 failures."):
        assert words in out
    assert bench.workspace.store.path.read_text() == "not a database"


def test_outside_a_workspace_it_still_checks_the_installation(tmp_path):
    result = CliRunner().invoke(command, ["-C", str(tmp_path), "doctor", "--quick"])
    assert result.exit_code == 1
    assert "duckdb" in result.stdout
    assert "scoutbench init" in result.stdout


def test_a_lost_database_is_not_made_anew(bench):
    bench.load(events([NOW - HOUR]))
    bench.workspace.store.path.unlink()
    assert troubles(bench)["state"].startswith("failure")
    assert not bench.workspace.store.path.exists()
    shutil.rmtree(bench.workspace.data)  # as in a fresh clone
    assert "scoutbench init" in troubles(bench)["state"]
    assert not bench.workspace.data.exists()


def test_a_newer_format_asks_for_an_upgrade(bench):
    with bench.workspace.store.transaction() as db:
        db.execute("insert into migrations values (99)")
    assert "format 99" in troubles(bench)["state"]


def test_a_client_that_only_reads_the_database_is_named(bench, monkeypatch):
    monkeypatch.setattr("scoutbench.store.store.FOREIGN_WAIT_SECONDS", 0)
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holding = [sys.executable, "-u", "-c", hold, bench.workspace.store.path]
    with subprocess.Popen(holding, **pipes) as holder:
        holder.stdout.readline()
        found = troubles(bench)
        holder.communicate(b"\n")
    assert f"PID {holder.pid}" in found["state"]
    assert troubles(bench) == {}


def test_lost_and_cut_data_files_a_spool_and_a_full_disk_are_found(bench, monkeypatch):
    for table in ("lost", "cut", "whole"):
        bench.load(events([NOW - HOUR]), table=table)
    tables = bench.data.reader().catalog.tables
    data = bench.workspace.data
    (data / tables["lost"].files[0].path).unlink()
    (data / tables["cut"].files[0].path).write_bytes(b"PAR1")
    bench.workspace.spool.mkdir()
    (waiting := bench.workspace.spool / "run.json").write_text("{}")
    monkeypatch.setattr(database, "LOW_BYTES", 10**18)
    monkeypatch.setattr(database, "FULL_BYTES", 10**18)
    found = troubles(bench)
    assert found.keys() == {"table lost", "table cut", "spool", "disk"}
    assert "is missing" in found["table lost"]
    assert found["disk"].startswith("failure")
    assert waiting.exists()


@pytest.mark.parametrize("section", SECTIONS)
def test_a_misspelt_key_is_found_in_every_section(bench, section):
    configured(bench, f"[{section}]\nmisspelt = 1")
    assert not examine(bench.workspace.root, quick=True).ok


def test_what_the_settings_need_is_named_and_no_secret_is_shown(bench, monkeypatch):
    monkeypatch.setenv("SHORT", "hunter2xx")
    monkeypatch.setenv("URI", "postgresql://ann:hunter2@127.0.0.1:1/shop")
    monkeypatch.delenv("UNSET", raising=False)
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql", None)
    found = troubles(
        configured(
            bench,
            """
            endpoint = {enabled = true, secret_env = "SHORT"}
            model = {name = "openai:any", api_key_env = "UNSET"}
            mcp_servers.tracker.command = ["no-such-program"]
            [sources]
            orders = {kind = "postgres", uri_env = "URI"}
            pasted = {kind = "adbc", driver = "x", uri_env = "postgresql://ann:hunter2@db"}
            inbound = {kind = "drop", path = "nowhere"}
            [destinations]
            slack = {token_env = "UNSET", channel = "#alerts"}
            webhook = {url = "http://127.0.0.1:1", secret_env = "SHORT"}
            apprise = {url_env = "SHORT"}
            """,
        )
    )
    for subject, words in {
        "[endpoint]": "24 random bytes",
        "[model]": "UNSET is not set",
        "[mcp_servers]": "no-such-program",
        "orders": "[postgres]",
        "pasted": "not the secret",
        "inbound": "nowhere does not exist",
        "slack": "UNSET is not set",
        "webhook": "not a signing secret",
        "apprise": "not an apprise URL",
    }.items():
        assert words in found[subject]
    assert "hunter2" not in str(found)


def test_a_source_is_judged_by_its_last_sync(bench):
    (folder := bench.workspace.root / "lake").mkdir()
    bench = configured(bench, 'sources.lake = {kind = "parquet", path = "lake"}')
    assert "never synced" in troubles(bench)["lake"]
    bench.sources.sync()
    assert "no Parquet file" in troubles(bench)["lake"]
    events([NOW - HOUR]).write_parquet(folder / "a.parquet")
    bench.sources.sync()
    assert troubles(bench) == {}
    (folder / "a.parquet").unlink()
    bench.workspace.clock.fixed = NOW + DAY
    found = troubles(bench)
    assert "stale" in found["lake"]
    assert "scoutbench sync" in found["table lake"]


def test_a_destination_gets_no_message_and_a_stuck_one_is_found(bench, monkeypatch):
    monkeypatch.setenv("SIGNING", SIGNING)
    hook = 'destinations.webhook = {url = "http://127.0.0.1:1", secret_env = "SIGNING"}'
    bench = configured(bench, hook)
    make_scout(bench, "s", output_destinations="webhook")
    commit_run(bench, finding())
    assert troubles(bench) == {}
    [message] = bench.outbox.list()
    assert message.attempts == 0
    with bench.workspace.store.transaction() as db:
        db.put(replace(message, status="dead", error="HTTP 410."))
    assert "HTTP 410" in troubles(bench)["webhook"]


def test_scouts_that_could_not_start_are_found(bench):
    skills = bench.workspace.skills
    make_scout(bench, "gone")
    make_scout(bench, "paused", enabled=False)
    make_scout(bench, "renamed", parameters="bar = 1")
    bench.scouts.configure("renamed", parameters={"bar": 2})
    (notebook := skills / "renamed" / "scout.ipynb").write_text(
        notebook.read_text().replace("bar = ", "bars = ")
    )
    words = Skill.of("x", {"SKILL.md": "---\nname: x\ndescription: Words.\n---\nLook."})
    bench.scouts.create("modelled", source=words)
    shutil.move(skills / "gone", skills / "stray")
    (skills / "paused" / "SKILL.md").write_text("No frontmatter.")
    found = troubles(bench)
    assert {name: words.partition(":")[0] for name, words in found.items()} == {
        **dict.fromkeys(("gone", "renamed", "modelled"), "failure"),
        **dict.fromkeys(("paused", "stray"), "warning"),
    }
    assert "No model is configured" in found["modelled"]
