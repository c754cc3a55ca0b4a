import shutil

import pytest

from scoutbench import shipped
from scoutbench.errors import InvalidError, NotFoundError
from tests.helpers import events, make_scout

LOGS, ERRORS = "signals-scout-logs", "signals-scout-error-tracking"


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A copy of two shipped scouts, which a test may upgrade."""
    for name in (LOGS, ERRORS):
        shutil.copytree(shipped.SKILLS / name, tmp_path / "release" / name)
    monkeypatch.setattr(shipped, "SKILLS", tmp_path / "release")
    return tmp_path / "release"


def append(folder, words):
    with (folder / "SKILL.md").open("a", encoding="utf-8") as file:
        file.write(f"\n{words}\n")


def states(copies):
    return {copy.name: copy.state for copy in copies}


def test_init_seeds_fourteen_scouts_unless_told_not_to(cli, tmp_path):
    assert len(cli("init", tmp_path / "full", "--json").json["scouts"]) == 14
    assert cli("init", tmp_path / "bare", "--no-fleet", "--json").json["scouts"] == []


def test_an_upgrade_updates_untouched_copies_and_keeps_edited_ones(bench, release):
    assert set(states(bench.fleet.sync()).values()) == {"added"}
    bench.scouts.configure("error-tracking", parameters={"min_people": 9}, enabled=False)
    append(bench.workspace.skills / LOGS, "Ours.")
    for name in (LOGS, ERRORS):
        append(release / name, "Improved.")

    assert states(bench.fleet.status()) == {LOGS: "diverged", ERRORS: "outdated"}
    assert states(bench.fleet.sync()) == {LOGS: "diverged", ERRORS: "updated"}
    assert "Improved." in bench.scouts.skill(ERRORS).body
    assert "Ours." in bench.scouts.skill(LOGS).body
    config = bench.scouts.get(ERRORS)
    assert (config.parameters, config.enabled) == ({"min_people": 9}, False)


def test_a_reset_shows_in_the_diff_and_can_be_rolled_back(bench, cli, release):
    cli("fleet", "sync")
    append(bench.workspace.skills / LOGS, "Ours.")
    assert "+Ours." in cli("fleet", "diff", "logs").out

    cli("fleet", "reset", "logs")

    assert cli("fleet", "diff", "logs", "--json").json == {"diff": ""}
    bench.versions.rollback("logs", 2)
    assert "Ours." in bench.scouts.skill(LOGS).body


def test_a_removed_scout_stays_away_until_it_is_reset(bench, release):
    bench.fleet.sync()
    bench.scouts.remove("logs")
    assert states(bench.fleet.sync())[LOGS] == "removed"
    bench.fleet.reset("logs")
    assert bench.scouts.get("logs").name == LOGS


def test_a_broken_copy_is_kept_by_a_sync_and_mended_by_a_reset(bench, release):
    bench.fleet.sync()
    (bench.workspace.skills / LOGS / "scout.ipynb").write_text("{")
    assert states(bench.fleet.sync())[LOGS] == "diverged"
    bench.fleet.reset("logs")
    assert states(bench.fleet.status())[LOGS] == "current"


def test_an_update_waits_while_a_saved_parameter_would_be_lost(bench, release):
    bench.fleet.sync()
    bench.scouts.configure("logs", parameters={"min_lines": 3})
    notebook = release / LOGS / "scout.ipynb"
    notebook.write_text(notebook.read_text().replace("min_lines", "fewest"))
    [copy] = [copy for copy in bench.fleet.sync() if copy.name == LOGS]
    assert copy.state == "outdated"
    assert "min_lines" in copy.note


def test_a_scout_of_the_users_own_keeps_its_name(bench, release):
    make_scout(bench, "logs")
    assert states(bench.fleet.sync()) == {LOGS: "missing", ERRORS: "added"}


def test_mistakes_say_what_to_do(bench, release):
    with pytest.raises(NotFoundError, match="logs"):
        bench.fleet.reset("log")
    (bench.workspace.skills / ".fleet.json").write_text("<<<<<<< HEAD")
    with pytest.raises(InvalidError, match="Restore it"):
        bench.fleet.sync()


def test_coverage_follows_parameters_queries_and_pauses(bench, cli, release):
    bench.fleet.sync()
    for event in ("$exception", "crash", "signup", "search"):
        bench.load(events(["2026-03-01T10:00Z"], event))
    bench.load(events(["2026-03-01T10:00Z"]), table="logs", time="timestamp")
    make_scout(bench, "signups", "run.sql(\"select 1 from events where event = 'signup'\")")
    bench.scouts.configure("error-tracking", parameters={"event": "crash"})
    bench.scouts.configure("logs", enabled=False)

    read = {item.name: item.scouts for item in bench.fleet.coverage() if item.scouts}

    assert read == {"crash": [ERRORS], "signup": ["signups"]}
    gaps = cli("fleet", "coverage", "--gaps", "--json").json
    assert [gap["name"] for gap in gaps] == ["$exception", "search", "logs"]
