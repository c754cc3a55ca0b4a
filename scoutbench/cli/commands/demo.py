"""Trying scoutbench on synthetic data."""

from pathlib import Path

import click

from scoutbench.cli.commands.inbox import inbox_table
from scoutbench.cli.output import progress, show
from scoutbench.cli.root import cli, json_option, root_options


@cli.command()
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path), default="demo")
@json_option
def demo(directory: Path, as_json: bool) -> None:
    """Make a workspace of synthetic data, with reports to read.

    It plays some days of the canonical scouts in DIRECTORY.
    """
    from scoutbench.running.engine import warm

    warm()
    from scoutbench import workbench
    from scoutbench.demo import play

    with progress("Playing the demo") as advance:
        workspace = play.demo(directory, root_options()["now"], advance)
    bench = workbench.Workbench(workspace)
    reports = bench.inbox.list()
    call = f"  scoutbench -C {directory}"
    steps = {
        f"show {reports[0].id if reports else 'ID'}": "read a report",
        "profile": "see what the data holds",
        "new traffic --from anomaly": "write a scout",
        "lab": "do all of it in JupyterLab",
    }
    lines = [
        f"{workspace.root} holds a synthetic SaaS product; {play.LABEL} lists what was planted.",
        f"In {play.DAYS_PLAYED} days, its {len(bench.scouts.list())} scouts filed:\n",
        inbox_table(bench.inbox.headlines(), workspace.zone),
        "\nTry next:",
        *(f"{call} {step:28}# {why}" for step, why in steps.items()),
    ]
    show({"path": workspace.root, "reports": reports}, as_json, "\n".join(lines))
