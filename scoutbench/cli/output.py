"""Printing results: JSON for programs, plain tables for people."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, tzinfo
from typing import Any

import click

from scoutbench.domain.records import plain, to_json

# Data must not be able to move the cursor or retitle the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NARROWEST = 12


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(_CONTROL.sub("", text), err=err)


def show(result: Any, as_json: bool, text: str | Callable[[], str]) -> None:
    """Print `result` as JSON, or else `text`."""
    if as_json:
        click.echo(json.dumps(plain(result), indent=2))
    else:
        say(text() if callable(text) else text)


def table(
    rows: Sequence[Any], columns: Sequence[str], *, zone: tzinfo = UTC, empty: str = "No rows."
) -> str:
    """Records or dicts in aligned columns. On a terminal, the widest are cut to fit."""
    if not rows:
        return empty
    values = [[_field(row, name) for name in columns] for row in rows]
    lines = [list(columns), *([cell(value, zone) for value in row] for row in values)]
    widths = [max(len(line[i]) for line in lines) for i in range(len(columns))]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - 2 * len(columns)
        widths = [min(width, room) for width in widths]
        while sum(widths) > room and max(widths) > _NARROWEST:
            widths[widths.index(max(widths))] -= 1
    return "\n".join(
        "  ".join(_fitted(text, width) for text, width in zip(line, widths, strict=True)).rstrip()
        for line in lines
    )


def details(record: Any, *, zone: tzinfo = UTC) -> str:
    """One record or dict, a field to a line."""
    values = record if isinstance(record, Mapping) else vars(record)
    width = max(map(len, values), default=0)
    return "\n".join(
        f"{key:{width}}  {cell(value, zone)}".rstrip() for key, value in values.items()
    )


def cell(value: Any, zone: tzinfo = UTC) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(zone).strftime("%Y-%m-%d %H:%M:%S").removesuffix(":00")
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, bool | list | tuple | dict):
        return to_json(value)
    return " ".join(str(value).split())


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float], None]]:
    """A callback taking (done, total) that draws a bar on a terminal's stderr."""
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _field(row: Any, name: str) -> Any:
    return row.get(name) if isinstance(row, Mapping) else getattr(row, name)


def _fitted(text: str, width: int) -> str:
    return text.ljust(width) if len(text) <= width else text[: width - 1] + "…"
