"""Getting rows into tables."""

from typing import Any

import click

from scoutbench.cli.output import progress, show
from scoutbench.cli.root import cli, json_option, open_bench


@cli.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--table", default="events", show_default=True, help="The table to add to.")
@click.option("--time", metavar="COL", help="The column that says when a row happened.")
@click.option("--event", metavar="COL", help="The column that names the event.")
@click.option("--user", metavar="COL", help="The column that identifies the user.")
@click.option("--id", metavar="COL", help="The column that identifies a row.")
@click.option("--arrived", metavar="COL", help="The column that says when a row was received.")
@click.option("--append", is_flag=True, help="Keep every row, even one that is already stored.")
@json_option
def load(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Add files, folders or globs to a table: all or nothing, and nothing twice."""
    with progress("Loading") as advance:
        loaded = open_bench().load(*files, progress=advance, **options)
    show(loaded, as_json, f"Added {loaded.added:,} rows to {loaded.table}.")
