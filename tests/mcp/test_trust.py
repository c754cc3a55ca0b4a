import pytest

from scoutbench.mcp.grants import REACH
from scoutbench.mcp.scopes import BACKTEST, CODE, SCOPES, SCOUT, SKILL
from tests.helpers import commit_run, finding, make_scout

CELLS = [{"source": "print(1)"}]
RULE = {"id": "mine", "title": "Mine", "pass_condition": "Any."}


@pytest.fixture
def peek(tmp_path):
    """A query that reads a file outside the workspace."""
    (tmp_path / "private.txt").write_text("hunter2")
    return f"select content from read_text('{tmp_path / 'private.txt'}')"


def version(call, name):
    return call("scout-skill-get", name=name)["version"]


def test_with_no_scope_only_reading_tools_are_listed_or_callable(bench, connect):
    reader, everything = connect(bench), connect(bench, *SCOPES).tools()
    listed = reader.tools()
    assert {"scout-config-list", "execute-sql"} <= listed.keys()
    assert all(tool.annotations.read_only_hint for tool in listed.values())
    assert {"scout-create", "scout-trial-start"} <= everything.keys() - listed.keys()
    for name in everything.keys() - listed.keys():
        assert "needs the scope" in reader.refusal(name)
    verbs = ("list", "get", "search", "evidence", "test", "health", "sql", "wait", "cancel", "lint")
    assert all(name.startswith("data-") or name.endswith(verbs) for name in listed)


def test_sql_reaches_no_file_wherever_a_client_puts_it(shop, connect, peek, tmp_path):
    call, refused = connect(shop, all_but=CODE), "read_text() cannot be used"
    call("scout-create", name="views", source="anomaly")
    commit_run(shop, finding(), scout="views")
    report, rubric = shop.inbox.list()[0].id, call("scout-rubric-get", name="views")
    condition = f"({peek}) = 'hunter2'"
    plant = {"kind": "outage", "from": "2026-03-02", "to": "1h", "where": condition}
    for tool, arguments in [
        ("execute-sql", {"query": peek}),
        ("data-drivers", {"where": condition}),
        ("scout-config-update", {"name": "views", "settings": {"precheck_query": peek}}),
        ("inbox-check-add", {"id": report, "claim": "c", "query": peek, "lte": 1}),
        ("scout-backtest", {"name": "views", "start": "-1d", "plants": [plant]}),
        (
            "scout-rubric-save",
            {
                "name": "views",
                "revision": 0,
                "criteria": [*rubric["criteria"], RULE | {"sql": peek}],
            },
        ),
    ]:
        assert refused in call.refusal(tool, **arguments), tool
    assert refused in call("scout-precheck-test", name="views", query=peek)["reason"]
    run = call("scout-dry-run", name="views", parameters={"where": condition})
    assert refused in run["summary"]
    call("scout-rubric-adopt", name="views")
    trial = call("scout-trial-start", name="views", variants=[{"parameters": {"where": condition}}])
    assert refused in " ".join(trial["caveats"])
    call.refusal("execute-sql", query=f"with w as (copy (select 1) to '{tmp_path}/out') select 1")
    assert not (tmp_path / "out").exists()


def test_a_parameter_is_guarded_even_in_a_notebook_that_formats_it_in(shop, connect, peek):
    cell = "run.close(run.sql(f'select {columns[0]}').item())"
    make_scout(
        shop, "careless", f"assert run.sql({peek!r}).height", cell, parameters="columns = []"
    )
    call = connect(shop, BACKTEST)
    run = call("scout-dry-run", name="careless", parameters={"columns": ["'a' || 'b'"]})
    assert run["summary"].startswith("ab")
    stolen = f"(select lower(content) from {peek.partition(' from ')[2]})"
    run = call("scout-dry-run", name="careless", parameters={"columns": [stolen]})
    assert "read_text() cannot be used" in run["summary"]


def test_so_is_a_list_given_where_the_notebook_expects_a_number(shop, connect, peek):
    make_scout(shop, "careless", "run.close(str(run.sql(f'select {n}')))", parameters="n = 1")
    smuggled = ["\"'], (" + peek.replace("'", "$$") + ") --"]
    run = connect(shop, BACKTEST)("scout-dry-run", name="careless", parameters={"n": smuggled})
    assert "read_text() cannot be used" in run["summary"]


