"""Vega runs in a process of its own, so a spec that loops or exhausts memory costs one chart.

The process starts at the first chart, reads one spec a line, and ends with its parent.
"""

import atexit
import faulthandler
import json
import subprocess
import sys
import threading
from contextlib import suppress

from scoutbench.errors import InvalidError

TIMEOUT_SECONDS = 30.0
VEGA_LITE = "5.21"


class Painter:
    def __init__(self, timeout: float = TIMEOUT_SECONDS) -> None:
        self.timeout = timeout
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def paint(self, spec: str) -> str:
        """The SVG for one line of JSON."""
        with self._lock:
            try:
                answer = json.loads(self._ask(f"[{self.timeout}, {spec}]\n"))
            except (OSError, ValueError):
                self.close()
                raise InvalidError(
                    f"Drawing it crashed or took over {self.timeout:g} seconds."
                ) from None
            except BaseException:  # interrupted: the late answer must not pass for the next one
                self.close()
                raise
        if "error" in answer:
            raise InvalidError(answer["error"])
        return str(answer["svg"])

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _ask(self, line: str) -> bytes:
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(line.encode())
        self._process.stdin.flush()
        return self._process.stdout.readline()


def _serve() -> None:
    import vl_convert

    for line in sys.stdin.buffer:
        timeout, spec = json.loads(line)
        # Unlike a timer thread, this fires while native code holds the interpreter.
        faulthandler.dump_traceback_later(timeout, exit=True)
        try:
            answer = {"svg": vl_convert.vegalite_to_svg(spec, VEGA_LITE, allowed_base_urls=[])}
        except ValueError as error:
            reason = str(error).split("\n    at ")[0].removeprefix("Vega-Lite to SVG conversion ")
            answer = {"error": f"Vega-Lite {' '.join(reason.split())[:300]}"}
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
