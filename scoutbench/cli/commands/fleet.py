"""The canonical scouts: their state, updates and coverage."""

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, json_option, open_bench
from scoutbench.domain.config import short_name

_COLUMNS = ("name", "state", "note")


@cli.group()
def fleet() -> None:
    """Update the canonical scouts, and see what is covered."""


@fleet.command()
@json_option
def status(as_json: bool) -> None:
    """Say which canonical scouts are outdated, edited or absent."""
    copies = open_bench().fleet.status()
    show(copies, as_json, table(copies, _COLUMNS))


@fleet.command()
@json_option
def sync(as_json: bool) -> None:
    """Add missing canonical scouts and update untouched ones. Edited ones are kept."""
    copies = open_bench().fleet.sync()
    show(copies, as_json, table(copies, _COLUMNS))


@fleet.command()
@click.argument("name")
@json_option
def diff(name: str, as_json: bool) -> None:
    """Compare your copy of a canonical scout with the shipped one."""
    changes = open_bench().fleet.diff(name)
    show({"diff": changes}, as_json, changes or "It is the same as the shipped scout.")


@fleet.command()
@click.argument("name")
@json_option
def reset(name: str, as_json: bool) -> None:
    """Return a canonical scout to the shipped files. Your edits stay in its versions."""
    copy = open_bench().fleet.reset(name)
    show(copy, as_json, f"{copy.name} is as shipped. `scoutbench versions` has what it was before.")


@fleet.command()
@click.option("--gaps", is_flag=True, help="Only what no scout reads.")
@json_option
def coverage(gaps: bool, as_json: bool) -> None:
    """List the events and tables, each with the scouts that read it."""
    found = open_bench().fleet.coverage()
    items = found.gaps if gaps else found
    rows = [
        vars(item) | {"scouts": ", ".join(short_name(name) for name in item.scouts)}
        for item in items
    ]
    empty = "Every event and table has a scout." if found else "No data is loaded yet."
    show(items, as_json, table(rows, ("kind", "name", "rows", "scouts"), empty=empty))
