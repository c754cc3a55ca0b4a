"""Every shipped notebook gives the same on a fork, on a reused worker and on a real kernel."""

import json
import pickle
import re
from dataclasses import replace

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbformat.v4 import output_from_msg

import scoutbench as sb
from scoutbench import shipped
from scoutbench.demo.product import generate
from scoutbench.domain.records import plain
from scoutbench.ledger.request import current_request
from scoutbench.running.engine import Worker
from scoutbench.running.supervisor import supervise
from tests.helpers import NOW
from tests.running.engine.jobs import shown

# Most other patterns find nothing to read in a generated product. Their cases run them.
FOLDERS = [
    *(notebook.parent for notebook in sorted(shipped.SKILLS.glob("*/scout.ipynb"))),
    *(shipped.PATTERNS / name for name in ("anomaly", "sql-series", "daily-digest")),
]
OUTPUTS = ("stream", "display_data", "execute_result", "error")
START = """
def start(shell):
    import os, pickle
    from scoutbench.ledger.view import LedgerView
    from scoutbench.running.engine.attendance import accept_stop
    from scoutbench.running.session import RunSession
    request, store = pickle.loads({given!r})
    os.chdir(request.world.root / "skills" / request.config.name)
    shell.reset()
    accept_stop(shell)
    shell.session = RunSession(request)
    shell.session.start(LedgerView(store, request.ticket.now).answer)
start(get_ipython())
"""
FINISH = """
import pathlib, pickle
pathlib.Path({path!r}).write_bytes(pickle.dumps(get_ipython().session.finish()))
"""


@pytest.fixture(scope="module")
def product_bench(tmp_path_factory):
    product = generate(end=NOW, days=15, size=20_000, zone="UTC", incident_days=2)
    bench = sb.init(tmp_path_factory.mktemp("product"), fleet=False, now=NOW)
    bench.load(product.events)
    bench.load(product.logs, table="logs", time="timestamp")
    return bench


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One stock kernel for them all, as starting it costs several times what a scout does."""
    folder = tmp_path_factory.mktemp("kernel")
    arguments = [f"--ipython-dir={folder}", "--HistoryManager.enabled=False"]
    manager, client = start_new_kernel(extra_arguments=arguments)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def on_kernel(kernel, request, store, source, target):
    """Execute the notebook at `source` again, write it to `target`, and give its outcome."""

    def quietly(code):
        reply = kernel.execute_interactive(code, silent=True)["content"]
        assert reply["status"] == "ok", reply

    quietly(START.format(given=pickle.dumps((request, store))))
    notebook = nbformat.read(source, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        cell.update(execution_count=None, outputs=[])
    for cell in cells:
        messages = []
        reply = kernel.execute_interactive(
            cell.source, output_hook=messages.append, stop_on_error=False
        )["content"]
        outputs = [output_from_msg(m) for m in messages if m["msg_type"] in OUTPUTS]
        cell.update(execution_count=reply["execution_count"], outputs=outputs)
        if reply["status"] != "ok":
            break
    nbformat.write(notebook, target)
    quietly(FINISH.format(path=str(target.with_suffix(".outcome"))))
    return pickle.loads(target.with_suffix(".outcome").read_bytes())


def effects(outcome):
    """The outcome, without its timings, and without the ids that records are given at random."""
    document = plain(replace(outcome, seconds=0, notebook=None))
    for query in document["queries"]:
        del query["seconds"], query["head"]  # a query with no order has no first rows
    for record in document["effects"]["records"]:
        record.pop("id", None)
    return rounded(document)


def rounded(document):
    """Threads add floats up in any order, which moves the last digits."""
    return re.sub(r"\d+\.\d{7,}", lambda n: f"{float(n[0]):.7g}", json.dumps(document, indent=1))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_shipped_scout_runs_alike_everywhere(product_bench, worker, kernel, folder):
    workspace = product_bench.workspace
    config = product_bench.scouts.create(folder.name, source=folder.name)
    request = current_request(workspace, config, product_bench.scouts.skill(config.name), "manual")

    warm = supervise(request, workspace.store, notebook="warm.ipynb")
    paths = workspace.root / "warm.ipynb", workspace.root / "real.ipynb"
    if folder.name == "anomaly":  # this one by the whole way that `kernel=true` takes
        asking = replace(request, config=replace(config, kernel=True))
        real = supervise(asking, workspace.store, notebook="real.ipynb")
    else:
        real = on_kernel(kernel, request, workspace.store, *paths)
    reused = supervise(request, workspace.store, worker=worker)

    assert warm.status != "failed", warm.error
    assert effects(warm) == effects(real) == effects(reused)
    warm_cells, real_cells = map(shown, paths)
    assert rounded(warm_cells) == rounded(real_cells)
