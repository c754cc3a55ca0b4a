import json
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

import scoutbench as sb
from scoutbench import shipped
from scoutbench.cli import cli as root
from scoutbench.errors import NotFoundError, RefusedError
from scoutbench.mcp.desk import Desk
from scoutbench.mcp.guides import guides
from scoutbench.mcp.scopes import SCOPES
from scoutbench.mcp.tools import Tools
from scoutbench.running.run import Run
from scoutbench.skills.frontmatter import STANDARD_KEYS

PAGES = {f"{name}/{path}": g.text(path) for name, g in guides().items() for path in g.files}
MANUAL = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text(encoding="utf-8")
EVERYTHING = "\n".join([*PAGES.values(), MANUAL])


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_each_guide_is_a_valid_agent_skill_whose_links_work():
    for name, guide in guides().items():
        assert guide.frontmatter["name"] == name
        assert guide.frontmatter.keys() <= set(STANDARD_KEYS) - {"metadata"}
    for path, text in PAGES.items():
        for link in re.findall(r"\]\((.+?)\)", text):
            assert (Path(path).parent / link).as_posix() in PAGES


def test_the_tools_named_are_real_and_the_manual_lists_each_under_its_scope(workspace):
    offers = Tools(Desk(workspace, ())).offers
    named = set(re.findall(r"`((?:scout|data|inbox|incident|job|guide)(?:-[a-z]+)+)`", EVERYTHING))
    assert named <= offers.keys()
    for offer in offers.values():
        row = rf"(?m)^\| {f'`{offer.scope}`' if offer.scope else 'none'} \|.*`{offer.name}`"
        assert re.search(row, MANUAL), offer.name
    assert all(hasattr(Run, name) for name in re.findall(r"\brun\.(\w+)", "".join(PAGES.values())))


def test_the_commands_and_options_named_are_real():
    lines = re.findall(r"`scoutbench ([^`]+)`", EVERYTHING)
    assert len(lines) > 30
    for line in lines:
        command, words = root, shlex.split(line)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= options, line


def test_the_example_calls_work_in_order(shop, connect):
    call = connect(shop, *SCOPES)
    for block in (block for text in PAGES.values() for block in blocks(text, "tool")):
        for tool, _, arguments in (line.partition(" ") for line in block.splitlines()):
            result = call(tool, **json.loads(arguments))
            assert not any(map(result.get, ("error", "errors", "flaws"))), tool
    assert shop.scouts.get("views").enabled


def test_the_example_notebook_passes_the_example_cases(bench, connect):
    call = connect(bench, *SCOPES)
    notebooks, cases = (
        call("guide-get", name="authoring-scouts", file=f"references/{page}.md")["text"]
        for page in ("notebooks", "cases")
    )
    first, second = blocks(notebooks, "python")
    cells = [{"source": first, "tags": ["parameters"]}, {"source": second}]
    files = {"cases.yaml": blocks(cases, "yaml")[0]}
    call("scout-create", name="errors", description="d", body="b", cells=cells, files=files)
    assert [case["status"] for case in call("scout-test", name="errors")["items"]] == ["passed"] * 2


def test_a_guide_never_becomes_a_scout(tmp_path):
    bench = sb.init(tmp_path, fleet=False)
    for name in shipped.GUIDES:
        shutil.copytree(shipped.SKILLS / name, bench.workspace.skills / name)
        with pytest.raises(RefusedError, match="for assistants"):
            bench.scouts.create(name)
        with pytest.raises(NotFoundError):
            bench.scouts.create("copy", source=name)
    bench.tick()
    assert bench.scouts.list() == []
    assert {copy.name for copy in bench.fleet.status()}.isdisjoint(shipped.GUIDES)


def test_installing_keeps_an_edited_copy_unless_told(cli, tmp_path):
    def install(*options):
        return [c["state"] for c in cli("mcp", "install-skills", tmp_path, *options, "--json").json]

    assert install() == ["added"] * 3
    (edited := tmp_path / "authoring-scouts" / "references" / "cases.md").write_text("Mine.")
    assert install() == ["kept", "current", "current"]
    assert edited.read_text() == "Mine."
    assert install("--replace") == ["replaced", "current", "current"]
    assert install() == ["current"] * 3
