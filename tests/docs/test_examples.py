"""Each page's examples run in order, in a copy of one small workspace. See `Block` for marks."""

import ast
import shutil
import socket
from itertools import takewhile
from pathlib import Path

import pytest

import scoutbench as sb
from scoutbench.demo.play import furnish
from scoutbench.demo.product import generate
from scoutbench.locating import NOW_VARIABLE
from scoutbench.running.run import Run
from tests.docs.pages import PAGES, ROOT, blocks
from tests.docs.shell import Shell
from tests.helpers import NOW
from tests.models import ModelServer, add_section, call

LANGUAGES = ("sh", "python", "sql")


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    bench = sb.init(tmp_path_factory.mktemp("product"), fleet=False, now=NOW)
    shape = {"zone": "UTC", "audience": "consumer", "incidents": ["error_new"], "decoys": False}
    furnish(bench.workspace, generate(end=NOW, days=21, size=30_000, incident_days=1, **shape))
    return add_section(bench, "network", allow=[]).workspace.root


def look_and_finish(asked):
    if not asked.results:
        return call("profile")
    return call("finish", summary="Nothing to report.") if "finish" in asked.tools else "Nothing."


@pytest.fixture
def here(product, tmp_path, monkeypatch):
    """A workspace as the current folder. Only its scripted model can be reached."""
    root = shutil.copytree(product, tmp_path / "workspace")
    monkeypatch.chdir(root)
    monkeypatch.setenv(NOW_VARIABLE, NOW.isoformat())
    resolve, connect = socket.getaddrinfo, socket.socket.connect
    with ModelServer() as model:
        model.policy = look_and_finish

        def only_the_model(address):
            assert address == ("127.0.0.1", model.port), f"An example tried to reach {address}."

        def checked_resolve(host, port, *rest, **options):
            only_the_model((host.decode() if isinstance(host, bytes) else host, port))
            return resolve(host, port, *rest, **options)

        def checked_connect(self, address):
            if self.family != socket.AF_UNIX:
                only_the_model(address)
            return connect(self, address)

        monkeypatch.setattr(socket, "getaddrinfo", checked_resolve)
        monkeypatch.setattr(socket.socket, "connect", checked_connect)
        yield model


def examples(page):
    found = [b for b in blocks(page) if b.path or (b.runs and b.language in LANGUAGES)]
    # The README ends with the tutorial, which tests/test_tutorial.py runs in real processes.
    return list(takewhile(lambda block: "nycflights13" not in block.source, found))


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, here, product, tmp_path):
    if page.name == "models.md":
        here.connect(sb.open())
    if page.name == "fleet.md":
        Path("shop").mkdir()
        sb.open().sql("from events").write_parquet("shop/events.parquet")
    if page.name == "README.md":
        shutil.copy(ROOT / "data" / "orders.csv", "data")
    shell, names = Shell(tmp_path / "shell", product), {}
    for block in examples(page):
        if block.path:
            Path(block.path).parent.mkdir(parents=True, exist_ok=True)
            Path(block.path).write_text(block.source)
        elif block.language == "sh":
            assert shell.run(block.source) == 0, block.place
        elif block.language == "sql":
            sb.open().sql(block.source)
        else:
            exec(compile(block.source, block.place, "exec"), names)


def test_python_that_is_not_run_calls_what_exists():
    owners = {"sb": sb, "bench": sb.Workbench, "run": Run}
    for block in (b for page in PAGES for b in blocks(page) if b.language == "python"):
        for node in ast.walk(ast.parse(block.source, block.place)):
            match node:
                case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=called)):
                    assert name not in owners or hasattr(owners[name], called), block.place


def test_the_shell_stops_at_a_command_that_fails(here, product, tmp_path):
    shell = Shell(tmp_path / "shell", product)
    assert shell.run('cd skills; n=$(scoutbench sql "select 1 as n" --csv); test -n "$n"') == 0
    assert Path.cwd().name == "skills"
    assert shell.run("scoutbench run nobody; mkdir after") == 1
    assert shell.run("command -v pip") == 1
    assert not Path("after").exists()
