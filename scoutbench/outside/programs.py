"""Running another program, with bounds on its time and on what it prints."""

import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from scoutbench.domain.records import Record
from scoutbench.errors import RefusedError

MAX_OUTPUT_BYTES = 5_000_000


@dataclass(frozen=True, kw_only=True)
class Finished(Record):
    exit_code: int
    output: str
    errors: str
    stopped: str | None = None
    """Why it was ended early: `time` or `output`."""

    @property
    def complaint(self) -> str:
        """Why it failed, on one line."""
        if self.stopped:
            return "it took too long" if self.stopped == "time" else "it printed too much"
        return " ".join(self.errors.split())[:400].rstrip(".") or f"exit code {self.exit_code}"


def run_program(
    command: Sequence[str],
    *,
    seconds: float,
    environment: Mapping[str, str],
    max_bytes: int = MAX_OUTPUT_BYTES,
    folder: Path | None = None,
) -> Finished:
    try:
        process = psutil.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=folder,
        )
    except FileNotFoundError:
        raise RefusedError(f"This needs {command[0]}, which is not on the PATH.") from None
    stopped: list[str] = []
    printed = {"output": b"", "errors": b""}

    def stop(why: str) -> None:
        stopped.append(why)
        with suppress(psutil.Error):
            for member in (*process.children(recursive=True), process):
                with suppress(psutil.Error):
                    member.kill()

    def collect(name: str, stream: IO[bytes]) -> None:
        with stream:
            printed[name] = stream.read(max_bytes)
            if stream.read(1):
                stop("output")

    streams = zip(printed, (process.stdout, process.stderr), strict=True)
    readers = [threading.Thread(target=collect, args=pair, daemon=True) for pair in streams]
    for reader in readers:
        reader.start()
    try:
        process.wait(seconds)
    except BaseException as error:
        stop("time")
        if not isinstance(error, psutil.TimeoutExpired):
            raise
    for reader in readers:
        reader.join(5)  # a daemon that the program left behind may hold the pipe open
    return Finished(
        exit_code=int(process.wait()),
        output=printed["output"].decode(errors="replace"),
        errors=printed["errors"].decode(errors="replace"),
        stopped=stopped[0] if stopped else None,
    )
