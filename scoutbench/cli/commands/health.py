"""The health of the fleet."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench

if TYPE_CHECKING:
    from scoutbench.patrol.health import Health

_SHOWN = 10


@cli.command()
@click.option("--strict", is_flag=True, help="Exit with 1 if anything needs attention.")
@click.option(
    "--html",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write it to this file, as one offline page.",
)
@json_option
def health(strict: bool, page: Path | None, as_json: bool) -> None:
    """Show what needs attention, and how each scout is doing."""
    from scoutbench.store import write_atomically

    found = open_bench().health()
    if page:
        write_atomically(page, found.page())
    show(found, as_json, lambda: _describe(found))
    fail_if(strict and not found.ok)


def _describe(found: "Health") -> str:
    problems = "".join(f"\n- {' '.join(problem.split())}" for problem in found.problems)
    rows = [
        vars(scout) | {"next_run": scout.next_window and scout.next_window.describe(found.zone)}
        for scout in found.scouts
    ]
    columns = ("name", "status", "schedule", "next_run", "last_status", "failures", "skips")
    blocks = [
        f"Needs attention:{problems}" if problems else "Nothing needs attention.",
        table(rows, columns, zone=found.zone, empty="There are no scouts yet."),
    ]
    for title, (records, names) in found.sections().items():
        more = f"\nand {len(records) - _SHOWN} more" if len(records) > _SHOWN else ""
        blocks.append(f"{title}:\n{table(records[:_SHOWN], names, zone=found.zone)}{more}")
    return "\n\n".join(blocks)