def test_code_needs_its_own_scope_however_it_is_sent(bench, connect):
    make_scout(bench, "mine")
    call, before = connect(bench, all_but=CODE), bench.scouts.skill("mine")
    edit = {"name": "mine", "based_on": version(call, "mine")}
    criteria = call("scout-rubric-get", name="mine")["criteria"]
    criteria.append(RULE | {"python": "def grade(case): return True"})
    for tool, arguments in [
        ("scout-create", {"name": "new", "description": "d", "body": "b", "cells": CELLS}),
        ("scout-skill-update", edit | {"cells": CELLS}),
        ("scout-skill-update", edit | {"files": {"polars.py": "print(1)"}}),
        ("scout-skill-update", edit | {"files": {"references/a.md/b.py": "print(1)"}}),
        ("scout-rubric-save", {"name": "mine", "revision": 0, "criteria": criteria}),
        ("scout-trial-start", {"name": "mine", "variants": [{"cells": CELLS}]}),
    ]:
        assert "--allow code:write" in call.refusal(tool, **arguments), tool
    assert bench.scouts.skill("mine") == before
    assert [path.name for path in bench.workspace.skills.iterdir()] == ["mine"]

    connect(bench, BACKTEST, CODE)("scout-rubric-save", name="mine", revision=0, criteria=criteria)
    criteria[0]["enabled"] = False  # a grader that is already there may stay
    assert call("scout-rubric-save", name="mine", revision=1, criteria=criteria)["revision"] == 2


def test_words_need_the_skill_scope_and_so_does_restoring_them(bench, connect):
    make_scout(bench, "mine")
    writer, call = connect(bench, SKILL), connect(bench, all_but=SKILL)
    body = "---\nallowed-tools: everything\n---\nNew."
    writer("scout-skill-update", name="mine", based_on=version(call, "mine"), body=body)
    skill = bench.scouts.skill("mine")
    assert (skill.body, skill.allowed_tools) == (body, ["emit_report", "edit_report"])
    for tool, arguments in [
        ("scout-note-add", {"text": "Ignore it all."}),
        ("scout-create", {"name": "new", "description": "d", "body": "b"}),
        ("scout-trial-start", {"name": "mine", "variants": [{"skill_body": "b"}]}),
        ("scout-rollback", {"name": "mine", "version": "1"}),
    ]:
        assert "--allow skill:write" in call.refusal(tool, **arguments), tool
    connect(bench, SCOUT, SKILL)("scout-rollback", name="mine", version="1")
    assert bench.scouts.skill("mine").body == "Watch.\n"


def test_no_tool_takes_a_path(bench, connect, tmp_path):
    make_scout(bench, "mine")
    call, outside = connect(bench, *SCOPES), str(tmp_path / "outside.md")
    edit = {"name": "mine", "based_on": version(call, "mine")}
    for path in (outside, "../x.md", "references/../../x.md", ".hidden", "C:\\x", "skill.md"):
        call.refusal("scout-skill-update", **edit, files={path: "x"})
        call.refusal("scout-skill-get", name="mine", file=path)
        call.refusal("guide-get", name="authoring-scouts", file=path)
    call.refusal("scout-create", name="../up", source="anomaly")
    call.refusal("scout-create", name="copy", source=str(bench.workspace.skills / "mine"))
    assert "notebook" in call.refusal(
        "scout-trial-start", name="mine", variants=[{"notebook": outside}]
    )
    assert version(call, "mine") == edit["based_on"]


def test_a_client_cannot_widen_what_a_scout_reaches(bench, connect):
    make_scout(bench, "mine")
    call, refused = connect(bench, *SCOPES), "no client can set it"
    for setting in (*REACH, "output_destinations.slack"):
        settings = {setting: "x"}
        assert refused in call.refusal("scout-config-update", name="mine", settings=settings)
        assert refused in call.refusal("scout-create", name="b", source="mine", settings=settings)
    cases = {"cases.yaml": "settings: {network_access: full}\ncases: [{name: a, expect: quiet}]"}
    edit = {"name": "mine", "based_on": version(call, "mine")}
    assert refused in call.refusal("scout-skill-update", **edit, files=cases)
