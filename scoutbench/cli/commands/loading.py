"""Getting rows into tables."""

from typing import Any

import click

from scoutbench.cli.output import progress, say, show, table
from scoutbench.cli.root import cli, json_option, open_bench


@cli.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--table", metavar="NAME", help="The table to add to. [events]")
@click.option("--time", metavar="COL", help="The column that says when a row happened.")
@click.option("--event", metavar="COL", help="The column that names the event.")
@click.option("--user", metavar="COL", help="The column that identifies the user.")
@click.option("--id", metavar="COL", help="The column that identifies a row. [uuid]")
@click.option("--arrived", metavar="COL", help="The column that says when a row was received.")
@click.option("--append", is_flag=True, help="Keep every row, even one that is already stored.")
@click.option("--update", is_flag=True, help="Replace the stored row that has the same id.")
@click.option("--set-aside", is_flag=True, help="Write bad rows to a file and load the rest.")
@click.option("--timezone", metavar="ZONE", help="The zone of times that carry none.")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="Day first or month first.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
@click.option("--text", metavar="COL", multiple=True, help="Keep this column as text.")
@click.option("--promote", metavar="KEY", multiple=True, help="Give a property a typed column.")
@click.option("--encoding", metavar="NAME", help="The encoding of text files. [utf-8]")
@click.option("--delimiter", metavar="CHAR", help="What divides cells, if it is misjudged.")
@click.option("--skip", metavar="N", type=int, help="The number of lines above the header.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several.")
@json_option
def load(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Add files, folders or globs to a table.

    All or nothing, and nothing twice. Reads Parquet, CSV, TSV, JSON, JSON Lines, web logs and xlsx,
    compressed or not. Exports of PostHog, Segment, Amplitude, Mixpanel, GA4 and Snowplow need no
    options.
    """
    with progress("Loading") as advance:
        loaded = open_bench().load(*files, progress=advance, **options)
    show(loaded, as_json, str(loaded))
    for note in loaded.notes:
        say(note, err=True)


@cli.command()
@json_option
def compact(as_json: bool) -> None:
    """Merge small data files and apply retention now. Running queries are not disturbed."""
    results = open_bench().tables.compact()
    columns = ("table", "files_before", "files_after", "expired_rows")
    show(results, as_json, table(results, columns, empty="No loaded tables."))


@cli.command()
@click.argument("name")
@click.confirmation_option(prompt="Remove the table and all its rows?")
@json_option
def drop(name: str, as_json: bool) -> None:
    """Remove the table NAME and all its rows."""
    rows = open_bench().tables.drop(name)
    show({"table": name, "rows": rows}, as_json, f"Removed {name} and its {rows:,} rows.")
