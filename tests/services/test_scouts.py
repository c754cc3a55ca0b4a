"""Creating and configuring scouts, and their versions."""

import polars as pl
import pytest

from scoutbench.errors import InvalidError, NotFoundError, RefusedError
from tests.helpers import make_scout, skill


def test_creating_twice_is_safe_and_a_different_scout_is_refused(bench):
    assert bench.scouts.create("a") == bench.scouts.create("a")
    assert bench.scouts.skill("a").allowed_tools == ["emit_report", "edit_report"]
    with pytest.raises(RefusedError, match="different scout"):
        make_scout(bench, "a")


@pytest.mark.parametrize(
    "call",
    [{"settings": {"run_interval_minutes": 1}}, {"parameters": {"typo": 1}}, {"source": "none"}],
)
def test_a_refused_scout_leaves_no_folder_and_no_row(bench, call):
    with pytest.raises((InvalidError, NotFoundError)):
        bench.scouts.create("a", **call)
    assert bench.scouts.list() == list(bench.workspace.skills.iterdir()) == []


def test_the_prefix_is_optional_and_a_fork_keeps_parameters(bench):
    make_scout(bench, "signals-scout-a", parameters="bar = 1")
    bench.scouts.configure("a", parameters={"bar": 2})
    fork = bench.scouts.create("b", source="a")
    assert (fork.parameters, bench.scouts.skill("b").frontmatter["name"]) == ({"bar": 2}, "b")


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("run_interval_minutes", 29, "30 to 43,200"),
        ("run_interval_minutes", True, "whole number"),
        ("run_cron_schedule", "*/5 * * * *", "30 minutes"),
        ("enabled", "maybe", "true or false"),
        ("tags", list("abcdefghijk"), "limit is 10"),
        ("write_scopes", ["everything"], "notebook:write"),
        ("precheck_query", "drop table events", "SELECT"),
        ("structured_output_schema", {"type": "array"}, "object"),
        ("structured_output_schema", {"type": "object", "$ref": "http://a.test/s"}, "refer"),
        ("output_destinations", "nowhere", "nowhere"),
        ("enabeld", True, "Did you mean 'enabled'"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(bench, setting, value, cause):
    before = bench.scouts.create("a")
    with pytest.raises((InvalidError, NotFoundError, RefusedError), match=cause):
        bench.scouts.configure("a", display_name="Kept out", **{setting: value})
    assert bench.scouts.get("a") == before


def test_tags_are_tidied_and_filter(bench):
    bench.scouts.create("a", settings={"tags": ["Web Vitals", "web-vitals", "ops"]})
    bench.scouts.create("b")
    assert [config.tags for config in bench.scouts.list(tag="Web vitals")] == [
        ["web-vitals", "ops"]
    ]


def test_a_change_is_logged_and_can_be_reverted_unless_overtaken(bench):
    bench.scouts.create("a")
    for minutes in (60, 120):
        bench.scouts.configure("a", run_interval_minutes=minutes)
    last, first = bench.activity.list(name="a")[:2]
    assert [side["run_interval_minutes"] for side in (last.before, last.after)] == [60, 120]
    assert last.actor == bench.workspace.actor
    with pytest.raises(RefusedError, match="later change"):
        bench.activity.revert(first.id)
    bench.activity.revert(last.id)
    assert bench.scouts.get("a").run_interval_minutes == 60


def test_versions_are_listed_diffed_and_rolled_back(bench):
    make_scout(bench, "a", "first = 1", parameters="bar = 1")
    original = bench.versions.current("a")
    edited = skill("second = 2", parameters="bar = 1")
    bench.scouts.save("a", edited, based_on=original.id, parameters={"bar": 5})
    with pytest.raises(RefusedError, match="has changed since"):
        bench.scouts.save("a", edited, based_on=original.id)
    diff = bench.versions.diff("a", original.id)
    assert all(line in diff for line in ("-first = 1", "+second = 2", "+parameters.bar = 5"))
    assert bench.versions.rollback("a", 1).parameters == {}
    assert bench.scouts.skill("a").digest == original.files


def test_a_run_names_the_files_that_it_ran(bench):
    make_scout(bench, "a")
    before = bench.scouts.run("a")
    (bench.workspace.skills / "a" / "notes.md").write_text("Edited by hand.")
    after = bench.scouts.run("a")
    files = [
        bench.versions.skill(bench.versions.get("a", r.version)).files for r in (before, after)
    ]
    assert ["notes.md" in one for one in files] == [False, True]


def test_removing_a_scout_keeps_its_files_and_runs(bench):
    make_scout(bench, "a")
    bench.scouts.run("a")
    assert (bench.scouts.remove("a") / "scout.ipynb").is_file()
    assert (bench.scouts.list(), len(bench.runs.list())) == ([], 1)


def test_an_error_names_the_notebook_that_was_given(bench, tmp_path):
    with pytest.raises(NotFoundError, match="mine"):
        bench.scouts.create("a", notebook=tmp_path / "mine")
    (tmp_path / "mine").write_text("import this")
    with pytest.raises(InvalidError, match="mine is not a Jupyter notebook"):
        bench.scouts.create("a", notebook=tmp_path / "mine")


def test_new_says_at_once_that_a_table_cannot_be_watched(bench, cli):
    def caution(table):
        return cli("new", "a", "--from", "anomaly", "-p", "table", table, "--json").err

    bench.load(pl.DataFrame({"id": [1]}), table="plans")
    assert "Did you mean 'plans'?" in caution("plan")
    assert "has no clock" in caution("plans")
    assert caution("events") == ""
