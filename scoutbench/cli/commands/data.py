"""Looking at the data."""

import sys

import click

from scoutbench.cli.output import say, show, table
from scoutbench.cli.root import cli, json_option, open_bench

SHOWN_ROWS = 200


@cli.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print every row as CSV.")
@json_option
def sql(query: str, as_csv: bool, as_json: bool) -> None:
    """Run one SELECT over the data and the state. A QUERY of - reads standard input."""
    bench = open_bench()
    frame = bench.sql(sys.stdin.read() if query == "-" else query)
    if as_json:
        show(frame, True, "")
    elif as_csv:
        from scoutbench.render.tables import csv_text

        click.echo(csv_text(frame.to_dicts(), frame.columns), nl=False)
    else:
        say(table(frame.head(SHOWN_ROWS).to_dicts(), frame.columns, zone=bench.workspace.zone))
        if frame.height > SHOWN_ROWS:
            say(f"{SHOWN_ROWS} of {frame.height:,} rows; --csv or --json gives all.", err=True)


@cli.command()
@json_option
def profile(as_json: bool) -> None:
    """Show the tables, the top events and the inbox at a glance."""
    bench = open_bench()
    found, zone = bench.profile(), bench.workspace.zone
    columns = ("name", "rows", "first", "latest", "status")
    parts = [table(found.tables, columns, zone=zone, empty="No tables. Try `scoutbench load`.")]
    parts += [t.description for t in found.tables if t.status in ("stale", "unreadable")]
    if found.events:
        parts.append(f"{found.description}\n{table(found.events, list(vars(found.events[0])))}")
    show(found, as_json, "\n\n".join([*parts, "\n".join(found.summary)]))


@cli.command()
@click.argument("name", metavar="[EVENT_OR_TABLE]", default="events")
@click.option(
    "--table", "source", default="events", metavar="NAME", help="The table that holds the event."
)
@json_option
def schema(name: str, source: str, as_json: bool) -> None:
    """Show an event's properties or a table's columns. Each has its type and common values."""
    fields = open_bench().schema(name, table=source)
    show(fields, as_json, table(fields, fields[0].HEADLINE if fields else (), empty="None."))
