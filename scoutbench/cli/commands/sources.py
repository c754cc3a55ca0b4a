"""Tables that are filled from elsewhere."""

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench

_NONE = "No sources. Add a [sources.NAME] section to scoutbench.toml."


@cli.command()
@json_option
def sources(as_json: bool) -> None:
    """List the sources, and how fresh each one is."""
    bench = open_bench()
    found = bench.sources.list()
    columns = found[0].HEADLINE if found else ()
    show(found, as_json, table(found, columns, zone=bench.workspace.zone, empty=_NONE))


@cli.command()
@click.argument("names", nargs=-1)
@json_option
def sync(names: tuple[str, ...], as_json: bool) -> None:
    """Sync the sources with these NAMES now, or all. A tick syncs those that are due."""
    results = open_bench().sources.sync(*names)
    show(results, as_json, "\n".join(map(str, results)) or _NONE)
    fail_if(any(one.error for one in results))
