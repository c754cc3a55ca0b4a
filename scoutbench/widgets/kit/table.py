"""A table that pages, sorts and lets one row be chosen, by mouse or keyboard."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import anywidget
import traitlets
from markupsafe import Markup

from scoutbench.errors import InvalidError
from scoutbench.render import html
from scoutbench.render.tables import records_html, table_html
from scoutbench.render.values import UTC_ZONE


class Table(anywidget.AnyWidget):
    """Rows are dicts or records, and only the page in sight is sent to the browser.

    With `raw`, they are a user's data: headings stay as they are and nothing becomes a badge.
    Otherwise a key that starts with `_` is not shown. Rows that pass `emphasis` are bold.
    """

    _esm = Path(__file__).with_name("table.js").read_text("utf-8")
    page = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        rows: Sequence[Any] = (),
        columns: Sequence[str] | None = None,
        *,
        zone: ZoneInfo = UTC_ZONE,
        empty: str = "Nothing here.",
        size: int = 10,
        raw: bool = False,
        emphasis: Callable[[Any], bool] = lambda _row: False,
        on_select: Callable[[Any], Any] | None = None,
    ) -> None:
        super().__init__()
        self._columns, self._zone, self._empty, self._size = columns, zone, empty, size
        self._render = table_html if raw else records_html
        self._raw, self._emphasis, self._on_select = raw, emphasis, on_select
        self._sorted: tuple[int, bool] | None = None
        self._first = 0
        if raw:
            self.add_class("sb-raw")
        self.on_msg(self._receive)
        self.set(rows)

    def set(
        self,
        rows: Sequence[Any],
        *,
        empty: str | None = None,
        keep: Callable[[Any], bool] | None = None,
    ) -> None:
        """Show other rows. `keep` holds the page, and says which row is still the chosen one."""
        self.rows, self._empty = list(rows), empty or self._empty
        self.selected = next(filter(keep, self.rows), None) if keep else None
        if not keep or self._first >= len(self.rows):
            self._first = 0
        self._sort()
        self._draw()

    def select(self, index: int) -> None:
        """Choose a row, as a click does."""
        self.selected, self._first = self.rows[index], index - index % self._size
        self._draw()
        if self._on_select:
            self._on_select(self.selected)

    def chosen(self, what: str) -> Any:
        if self.selected is None:
            raise InvalidError(f"Click {what} in the table first.")
        return self.selected

    def static(self) -> Markup:
        return self._render(self.rows, self._names(), zone=self._zone, empty=self._empty)

    def _receive(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        match message:
            case {"select": int(index)} if 0 <= index < len(self.rows):
                self.select(index)
            case {"first": int(first)} if 0 <= first < len(self.rows):
                self._first = first
                self._draw()
            case {"sort": int(position)}:
                self._sorted, self._first = (position, self._sorted == (position, False)), 0
                self._sort()
                self._draw()

    def _names(self) -> Sequence[str]:
        if given := self._columns or getattr(next(iter(self.rows), None), "HEADLINE", ()):
            return given
        names = dict.fromkeys(name for row in self.rows for name in _fields(row))
        return [name for name in names if self._raw or not name.startswith("_")]

    def _sort(self) -> None:
        if not (self._sorted and self.rows and self._sorted[0] < len(self._names())):
            return
        name, descending = self._names()[self._sorted[0]], self._sorted[1]

        def key(row: Any) -> tuple[bool, Any]:
            value = row.get(name) if isinstance(row, Mapping) else getattr(row, name)
            return (value is None) != descending, value  # empty cells go last both ways

        try:
            self.rows = sorted(self.rows, key=key, reverse=descending)
        except TypeError:  # mixed or nested values
            self.rows.sort(key=lambda row: str(key(row)), reverse=descending)

    def _draw(self) -> None:
        shown = self.rows[self._first : self._first + self._size]
        table = self._render(shown, self._names(), zone=self._zone, limit=None, empty=self._empty)
        self.page = {
            "html": str(html.fragment(table, styled=False)),
            "first": self._first,
            "size": self._size,
            "total": len(self.rows),
            "selected": next((i for i, row in enumerate(shown) if row is self.selected), None),
            "bold": [self._emphasis(row) for row in shown],
            "selectable": self._on_select is not None,
            "sorted": self._sorted,
        }


def _fields(row: Any) -> Mapping[str, Any]:
    return row if isinstance(row, Mapping) else vars(row)
