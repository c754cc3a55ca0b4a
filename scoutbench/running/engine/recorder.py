"""Building the executed notebook.

The warm shell speaks Jupyter's messages, so nbclient assembles its outputs by the same rules as
a real kernel's: display updates, delayed clears and widget state included.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import groupby
from typing import Any

import nbformat
from nbclient.output_widget import OutputWidget
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, NotebookExecutionManager
from papermill.log import logger

from scoutbench.running.engine.notebooks import LANGUAGE_INFO
from scoutbench.running.engine.wire import CellStarted, Ending, Event

CELL_TEXT_LIMIT = 1_000_000
NOTEBOOK_LIMIT = 32_000_000
# What an output costs before its content; it bounds their number as well as their size.
_OVERHEAD = 2_000
_CAPPED = {"stream", "display_data", "execute_result", "error", "comm_open", "comm_msg"}
_ERROR_NAMES = {
    "error": "RunFailed",
    "exited": "RunExited",
    "killed": "RunKilled",
    "deadline": "DeadlinePassed",
    "memory": "MemoryCapPassed",
}


class _OutputWidget(OutputWidget):
    """Keeps what an Output widget captured in the notebook, with no round trip to a kernel."""

    def sync_state(self) -> None:
        self.executor.widget_state[self.comm_id]["outputs"] = self.outputs


class Recorder(PapermillNotebookClient):  # type: ignore[misc]
    def __init__(self, manager: NotebookExecutionManager, **options: Any) -> None:
        super().__init__(manager, log=logger, **options)
        self.reset_execution_trackers()
        self.widget_registry["@jupyter-widgets/output"]["OutputModel"] = _OutputWidget
        self.ending = Ending("finished")
        self.failed_at: int | None = None
        self._position = -1
        self._room = NOTEBOOK_LIMIT
        self._text_room = CELL_TEXT_LIMIT
        self._cut = False

    def play(self, events: Iterable[Event]) -> Ending:
        """Record the warm shell's events, up to their ending."""
        for event in events:
            if isinstance(event, Ending):
                return event
            if isinstance(event, CellStarted):
                self.enter(event.position)
                self.nb.cells[event.position].execution_count = event.execution_count
            elif self._position >= 0:
                message = {
                    "msg_type": event.kind,
                    "header": {"msg_type": event.kind},
                    "parent_header": {"msg_id": "run"},
                    "content": json.loads(event.content.decode(errors="replace")),
                    "buffers": event.buffers,
                }
                self.process_message(message, self.nb.cells[self._position], self._position)
        raise AssertionError("The events stopped without an ending.")

    def enter(self, position: int) -> None:
        """Move on to the cell at `position`, completing those before it."""
        while self._position < position:
            self._complete()
            self._position += 1
            self.nb_man.cell_start(self.nb.cells[self._position], self._position)
        self.clear_before_next_output = False
        self._text_room, self._cut = CELL_TEXT_LIMIT, False

    def conclude(self, ending: Ending) -> None:
        self.ending = ending
        self.nb.metadata["language_info"] = LANGUAGE_INFO
        self.set_widgets_metadata()
        if ending.ended != "finished":
            self._blame(ending)
        self._complete()
        for cell in self.nb.cells:
            if cell.get("outputs"):
                cell.outputs = _joined(cell.outputs)

    def process_message(self, message: dict[str, Any], cell: NotebookNode, position: int) -> Any:
        kind = message["msg_type"]
        if kind == "clear_output":
            # A progress display that redraws itself is no runaway.
            self._room += sum(map(_size, cell.outputs))
            self._text_room = CELL_TEXT_LIMIT
        elif kind in _CAPPED and not self._admit(message, cell):
            return None
        # Outputs that nbformat rejects, and messages of a widget whose opening was dropped.
        with suppress(nbformat.ValidationError, KeyError):
            return super().process_message(message, cell, position)

    def _admit(self, message: dict[str, Any], cell: NotebookNode) -> bool:
        content = message["content"]
        if message["msg_type"] == "stream":
            room = max(min(self._room, self._text_room), 0)
            if fits := len(content["text"]) <= room:
                self._text_room -= len(content["text"])
                self._room -= len(content["text"])
                return True
            # Whole lines only, so that no secret is cut into a part that escapes masking.
            if kept := content["text"][:room].rpartition("\n")[0]:
                cell.outputs.append(_stream(content["name"], kept + "\n"))
                self._room -= len(kept)
            self._text_room = -1
        elif fits := (size := _size(content) + sum(map(len, message["buffers"]))) <= self._room:
            self._room -= size
        if not (fits or self._cut):
            self._cut = True
            cell.outputs.append(_stream("stderr", "\n[Output past the limit was dropped.]\n"))
        return fits

    def _complete(self) -> None:
        if self._position >= 0:
            self.nb_man.cell_complete(self.nb.cells[self._position], self._position)

    def _blame(self, ending: Ending) -> None:
        """Mark the cell that was running, and say there what no traceback has said."""
        if self._position < 0:
            cells = self.nb.cells
            if not any(cell.cell_type == "code" for cell in cells):
                cells.append(nbformat.v4.new_code_cell(metadata={"tags": [], "papermill": {}}))
            self.enter(next(i for i, cell in enumerate(cells) if cell.cell_type == "code"))
        cell = self.nb.cells[self._position]
        if ending.ended != "error" or not any(out.output_type == "error" for out in cell.outputs):
            name, text = _ERROR_NAMES[ending.ended], ending.error or ""
            cell.outputs.append(
                nbformat.v4.new_output("error", ename=name, evalue=text, traceback=[text])
            )
        self.nb_man.cell_exception(cell, self._position)
        self.failed_at = self._position


class _RecordingEngine(Engine):  # type: ignore[misc]
    @classmethod
    def execute_managed_notebook(
        cls, nb_man: NotebookExecutionManager, kernel_name: str, **options: Any
    ) -> None:
        options["drive"](nb_man)


def record(
    notebook: NotebookNode,
    play: Callable[[Recorder], Ending],
    *,
    log_output: bool = False,
    stdout_file: object = None,
    stderr_file: object = None,
    **options: Any,
) -> Recorder:
    """Fill `notebook` with what `play` records. The options are papermill's, for any engine."""
    recorders = []

    def drive(manager: NotebookExecutionManager) -> None:
        recorder = Recorder(
            manager, log_output=log_output, stdout_file=stdout_file, stderr_file=stderr_file
        )
        recorder.conclude(play(recorder))
        recorders.append(recorder)

    options = {"progress_bar": False, **options, "log_output": log_output, "drive": drive}
    _RecordingEngine.execute_notebook(notebook, "python3", **options)
    return recorders[0]


def _size(output: dict[str, Any]) -> int:
    return len(output["text"]) if "text" in output else _OVERHEAD + len(json.dumps(output))


def _stream(name: str, text: str) -> NotebookNode:
    return NotebookNode(output_type="stream", name=name, text=text)


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Neighbouring pieces of one stream as one output, as JupyterLab would save them."""
    joined: list[NotebookNode] = []
    for name, group in groupby(outputs, key=lambda output: output.get("name")):
        pieces = list(group)
        joined += [_stream(name, "".join(piece.text for piece in pieces))] if name else pieces
    return joined
