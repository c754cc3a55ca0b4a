import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench import shipped
from scoutbench.lint import lint_folder, lint_skill
from scoutbench.skills import read_skill, write_skill
from scoutbench.skills.notebook import dump_notebook, new_notebook

GOOD = read_skill(shipped.STARTER)
TOKEN = "ghp_" + "A1b2" * 9
SHIPPED = [*shipped.SKILLS.glob("signals-scout-*"), *shipped.PATTERNS.iterdir(), shipped.STARTER]


def rules(skill, secrets=()):
    return [flaw.rule for flaw in lint_skill(skill, secrets)]


def with_code(code, tags=("parameters",)):
    notebook = new_notebook([("code", "n = 1", list(tags)), ("code", code, [])])
    return GOOD.with_files({"scout.ipynb": dump_notebook(notebook)})


def test_all_that_is_shipped_meets_the_bar():
    assert len(SHIPPED) > 35
    assert [flaw for folder in SHIPPED for flaw in lint_folder(folder)] == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("## Discriminator", "## Idea", ["discriminator"]),
        ("## Discriminator", "## Rubric", []),
        ("## Discriminator", "**Discriminator:**", []),
        ("## Discriminator", "word " * 300 + "\n## Discriminator", ["discriminator"]),
        ("## Memory", "## Save memory as you go", []),
        ("## Memory", "## Notes", ["sections"]),
        ("## Memory", "```sh\n## Memory\n```", ["sections"]),
        ("Finding nothing is a good result.", "", ["sections"]),
        ("## Quick close-out", "## Decide\nNow.\n## Quick close-out", ["sections"]),
        ("```sql", "```text", ["explore"]),
        ("\n", "  \r\n", []),
        ("One person", "word " * 1200, ["lean"]),
        ("One person", "TODO: bots.", ["todo"]),
        ("One person", "- [ ] bots", ["todo"]),
        ("One person", "We plan to add bots.", ["todo"]),
        ("One person", "A `TODO`, TODO comments, a to-do app, and nothing to do:", []),
        ("One person", "The tool was recently\nrenamed.", ["rollout"]),
        ("One person", "Replays are currently in beta.", ["rollout"]),
        ("One person", 'A flag at 100% rollout, beta users, a "coming soon" page.', []),
        ("One person", f"Use {TOKEN}.", ["secret"]),
    ],
)
def test_the_body_is_held_to_the_bar(old, new, expected):
    assert old in GOOD.body
    assert rules(GOOD.with_body(GOOD.body.replace(old, new))) == expected


def test_the_frontmatter_and_references_are_checked():
    assert rules(GOOD.with_frontmatter({"description": "long " * 70})) == ["description"]
    misnamed = GOOD.text("SKILL.md").replace("name: starter", "name: other")
    assert rules(GOOD.with_files({"SKILL.md": misnamed})) == ["frontmatter"]
    assert rules(GOOD.with_frontmatter({"allowed-tools": "emit_report"})) == ["frontmatter"]
    [flaw] = lint_skill(GOOD.with_files({"references/a.md": "Fine.\n```\nTODO\n```\nFIXME\n"}))
    assert flaw.where == "references/a.md:5"


def test_a_skill_can_be_excused_from_a_rule():
    unfinished = GOOD.with_body(f"{GOOD.body}\nTODO")
    assert rules(unfinished.with_frontmatter({"metadata": {"lint-ignore": "todo, lean"}})) == []
    [flaw] = lint_skill(GOOD.with_frontmatter({"metadata": {"lint-ignore": "todos"}}))
    assert "Did you mean 'todo'?" in flaw.message


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from datetime import datetime as dt\ndt.now()", ["clock"]),
        ("import datetime\nx = f'{datetime.date.today()}'", ["clock"]),
        ("from time import time\ntime()", ["clock"]),
        ("import time\ntime.strftime('%F')", ["clock"]),
        ("pd.Timestamp('now')", ["clock"]),
        ("%matplotlib inline\npd.Timestamp.now()", ["clock"]),
        ("run.sql('select now()')  # not datetime.now()\nrun.now.time()", []),
        ("import time\ntime.monotonic(), time.gmtime(0)", []),
        ("%%sql\nselect 1", []),
        ("if x", ["notebook"]),
        (f"key = '{TOKEN}'", ["secret"]),
        (f"api_key = '{TOKEN}'", ["secret"]),
        ("connect(password='hunter2x')", ["secret"]),
        ("os.environ['DB_PASSWORD'] = 'hunter2x'", ["secret"]),
        ("h = {'Authorization': 'Bearer abc123def'}", ["secret"]),
        ("url = 'postgres://me:hunter2x@db/app'", ["secret"]),
        ("token = os.environ['API_TOKEN']; secret = 'MY_SECRET_2'; url = f'a://me:{p}@db'", []),
        ("token = '$ai_input_tokens'; max_tokens = '100000'; key = 'checkout-500'", []),
    ],
)
def test_the_notebook_is_held_to_the_bar(code, expected):
    flaws = lint_skill(with_code(code))
    assert [flaw.rule for flaw in flaws] == expected
    assert not any(secret in repr(flaws) for secret in (TOKEN, "hunter2x"))


def test_a_notebook_needs_a_parameters_cell_and_a_model_driven_scout_does_not():
    assert rules(with_code("x = 1", tags=())) == ["parameters"]
    assert rules(GOOD.with_files({"scout.ipynb": None})) == []


def test_a_secret_is_found_in_saved_output_and_by_its_value(tmp_path):
    write_skill(folder := tmp_path / "starter", GOOD)
    notebook = json.loads((folder / "scout.ipynb").read_text())
    notebook["cells"][2]["outputs"] = [{"output_type": "stream", "text": ["open sesame\n"]}]
    (folder / "scout.ipynb").write_text(json.dumps(notebook))
    assert lint_folder(folder) == []
    assert [f.where for f in lint_folder(folder, ["open sesame"])] == [
        "scout.ipynb, output of cell 3"
    ]


@pytest.mark.parametrize(
    ("name", "content", "rule"),
    [
        ("SKILL.md", b"No frontmatter.", "frontmatter"),
        ("SKILL.md", b"---\nname: a: b\n---\n", "frontmatter"),
        ("SKILL.md", b"\xff\xfe", "frontmatter"),
        ("scout.ipynb", b"{", "notebook"),
    ],
)
def test_a_file_that_cannot_be_read_is_a_flaw(tmp_path, name, content, rule):
    write_skill(folder := tmp_path / "starter", GOOD)
    (folder / name).write_bytes(content)
    assert [flaw.rule for flaw in lint_folder(folder)] == [rule]


PIECES = st.sampled_from(
    ["## ", "Explore", "Memory", "```", "\n", "TODO", "'", "(", "%", "\0", "x="]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_gives_flaws_and_never_an_error(text):
    assert "sections" in rules(with_code(text).with_body(text))
