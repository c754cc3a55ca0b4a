"""The workbench in JupyterLab, and as a static site."""

import os
import sys
from pathlib import Path

import click

from scoutbench.cli.output import progress, show
from scoutbench.cli.root import cli, json_option, open_bench
from scoutbench.locating import NOW_VARIABLE

# JupyterLab would otherwise ask the internet for news, updates and a list of extensions.
_OFFLINE = (
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
)


@cli.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--open",
    "name",
    default="start",
    metavar="NOTEBOOK",
    help="The notebook to start on, such as inbox.",
)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def lab(name: str, options: tuple[str, ...]) -> None:
    """Open the workbench in JupyterLab. OPTIONS, such as --no-browser or --port, go to Jupyter."""
    from scoutbench.domain.validation import one_of
    from scoutbench.services.setup import copy_notebooks

    workspace = open_bench().workspace
    copy_notebooks(workspace)
    one_of(name, "The notebook", [p.stem for p in workspace.root.glob("notebooks/*.ipynb")])
    if workspace.clock.fixed:
        os.environ[NOW_VARIABLE] = workspace.clock.fixed.isoformat()
    os.chdir(workspace.root)
    place = (
        f"--ServerApp.root_dir={workspace.root}",
        f"--LabApp.default_url=/lab/tree/notebooks/{name}.ipynb",
    )
    # Jupyter takes this process's place, so that Ctrl-C and signals reach it as usual.
    os.execv(
        sys.executable, [sys.executable, "-P", "-m", "jupyterlab", *place, *_OFFLINE, *options]
    )


@cli.command()
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option(
    "--status", metavar="STATUS", help="One status, or `all`; by default, what the inbox shows."
)
@click.option(
    "--limit", type=int, default=200, show_default=True, metavar="N", help="The most reports."
)
@json_option
def export(directory: Path | None, status: str | None, limit: int, as_json: bool) -> None:
    """Write the inbox and the fleet's health as an offline site.

    DIRECTORY is data/site by default.
    """
    from scoutbench.analysis.results import plural
    from scoutbench.publishing import export_site

    workspace = open_bench().workspace
    with progress("Writing reports") as advance:
        folder = directory or workspace.data / "site"
        site = export_site(workspace, folder, status=status, limit=limit, progress=advance)
    rest = f" {site.left_out:,} more are past --limit." if site.left_out else ""
    show(site, as_json, f"Wrote {plural(site.reports, 'report')}.{rest} Open {site.path}")
