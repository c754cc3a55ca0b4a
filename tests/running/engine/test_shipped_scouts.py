"""Every shipped notebook gives the same on a fork, on a reused worker and on a real kernel."""

import json
import re
from dataclasses import replace

import pytest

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


@pytest.fixture(scope="module")
def product_bench(tmp_path_factory):
    product = generate(end=NOW, days=28, size=40_000, zone="UTC", incident_days=2)
    bench = sb.init(tmp_path_factory.mktemp("product"), fleet=False, now=NOW)
    bench.load(product.events)
    bench.load(product.logs, table="logs", time="timestamp")
    return bench


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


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
def test_a_shipped_scout_runs_alike_everywhere(product_bench, worker, folder):
    workspace = product_bench.workspace
    config = product_bench.scouts.create(folder.name, source=folder.name)
    request = current_request(workspace, config, product_bench.scouts.skill(config.name), "manual")
    on_kernel = replace(request, config=replace(config, kernel=True))

    warm = supervise(request, workspace.store, notebook="warm.ipynb")
    real = supervise(on_kernel, workspace.store, notebook="real.ipynb")
    reused = supervise(request, workspace.store, worker=worker)

    assert warm.status != "failed", warm.error
    assert effects(warm) == effects(real) == effects(reused)
    warm_cells, real_cells = (shown(workspace.root / one.notebook) for one in (warm, real))
    assert rounded(warm_cells) == rounded(real_cells)
