"""Copying a whole workspace, and getting it back."""

from pathlib import Path

import click

from scoutbench.cli.output import show
from scoutbench.cli.root import cli, json_option, open_bench


@cli.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@json_option
def backup(file: Path | None, as_json: bool) -> None:
    """Copy the workspace to a new zip FILE.

    The copy is consistent, and scouts may run meanwhile.
    """
    made = open_bench().backups.create(file)
    show(made, as_json, f"Wrote {made.files:,} files ({made.bytes / 1e6:,.2f} MB) to {made.path}.")


@cli.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
@json_option
def restore(file: Path, directory: Path, as_json: bool) -> None:
    """Make a workspace from a backup FILE. DIRECTORY must be new or empty."""
    from scoutbench.services.backup import restore

    made = restore(file, directory)
    show(made, as_json, f"Restored {made.files:,} files to {made.path}.")
