"""Reading and writing a skill's files."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.errors import InvalidError
from scoutbench.skills import Skill, frontmatter, read_skill, write_skill
from tests.helpers import skill

CLEAN = "---\nname: a\ndescription: Caf\u00e9 sales.\n---\n\nBody.\n"


def manifest(content):
    return Skill.of("a", {"SKILL.md": content})


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"\n{CLEAN}".replace("---\n", "---  \n").replace("description", "Description").encode(),
    ],
)
def test_a_manifest_as_people_save_it_reads_like_a_clean_one(saved):
    clean, messy = manifest(CLEAN), manifest(saved)
    assert (messy.frontmatter, messy.body) == (clean.frontmatter, clean.body)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        ("Just a body.", "no frontmatter"),
        ("---\nname: a\ndescription: one: two\n---\n", "line 3.*colon"),
        ("---\nname: a\n---\n", "description"),
        ("---\na: &x [1]\ndescription: *x\n---\n", "alias"),
        (f"---\ndescription: {'[' * 5000}\n---\n", "YAML"),
    ],
)
def test_a_bad_manifest_names_its_fault(content, cause):
    with pytest.raises(InvalidError, match=cause):
        manifest(content)


def test_posthogs_form_is_read_and_the_standard_form_is_written():
    theirs = skill(frontmatter="allowed_tools:\n  - emit_report\nscout-precheck-query: select 1")
    written = theirs.with_frontmatter({}).text("SKILL.md")
    assert "allowed-tools: emit_report\nmetadata:\n  scout-precheck-query: select 1\n" in written


WORDS = st.text(st.characters(exclude_categories=["Cs"]), min_size=1).map(str.strip)


@given(WORDS.filter(bool), WORDS, st.sampled_from(["", "Body.\n", "A\n---\nB\n"]))
def test_any_text_survives_the_frontmatter(description, value, body):
    values = {"description": description, "metadata": {"key": value}}
    source, rest = frontmatter.split(frontmatter.compose(values, body), "test")
    assert (frontmatter.parse(source, "test"), rest) == (values, body)


@given(st.text("ab:-[]{}#&*!|>'\"%@ \n?,"))
def test_any_frontmatter_is_read_or_refused_clearly(source):
    with suppress(InvalidError):
        parsed = frontmatter.parse(source, "test")
        assert set(parsed) <= set(frontmatter.STANDARD_KEYS)


def test_parameters_are_read_where_papermills_inspector_fails():
    cell = 'query = "a = 1 # not a comment"  # the filter\nlimit: int | None = None'
    declared = skill(parameters=cell).parameters
    assert {name: p.default for name, p in declared.items()} == {
        "query": "a = 1 # not a comment",
        "limit": None,
    }


def test_a_misspelt_parameter_names_the_near_match():
    with pytest.raises(InvalidError, match="Did you mean 'threshold'"):
        skill(parameters="threshold = 1").check_parameters({"treshold": 2})
    with pytest.raises(InvalidError, match="parameters"):
        skill().check_parameters({"threshold": 2})


def test_outputs_from_a_preview_are_not_a_new_version(tmp_path):
    original = skill("1 + 1")
    write_skill(tmp_path / "test", original)
    path = tmp_path / "test" / "scout.ipynb"
    notebook = json.loads(path.read_text())
    output = {"output_type": "stream", "name": "stdout", "text": "2"}
    notebook["cells"][-1] |= {"execution_count": 3, "outputs": [output]}
    path.write_text(json.dumps(notebook))
    assert read_skill(tmp_path / "test").digest == original.digest


def test_a_skill_holds_nothing_from_outside_its_folder(tmp_path):
    write_skill(tmp_path / "test", skill())
    (tmp_path / "private.txt").write_text("not the skill's")
    (tmp_path / "test" / "link.txt").symlink_to(tmp_path / "private.txt")
    assert list(read_skill(tmp_path / "test").files) == ["SKILL.md", "scout.ipynb"]
    with pytest.raises(InvalidError, match="not a path inside"):
        skill().with_files({"../escape.md": ""})


def saved_notebook(*cells, **metadata):
    document = {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 2}
    return Skill.of("a", {"SKILL.md": CLEAN, "scout.ipynb": json.dumps(document)})


def code(source, *tags):
    return {"cell_type": "code", "source": source, "metadata": {"tags": tags}}


def test_an_executed_notebook_does_not_keep_the_values_of_its_run():
    defaults = code("size = 1", "parameters")
    executed = saved_notebook(defaults, code("size = 5", "injected-parameters"))
    assert executed == saved_notebook(defaults)


def test_a_pasted_image_is_kept():
    image = {"a.png": {"image/png": "AAAA"}}
    cell = {"cell_type": "markdown", "source": "![](attachment:a.png)", "attachments": image}
    assert saved_notebook(cell).notebook["cells"][0]["attachments"] == image


def test_magics_may_stand_among_the_parameters():
    cell = code("%precision 2\nhome = %env HOME\nlike = '%a'\nodd = 7 % 2", "parameters")
    defaults = {name: p.default for name, p in saved_notebook(cell).parameters.items()}
    assert defaults == {"home": None, "like": "%a", "odd": None}


def test_a_notebook_in_another_language_is_refused():
    with pytest.raises(InvalidError, match="is in R"):
        saved_notebook(code("x <- 1"), kernelspec={"name": "ir", "language": "R"})
