"""Making a workspace and copying its state."""

from pathlib import Path

import click

from scoutbench.cli.output import show
from scoutbench.cli.root import cli, json_option, open_bench, root_options


@cli.command()
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--timezone", metavar="ZONE", help="An IANA zone, such as Europe/Berlin. [UTC]")
@click.option("--no-fleet", is_flag=True, help="Leave out the canonical scouts.")
@json_option
def init(directory: Path, timezone: str | None, no_fleet: bool, as_json: bool) -> None:
    """Make a workspace in DIRECTORY. Repeating it is safe."""
    from scoutbench import workbench

    bench = workbench.init(
        directory, timezone=timezone, fleet=not no_fleet, now=root_options()["now"]
    )
    root, zone = bench.workspace.root, bench.workspace.zone.key
    scouts = [config.name for config in bench.scouts.list()]
    show(
        {"path": root, "timezone": zone, "scouts": scouts},
        as_json,
        f"{root} is a workspace in {zone}, with {len(scouts)} scouts.\n"
        f"Next: cd {directory} && scoutbench load YOUR_FILE",
    )


@cli.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@json_option
def snapshot(file: Path | None, as_json: bool) -> None:
    """Copy the state to a DuckDB FILE that you may hold open."""
    path = open_bench().snapshot(file)
    show({"path": path}, as_json, str(path))
