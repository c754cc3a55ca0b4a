"""The notebook as a document: made ready by papermill, marked when it failed, and written."""

import sys
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from papermill import execute as papermill_execute
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook
from papermill.translators import papermill_translators

from scoutbench.domain.records import plain
from scoutbench.errors import InvalidError
from scoutbench.running.engine.parameters import ExactTranslator
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.engine.wire import Cell, describe
from scoutbench.store.files import write_atomically

_TRANSLATOR = "scoutbench"
_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
LANGUAGE_INFO = {
    "name": "python",
    "version": sys.version.split()[0],
    "mimetype": "text/x-python",
    "codemirror_mode": {"name": "ipython", "version": 3},
    "pygments_lexer": "ipython3",
    "nbconvert_exporter": "python",
    "file_extension": ".py",
}

papermill_translators.register(_TRANSLATOR, ExactTranslator)


def prepare(source: dict[str, Any], parameters: dict[str, Any]) -> NotebookNode:
    """The notebook with its parameters injected, and nothing left of an earlier run."""
    try:
        notebook: NotebookNode = load_notebook_node(nbformat.from_dict(source))
    except Exception as error:
        raise InvalidError(
            f"This is not a notebook ({describe(error)}). Open and save it in JupyterLab."
        ) from error
    language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise InvalidError(f"The notebook is in {language}. Only Python notebooks can be run.")
    # The author's kernel may not exist here, and is not the one that runs.
    notebook.metadata.kernelspec = _KERNELSPEC
    notebook.metadata.pop("widgets", None)
    papermill_execute.remove_error_markers(notebook)
    if parameters:
        notebook = parameterize_notebook(
            notebook, parameters, kernel_name=_TRANSLATOR, language="python"
        )
        notebook.metadata.papermill["parameters"] = plain(parameters)
    return notebook


def code_cells(notebook: NotebookNode) -> list[Cell]:
    """The cells to run, under the two tags that nbclient honours."""
    return [
        Cell(position, cell.source, "raises-exception" in cell.metadata.tags)
        for position, cell in enumerate(notebook.cells)
        if cell.cell_type == "code"
        and cell.source.strip()
        and "skip-execution" not in cell.metadata.tags
    ]


def mark_failure(notebook: NotebookNode, position: int) -> None:
    """Add papermill's banner and anchor.

    Its own function would pass over `sys.exit(0)`, and blame a cell that was allowed to raise.
    """
    count = notebook.cells[position].get("execution_count") or " "
    banner = papermill_execute.ERROR_MESSAGE_TEMPLATE % count
    for place, text in ((position, papermill_execute.ERROR_ANCHOR_MSG), (0, banner)):
        metadata = {"tags": [papermill_execute.ERROR_MARKER_TAG]}
        notebook.cells.insert(place, nbformat.v4.new_markdown_cell(text, metadata=metadata))


def write(notebook: NotebookNode, path: Path, secrets: list[str]) -> None:
    notebook.metadata.papermill["output_path"] = str(path)
    if secrets:
        _redact(notebook, Redactor(secrets))
    write_atomically(path, nbformat.v4.writes(notebook) + "\n")


def _redact(notebook: NotebookNode, redactor: Redactor) -> None:
    """Mask content only: a secret such as `code` must not break the notebook's structure."""

    def mask(holder: dict[str, Any], *keys: str) -> None:
        for key in holder.keys() & keys:
            holder[key] = redactor.value(holder[key])

    mask(notebook.metadata, *notebook.metadata.keys() - {"kernelspec", "language_info"})
    for cell in notebook.cells:
        mask(cell, "source")
        mask(cell.metadata, *cell.metadata.keys() - {"tags", "papermill", "execution"})
        for output in cell.get("outputs", ()):
            mask(output, "text", "ename", "evalue", "traceback", "metadata")
            mask(output.get("data", {}), *output.get("data", ()))
