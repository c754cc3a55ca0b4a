"""Capturing what a notebook prints, through Python's streams or straight to a descriptor."""

import codecs
import io
import os
import threading
from collections.abc import Callable

from scoutbench.running.engine.attendance import Line

_DESCRIPTORS = {"stdout": 1, "stderr": 2}
# A cell's first lines go out one by one, so that a crash loses none. Later ones go in batches.
_PROMPT_LINES = 500
_BATCH = 16_384
_LONGEST_PIECE = 2_000_000
_PIPE_SIZE = 2**20


class Capture:
    """Both streams of this process, in the order in which they were written."""

    def __init__(self, line: Line, emit: Callable[[str, str], None]) -> None:
        self.watched = False
        self._line = line
        self._emit = emit
        self._lock = threading.RLock()
        self._name = "stdout"
        self._pieces: list[str] = []
        self._size = self._sent = 0
        self._taps = [_Tap(name, self) for name in _DESCRIPTORS]

    def write(self, name: str, text: str) -> None:
        if not self.watched:
            return
        if self._line.forked:
            os.write(_DESCRIPTORS[name], text.encode(errors="replace"))
            return
        with self._lock:
            if name != self._name:
                self.flush()
                self._name = name
            self._pieces.append(text[:_LONGEST_PIECE])
            self._size += len(text)
            if self._size >= _BATCH or "\n" in text:
                self.offer()

    def offer(self) -> None:
        """Send what is held, unless this cell prints so much that it is sent in batches."""
        if self._size >= _BATCH or self._sent < _PROMPT_LINES:
            self.flush()

    def flush(self) -> None:
        if self._line.forked:
            return
        with self._lock:
            text, self._pieces, self._size = "".join(self._pieces), [], 0
            if text:
                self._sent += 1
                self._emit(self._name, text)

    def settle(self) -> None:
        """Send everything written so far, so that it lands in the cell that wrote it."""
        for tap in self._taps:
            tap.drain()
        self.flush()
        self._sent = 0


class Stream(io.TextIOBase):
    """What a notebook has for `sys.stdout` and `sys.stderr`."""

    encoding = "UTF-8"

    def __init__(self, name: str, capture: Capture) -> None:
        self.name = name
        self._capture = capture

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._capture.write(self.name, text)
        return len(text)

    def flush(self) -> None:
        self._capture.offer()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return _DESCRIPTORS[self.name]


class _Tap:
    """Reads what subprocesses and compiled libraries write to one descriptor."""

    def __init__(self, name: str, capture: Capture) -> None:
        self._name = name
        self._capture = capture
        self._mark = os.urandom(16).hex().encode()
        self._drained = threading.Event()
        self._source, self._sink = os.pipe()
        os.dup2(self._sink, _DESCRIPTORS[name])
        threading.Thread(target=self._pump, daemon=True).start()

    def drain(self) -> None:
        self._drained.clear()
        os.write(self._sink, self._mark)
        self._drained.wait(5)

    def _pump(self) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        # A read takes all that the pipe holds, so the mark is never split between two.
        while data := os.read(self._source, _PIPE_SIZE):
            if text := decode(data.replace(self._mark, b"")):
                self._capture.write(self._name, text)
            if self._mark in data:
                self._drained.set()
