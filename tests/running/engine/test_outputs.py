"""The executed notebook, held against what stock papermill makes on a real kernel."""

import json
import math
from datetime import UTC, date, datetime, timedelta

import nbformat
import papermill
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.running.engine import execute
from scoutbench.running.engine.parameters import ExactTranslator
from scoutbench.running.engine.recorder import CELL_TEXT_LIMIT
from tests.running.engine.jobs import job, notebook, shown

TOUR = [
    ("size = 1", "parameters"),
    "import sys; print('out', size, flush=True); print('err é', file=sys.stderr)",
    "size + 1",
    "_ * 10, _4, Out[4], In[4], __name__",
    "size;",
    "",
    "from IPython.display import *\ndisplay(Markdown('**a**'), JSON({'a': 1}), HTML('<b>b</b>'))",
    "display({'application/vnd.vegalite.v5+json': {'mark': 'bar'}}, raw=True, metadata={'a': 1})",
    "class Png:\n    _repr_png_ = lambda _: b'\\x89PNG'\n    __repr__ = lambda _: 'p'\nPng()",
    "import polars as pl\npl.DataFrame({'a': [1.5, None]})",
    "handle = display('first', display_id=True)",
    "handle.update('second')",
    "print('gone', flush=True); clear_output(wait=True); print('kept')",
    "%precision 2\n1 / 3",
    "%%capture caught\nprint('caught')",
    "caught.stdout",
    "words = !echo a b\nwords",
    "!echo shell",
    "import asyncio\nawait asyncio.sleep(0, 'awaited')",
    "import logging; logging.warning('logged')",
    "from __future__ import annotations",
    "def typed(a: Undefined): ...\ntyped.__annotations__",
    "import inspect; inspect.getsource(typed)",
    "import pathlib; pathlib.Path.cwd().name",
    ("def f(:", "raises-exception"),
    ("%no_such_magic", "raises-exception"),
    "def divide(a):\n    return a / 0",
    "print('before'); divide(size)",
    "print('never')",
]


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    (folder / "in.ipynb").write_text(json.dumps(notebook(*TOUR)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        return folder, through_papermill(folder, None)


def through_papermill(folder, engine):
    output = folder / f"{engine}.ipynb"
    options = {"engine_name": engine, "cwd": folder, "progress_bar": False}
    with pytest.raises(papermill.PapermillExecutionError, match="ZeroDivisionError"):
        papermill.execute_notebook(folder / "in.ipynb", output, {"size": 2}, **options)
    return shown(output)


@pytest.mark.parametrize("kernel", [False, True])
def test_a_job_shows_what_stock_papermill_shows(tour, kernel):
    folder, stock = tour
    execution = execute(job(folder, *TOUR, parameters={"size": 2}, kernel=kernel))
    assert execution.error.startswith("ZeroDivisionError")
    assert shown(folder / "out.ipynb") == stock
    nbformat.validate(nbformat.read(folder / "out.ipynb", 4))


def test_the_registered_engine_shows_what_stock_papermill_shows(tour):
    folder, stock = tour
    assert through_papermill(folder, "scoutbench") == stock


def test_cells_compute_the_same_when_no_notebook_is_written(tmp_path):
    cells = [*TOUR[:-2], "result = _4, _5, words, caught.stdout, inspect.getsource(divide).strip()"]
    seen, unseen = (
        execute(job(tmp_path, *cells, parameters={"size": 2}, output=output))
        for output in (tmp_path / "out.ipynb", None)
    )
    assert (unseen.ended, unseen.error) == ("finished", None)
    assert unseen.result == seen.result


def test_the_registered_engine_does_not_pass_a_killed_notebook(tmp_path):
    (tmp_path / "in.ipynb").write_text(json.dumps(notebook("import os; os._exit(0)")))
    with pytest.raises(papermill.PapermillExecutionError, match="exited with code 0"):
        papermill.execute_notebook(tmp_path / "in.ipynb", None, engine_name="scoutbench")


def test_what_a_subprocess_prints_lands_in_its_cell(tmp_path):
    execute(job(tmp_path, "import os; os.system('echo one');", "os.write(2, b'two');"))
    texts = [(out["name"], out["text"]) for _, [out] in shown(tmp_path / "out.ipynb")]
    assert texts == [("stdout", "one\n"), ("stderr", "two")]


def test_a_widget_is_saved_and_waits_for_nobody(tmp_path):
    execute(job(tmp_path, "import ipywidgets as w\nbox = w.Output()\nwith box: print('in')\nbox"))
    saved = json.loads((tmp_path / "out.ipynb").read_text())["metadata"]["widgets"]
    models = saved["application/vnd.jupyter.widget-state+json"]["state"].values()
    [box] = [model["state"] for model in models if model["model_name"] == "OutputModel"]
    assert box["outputs"][0]["text"] == "in\n"


def test_runaway_output_is_cut_and_the_run_goes_on(tmp_path):
    execute(job(tmp_path, "for n in range(30_000): print('x' * 99)", "print('next')"))
    (_, [kept, notice]), (_, [following]) = shown(tmp_path / "out.ipynb")
    assert CELL_TEXT_LIMIT * 0.9 < len(kept["text"]) <= CELL_TEXT_LIMIT
    assert "dropped" in notice["text"]
    assert following["text"] == "next\n"


def test_a_secret_reaches_neither_the_notebook_nor_the_error(tmp_path):
    secret = "hush<&>'\"hush"
    cells = [
        ("token = ''", "parameters"),
        "import html, urllib.parse as url",
        "print(token, html.escape(token), url.quote(token))\ntoken",
        "for letter in token: print(letter, end='', flush=True)",
        "raise ValueError(token)",
    ]
    execution = execute(job(tmp_path, *cells, parameters={"token": secret}, secrets=[secret]))
    assert execution.error.startswith("ValueError: [secret]")
    assert "hush" not in (tmp_path / "out.ipynb").read_text()


SCALARS = (
    st.none()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(st.characters())
    | st.dates()
    | st.timedeltas()
    | st.datetimes(timezones=st.sampled_from([None, UTC]))
)


@given(st.recursive(SCALARS, lambda v: st.lists(v) | st.tuples(v) | st.dictionaries(SCALARS, v)))
def test_a_parameter_is_written_as_exactly_its_value(value):
    names = {}
    exec(ExactTranslator.codify({"value": value}), {}, names)
    assert repr(names) == repr({"value": value})


def test_parameters_arrive_as_values_and_never_as_code(tmp_path):
    given = {
        "a": '"; 1/0 #\n',
        "b": [date(2026, 1, 1), datetime(2026, 1, 1), timedelta(1), math.inf],
    }
    cells = ("a = b = None", "parameters"), "result = {'a': a, 'b': b}"
    assert execute(job(tmp_path, *cells, parameters=given)).result == given
    assert "cannot name" in execute(job(tmp_path, *cells, parameters={"a; b": 1})).error
