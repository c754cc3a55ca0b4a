"""The base of every panel."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from threading import RLock
from typing import Any

import ipywidgets as w
from IPython import get_ipython
from markupsafe import Markup

from scoutbench.render import html
from scoutbench.widgets.kit.layout import Widget, column, static_html
from scoutbench.widgets.kit.region import Region
from scoutbench.workbench import Workbench, open


class Panel:
    """A page of widgets over one workbench. A subclass lays itself out like this:

        super().__init__(bench)
        self.results = self.region(html.empty("Press Count."))
        self.body.set(self.button("Count", self.count, primary=True), self.results)

        def count(self):
            self.results.start("Counting", lambda job: slow(job.progress), self.draw)

    A callback's error would vanish in the kernel's log, so wire callbacks through `button`, `on`
    or `guarded`. They show the error in a region, and run one at a time.
    """

    def __init__(self, bench: Workbench | None = None) -> None:
        self.bench = bench or open()
        self.zone = self.bench.workspace.zone
        self.live = in_browser()
        self._lock = RLock()
        self.body = self.region()
        style = w.HTML(html.stylesheet() + _stylesheet()).add_class("sb-style")
        self.widget = column(style, self.body).add_class("sb-panel")

    def region(self, *children: Widget | str) -> Region:
        return Region(*children, live=self.live, lock=self._lock)

    def guarded(
        self, action: Callable[..., Any], region: Region | None = None, *, stale: bool = False
    ) -> Callable[..., None]:
        """`action`, with its error shown in `region`; by default, at the top of the panel."""
        return lambda *arguments: (region or self.body).attempt(action, *arguments, stale=stale)

    def button(
        self,
        label: str,
        action: Callable[[], Any],
        region: Region | None = None,
        *,
        primary: bool = False,
        tooltip: str = "",
        stale: bool = False,
    ) -> Widget:
        """Its error shows in `region`. `stale` says that the region holds its earlier results."""
        button = w.Button(
            description=label, tooltip=tooltip, button_style="primary" if primary else ""
        )
        button.on_click(lambda _: self.guarded(action, region, stale=stale)())
        return button

    def on(self, action: Callable[[], Any], *inputs: Widget, region: Region | None = None) -> None:
        """Call `action` when any input changes. A failure marks a given region as stale."""
        guarded = self.guarded(action, region, stale=region is not None)
        for control in inputs:
            control.observe(lambda _: guarded(), "value")

    def static(self) -> Markup:
        """The panel as it stands, as HTML that needs no kernel."""
        return html.fragment(static_html(self.body))

    def __repr__(self) -> str:
        return f"{type(self).__name__} panel. Run this cell in JupyterLab to use it."

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        view = self.widget._repr_mimebundle_() if self.live else {"text/html": str(self.static())}
        return {**view, "text/plain": repr(self)}


def in_browser() -> bool:
    """Whether a person ran this cell. papermill, nbconvert and nbval all refuse input."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None:
        return False
    # A widget's own message has no such field, and comes from a browser.
    return bool(kernel.get_parent().get("content", {}).get("allow_stdin", True))


@cache
def _stylesheet() -> Markup:
    return Markup(f"<style>{files(__package__).joinpath('kit.css').read_text('utf-8')}</style>")
