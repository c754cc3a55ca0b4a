import subprocess
import sys

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from scoutbench import shipped
from scoutbench.services.setup import copy_notebooks
from scoutbench.skills.notebook import dump_notebook, new_notebook, parse_notebook
from tests.helpers import NOW, commit_run, finding
from tests.widgets.support import HOSTILE, SPIKE

# A panel catches its errors, so that a notebook which shows one would still pass.
NO_ERROR_SHOWN = """
from scoutbench.widgets.kit import Panel, Region
from scoutbench.widgets.kit.layout import descendants
panels = [value for value in Out.values() if isinstance(value, Panel)]
assert panels and not any(panel.live for panel in panels)
errors = [w.error for p in panels for w in descendants(p.widget) if isinstance(w, Region)]
assert not any(errors), errors
"""


def test_the_shipped_notebooks_pass_nbval(watched, monkeypatch):
    """In one kernel, since starting one costs more than all of a notebook's cells."""
    commit_run(watched, finding(), scout="orders")
    copy_notebooks(watched.workspace)
    folder, cells = watched.workspace.root / "notebooks", []
    for path in sorted(shipped.NOTEBOOKS.glob("*.ipynb")):
        own = parse_notebook((folder / path.name).read_bytes(), path.name)["cells"]
        assert any(cell["metadata"].get("tags") == ["parameters"] for cell in own)
        cells += [(cell["cell_type"], cell["source"], []) for cell in own]
        cells += [("code", NO_ERROR_SHOWN, []), ("code", "%reset -f", [])]
    (folder / "all.ipynb").write_text(dump_notebook(new_notebook(cells)))
    monkeypatch.setenv("SCOUTBENCH_NOW", NOW.isoformat())
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    nbval = ["-p", "nbval.plugin", "--nbval-lax", "--nbval-current-env", "all.ipynb"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *nbval], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@pytest.fixture
def shell(watched, monkeypatch, tmp_path):
    monkeypatch.chdir(watched.workspace.skills / "orders")
    monkeypatch.setenv("SCOUTBENCH_NOW", NOW.isoformat())
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "scoutbench")
    yield shell
    InteractiveShell.clear_instance()


def test_the_sql_magic_binds_variables_as_values_and_takes_a_time(shell):
    shell.user_ns["place"] = HOSTILE
    query = "select region, max(placed) as newest from orders where region = $place group by 1"
    with capture_output() as shown:
        shell.run_cell_magic("sql", f"found --now {SPIKE.isoformat()}", query)
    [(region, newest)] = shell.user_ns["found"].rows()
    assert region == HOSTILE
    assert newest < SPIKE
    assert "&lt;img" in shown.outputs[0].data["text/html"]
    with pytest.raises(UsageError, match="nowhere"):
        shell.run_cell_magic("sql", "", "from nowhere")


def test_a_previews_cell_that_runs_again_reports_once_and_saves_nothing(shell, watched):
    report = "run.report(key={!r}, title='Seen', summary='s', evidence=[_sql])"
    cells = [
        ("setup", "import scoutbench as sb; run = sb.current_run()"),
        ("query", "%%sql\nselect count(*) from orders where placed >= $since"),
        ("first", report.format("a")),
        ("second", report.format("b")),
        ("first", report.format("edited")),
    ]
    with capture_output() as shown:
        for cell_id, source in cells:
            shell.run_cell(source, cell_id=cell_id).raise_error()
    findings = shell.user_ns["run"].findings
    assert [found.key for found in findings] == ["b", "edited"]
    assert "$since" in findings[0].evidence[0]["query"]
    assert "sb-report" in shown.outputs[-1].data["text/html"]
    assert not watched.inbox.list(status="all")
