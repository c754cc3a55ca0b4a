"""Checking the installation and the workspace."""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from scoutbench.cli.output import cell, show
from scoutbench.cli.root import cli, fail_if, json_option, root_options

if TYPE_CHECKING:
    from scoutbench.doctor import Checkup


@cli.command()
@click.option("--quick", is_flag=True, help="Do not run the two test notebooks.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """Check the installation and the workspace."""
    from scoutbench.doctor import examine

    options = root_options()  # not `open_bench`, which needs a workspace that works
    checkup = examine(options["directory"], now=options["now"], quick=quick)
    show({"ok": checkup.ok, "diagnoses": checkup}, as_json, lambda: _describe(checkup))
    fail_if(not checkup.ok)


def _describe(checkup: "Checkup") -> str:
    lines = []
    for area, diagnoses in groupby(checkup, lambda found: found.area):
        lines.append(area.capitalize())
        for found in diagnoses:
            status = found.status if found.status == "ok" else found.status.upper()
            lines.append(f"  {status:9}{found.subject}: {cell(found.detail)}")
            lines += [f"  {'':9}Next: {found.next_step}"] if found.next_step else []
    return "\n".join([*lines, "", checkup.headline])
