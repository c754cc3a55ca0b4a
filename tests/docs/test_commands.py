"""The command line explains itself, is consistent, and is what the manual says it is."""

import re
import subprocess
import sys
from collections import defaultdict

import click
from click.testing import CliRunner

from scoutbench.cli import cli
from scoutbench.cli.root import HEADINGS
from tests.docs.pages import PAGES, ROOT, blocks
from tests.docs.reference import PAGE, commands, options, reference

COMMANDS = dict(commands())
GROUPS = [words for words, command in COMMANDS.items() if isinstance(command, click.Group)]


def test_the_reference_is_current():
    advice = "docs/commands.md is stale. Run: python -m tests.docs.reference"
    assert PAGE.read_text(encoding="utf-8") == reference(), advice


def test_each_command_is_under_one_heading():
    assert sorted(" ".join(HEADINGS.values()).split()) == sorted(cli.commands)


def test_every_short_help_fits_its_line():
    for words in ("", *GROUPS):
        printed = CliRunner().invoke(cli, [*words.split(), "--help"], terminal_width=78).output
        assert not re.findall(r"^  [a-z].*\.\.\.$", printed, re.MULTILINE)


def test_every_command_and_option_has_help():
    assert not [words for words, command in COMMANDS.items() if not command.help]
    assert not [(w, o.opts) for w, c in COMMANDS.items() for o in options(c) if not o.help]


def test_every_command_with_a_result_takes_json():
    takers = {w for w, c in COMMANDS.items() if any(o.opts == ["--json"] for o in options(c))}
    assert COMMANDS.keys() - takers == {*GROUPS, "lab", "serve"}


def test_an_option_has_one_shape_wherever_it_is():
    shapes = defaultdict(set)
    for command in COMMANDS.values():
        for option in options(command):
            shapes[option.opts[-1]].add((option.is_flag, isinstance(option.type, click.File)))
    assert not {name for name, found in shapes.items() if len(found) > 1}


def test_one_verb_does_one_thing():
    verbs = {words.split()[-1] for words in COMMANDS}
    assert not verbs & {"delete", "rm", "ls", "get", "create", "update"}


def test_help_loads_no_heavy_library():
    script = "import sys, scoutbench.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"duckdb", "polars", "pydantic", "numpy", "rich", "jsonschema"} & set(loaded)


def mistake(call):
    """The first word after `scoutbench` that is neither a command nor an option of it."""
    command = cli
    words = iter(re.sub(r"""'[^']*'|"[^"]*"|\$\(.*?\)""", "X", call).partition(" #")[0].split())
    for word in words:
        if re.match(r"--?[a-zA-Z]", word):
            name = word.partition("=")[0]
            option = next((o for o in options(command) if name in o.opts + o.secondary_opts), None)
            if not (option or word == "--help" or command.name == "lab"):
                return word
            if option and not option.is_flag and isinstance(command, click.Group):
                next(words, None)
        elif isinstance(command, click.Group) and re.fullmatch(r"[a-z-]+", word):
            command = command.commands.get(word)
            if command is None:
                return word
    return None


def test_a_mistaken_call_is_noticed():
    assert mistake("-C shop task start ID --worker 'claude --fast' --wait  # or --not") is None
    assert mistake("-C shop task begin ID") == "begin"
    assert mistake("health --check") == "--check"


def test_every_call_that_a_page_a_skill_or_a_message_quotes_exists():
    files = [*PAGES, *ROOT.glob("skills/**/*.md"), *ROOT.glob("scoutbench/**/*.py")]
    quoted = re.compile(r"`scoutbench\s([^`]+)`")
    calls = [(f.name, call) for f in files for call in quoted.findall(f.read_text("utf-8"))]
    for block in (b for page in PAGES for b in blocks(page) if b.language != "python"):
        lines = block.source.replace("\\\n", " ")
        calls += [(block.place, c) for c in re.findall(r"(?m)(?:^|bin/)scoutbench (.*)", lines)]
    assert not [(place, call, wrong) for place, call in calls if (wrong := mistake(call))]
