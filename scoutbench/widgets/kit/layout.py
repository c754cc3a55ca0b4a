"""Text, boxes and tabs, and what a tree of widgets looks like with no browser."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import ipywidgets as w
from markupsafe import Markup

from scoutbench.errors import describe_error
from scoutbench.render import html

Widget = Any
"""ipywidgets has no type information."""


class Html(w.HTML):
    """Shows parts from `render.html`. Plain text is escaped."""

    def __init__(self, *parts: str) -> None:
        super().__init__()
        self.set(*parts)

    def set(self, *parts: str) -> None:
        """With no parts, it takes no room."""
        self.parts = [part for part in parts if part]
        self.value = str(html.fragment(*self.parts, styled=False))
        show(self, bool(self.parts))

    def static(self) -> Markup:
        return Markup().join(self.parts)


class FileLink(w.Output):
    """Opens a file in JupyterLab, which resolves relative links only inside an output."""

    def __init__(self, text: str, path: Path) -> None:
        link = html.link(text, quote(Path(os.path.relpath(path)).as_posix()))
        data = {"text/html": str(html.fragment(link, styled=False)), "text/plain": text}
        super().__init__(outputs=[{"output_type": "display_data", "data": data, "metadata": {}}])
        self.add_class("sb-link")


class Tabs(w.Tab):
    """Pages by title. A page given as a function is built when it is first opened."""

    def __init__(self, pages: Mapping[str, Widget | Callable[[], Widget]]) -> None:
        super().__init__(children=[column() for _ in pages], titles=list(pages))
        self._pages = list(pages.values())
        self.observe(lambda _: self._build(self.selected_index), "selected_index")
        self._build(0)

    def turn_to(self, title: str) -> None:
        self.selected_index = self.titles.index(title)

    def static(self) -> Markup:
        pages = zip(self.titles, map(self._build, range(len(self._pages))), strict=True)
        return Markup().join(html.section(title, static_html(page)) for title, page in pages)

    def _build(self, index: int) -> Widget:
        holder, page = self.children[index], self._pages[index]
        if not holder.children:
            try:
                holder.children = _widgets([page() if callable(page) else page])
            except Exception as error:
                holder.children = [Html(html.notice(describe_error(error), "bad"))]
        return holder


def column(*children: Widget | str) -> Widget:
    """Widgets and parts, one above the other. None is skipped."""
    return w.VBox(_widgets(children)).add_class("sb-column")


def row(*children: Widget | str) -> Widget:
    """Side by side, wrapping when there is no room."""
    return w.HBox(_widgets(children)).add_class("sb-row")


def card(*children: Widget | str) -> Widget:
    """A column set off by a border."""
    return column(*children).add_class("sb-card")


def split(side: Widget, main: Widget) -> Widget:
    """A narrow column of controls beside their results, or above them in a narrow window."""
    return w.HBox([side, main]).add_class("sb-split")


def show(widget: Widget, visible: bool = True) -> Widget:
    widget.layout.display = None if visible else "none"
    return widget


def descendants(widget: Widget) -> Iterator[Widget]:
    """It, and every widget that it holds."""
    yield widget
    for name in ("layout", "style"):
        if isinstance(part := getattr(widget, name, None), w.Widget):
            yield part
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def static_html(widget: Widget) -> Markup:
    """What `widget` shows, without its buttons. A widget's own `static` method decides."""
    if widget.layout.display == "none":
        return Markup()
    if hasattr(widget, "static"):
        return Markup(widget.static())
    if isinstance(widget, w.ValueWidget) and widget.description:
        return html.facts({widget.description: getattr(widget, "label", widget.value)})
    if isinstance(widget, w.Box):
        return Markup().join(map(static_html, widget.children))
    return Markup()


def _widgets(children: Any) -> list[Widget]:
    return [Html(one) if isinstance(one, str) else one for one in children if one is not None]
