"""Looking at the data."""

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
    frame = bench.sql(click.get_text_stream("stdin").read() if query == "-" else query)
    if as_json:
        show(frame, True, "")
    elif as_csv:
        from scoutbench.render.tables import csv_text

        click.echo(csv_text(frame.to_dicts(), frame.columns), nl=False)
    else:
        say(table(frame.head(SHOWN_ROWS).to_dicts(), frame.columns, zone=bench.workspace.zone))
        if frame.height > SHOWN_ROWS:
            say(f"{SHOWN_ROWS} of {frame.height:,} rows; --csv or --json gives all.", err=True)
