"""A Vega-Lite chart that works offline, and reports clicks and dragged ranges."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import Any

import anywidget
import traitlets
from jupyter_core.paths import jupyter_runtime_dir
from markupsafe import Markup

from scoutbench.domain.records import Json, to_json
from scoutbench.render.charts import chart_html, safe_spec
from scoutbench.render.painter import VEGA_LITE
from scoutbench.store.files import write_atomically
from scoutbench.widgets.kit.layout import show

_BUNDLE = (
    "import sys, vl_convert; "
    f"sys.stdout.buffer.write(vl_convert.javascript_bundle(vl_version='{VEGA_LITE}').encode())"
)


class Chart(anywidget.AnyWidget):
    """`on_click` gets the clicked mark's row, and `on_brush` the two ends of a drag along x.

    On a time axis, positions are `wall_millis`. A spec that differs from the last only in its
    inline data is redrawn without being compiled again.
    """

    _esm = Path(__file__).with_name("chart.js").read_text("utf-8")
    source = traitlets.Unicode().tag(sync=True)
    listens = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        spec: Mapping[str, Any] | None = None,
        *,
        on_click: Callable[[Json], Any] | None = None,
        on_brush: Callable[[float, float], Any] | None = None,
    ) -> None:
        super().__init__(listens={"click": bool(on_click), "brush": bool(on_brush)})
        self._on_click, self._on_brush = on_click, on_brush
        self.on_msg(self._receive)
        self.set(spec)

    def set(self, spec: Mapping[str, Any] | None) -> None:
        """With None, it takes no room."""
        self.spec = spec
        self.source = to_json(safe_spec(spec)) if spec else ""
        show(self, bool(spec))

    def static(self) -> Markup:
        return chart_html(dict(self.spec)) if self.spec else Markup()

    def _receive(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        match message:
            case {"need": "vega"}:
                Thread(target=self._send_vega, daemon=True).start()
            case {"click": dict(datum)} if self._on_click:
                self._on_click(datum)
            case {"brush": [start, end]} if self._on_brush:
                self._on_brush(start, end)

    def _send_vega(self) -> None:
        try:
            self.send({"vega": True}, [vega_bundle()])
        except (OSError, subprocess.SubprocessError) as error:
            self.send({"error": str(error)})


def vega_bundle() -> bytes:
    """Vega as one script. Building it takes seconds and holds the interpreter, so it is kept."""
    name = f"scoutbench-vega-{VEGA_LITE}-{version('vl-convert-python')}.js"
    path = Path(jupyter_runtime_dir()) / name
    if not path.exists():
        built = subprocess.run(
            [sys.executable, "-P", "-c", _BUNDLE], capture_output=True, check=True, timeout=120
        )
        write_atomically(path, built.stdout)
    return path.read_bytes()
