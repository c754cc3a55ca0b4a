"""docs/settings.md and the manual's TOML are held to the classes that read them."""

import json
import re
from dataclasses import MISSING, fields

import pytest

from scoutbench.agent.settings import ModelSettings
from scoutbench.delivery.destinations import TYPES, Destination, addressed
from scoutbench.doctor.sections import PLAIN_SECTIONS
from scoutbench.domain.config import RULES, Config
from scoutbench.lint.flaw import IGNORE
from scoutbench.outside.servers import ServerSettings
from scoutbench.patrol.retention import Retention
from scoutbench.schedule.workflows.endpoint import EndpointSettings
from scoutbench.settings import SECTIONS, Settings
from scoutbench.skills.frontmatter import STANDARD_KEYS
from scoutbench.sources.base import Source
from scoutbench.sources.syncing import KINDS, read_source
from scoutbench.tables.loading.options import Options
from tests.docs.pages import DOCS, PAGES, ROOT, blocks, code, tables

TABLES = tables(DOCS / "settings.md")
SINGLE = PLAIN_SECTIONS | {
    "endpoint": EndpointSettings,
    "model": ModelSettings,
    "retention": Retention,
}
NAMED = {"destinations": Destination, "mcp_servers": ServerSettings, "sources": Source}
IN_WORDS = {"ignored_hosts", "ignored_environments"}  # long regular expressions


def defaults(model):
    made = {f.name: f.default_factory() for f in fields(model) if f.default_factory is not MISSING}
    return {f.name: f.default for f in fields(model)} | made


def documented(heading):
    return {key: default for keys, default, *_ in TABLES[heading] for key in code(keys)}


def assert_documented(heading, expected):
    """A default of None is worked out later, so the page may say in words how."""
    found = documented(heading)
    assert found.keys() == expected.keys()
    for key, default in expected.items():
        if default is MISSING:
            assert found[key] == "required", key
        elif default in ("", [], {}):
            assert found[key] == "", key
        elif default is not None and key not in IN_WORDS:
            assert json.loads(found[key].strip("`")) == default, key


def test_every_section_is_known_here():
    assert sorted(SINGLE | NAMED) == sorted(SECTIONS)


@pytest.mark.parametrize("name", SECTIONS)
def test_a_section_has_its_keys_and_defaults(name):
    heading = f"`[{name}.NAME]`" if name in NAMED else f"`[{name}]`"
    expected = defaults((SINGLE | NAMED)[name])
    assert_documented(heading, expected)


@pytest.mark.parametrize(("kind", "model"), [*KINDS.items(), *TYPES.items()])
def test_a_kind_of_source_or_destination_has_its_own_keys(kind, model):
    [heading] = [heading for heading in TABLES if kind in code(heading)]
    bases = [base for base in (Source, Options, Destination) if issubclass(model, base)]
    shared = {key for base in bases for key in defaults(base)}
    assert_documented(heading, {k: v for k, v in defaults(model).items() if k not in shared})


def test_the_options_of_a_load_are_named():
    page = (DOCS / "settings.md").read_text(encoding="utf-8")
    named = code(page.partition("options of a load")[2].partition("\n\n")[0])
    assert set(named) == defaults(Options).keys() - {"table", "append"}


def test_a_scouts_config_has_its_keys_and_defaults():
    assert_documented("A scout's config", {key: defaults(Config)[key] for key in RULES})


def test_the_frontmatter_has_its_keys():
    assert documented("Frontmatter").keys() >= {*STANDARD_KEYS, f"metadata.{IGNORE}"}


def test_every_environment_variable_is_listed():
    sources = [*ROOT.glob("scoutbench/**/*.py"), *ROOT.glob("tests/*/test_*.py")]
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    used = set(re.findall(r'"(SCOUTBENCH_[A-Z_]+)"', text))
    assert documented("Environment variables").keys() == used


@pytest.mark.parametrize(
    "block",
    [block for page in PAGES for block in blocks(page) if block.language == "toml"],
    ids=lambda block: block.place,
)
def test_a_toml_example_is_valid(block, tmp_path):
    (tmp_path / "example.toml").write_text(block.source, encoding="utf-8")
    settings = Settings.read(tmp_path / "example.toml")
    for name, model in SINGLE.items():
        settings.section(name, model)
    settings.entries("mcp_servers", ServerSettings)
    for name in settings.sections.get("destinations", {}):
        addressed(settings, name, {})
    for name, entry in settings.sections.get("sources", {}).items():
        read_source(name, entry)
