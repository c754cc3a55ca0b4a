"""Reporting outside work to the journal. `__main__` serves plain calls before click is loaded."""

import os
from typing import Any

import click

from scoutbench.cli.root import cli, json_option, root_options
from scoutbench.domain.statuses import STATUSES
from scoutbench.errors import InvalidError

session_option = click.option(
    "--session", metavar="ID", help="Tells apart work of one name. [$SCOUTBENCH_SESSION]"
)
detail_option = click.option("--detail", default="", metavar="TEXT", help="Shown in health.")


@cli.group()
def signal() -> None:
    """Journal the start and end of your own scripts."""


@signal.command()
@click.argument("name")
@session_option
@click.option(
    "--pid", type=int, metavar="PID", help="Aborted once this process is gone; in a shell, give $$."
)
@click.option("--deadline", metavar="DURATION", help="Aborted after this long with no end. [24h]")
@detail_option
@json_option
def start(name: str, as_json: bool, **options: Any) -> None:
    """Record that the work called NAME has started."""
    _send("start", name, as_json, options)


@signal.command()
@click.argument("name")
@session_option
@click.option("--status", type=click.Choice(STATUSES), help="[ok, or failed with an exit code]")
@click.option(
    "--exit-code", type=int, metavar="N", help="The work's exit code; in a shell, give $?."
)
@detail_option
@json_option
def end(name: str, as_json: bool, **options: Any) -> None:
    """Record that the work called NAME has ended, and how."""
    _send("end", name, as_json, options)


def _send(kind: str, name: str, as_json: bool, options: dict[str, Any]) -> None:
    from scoutbench.journal.signals import send, signal_event
    from scoutbench.locating import NOW_VARIABLE, find_root
    from scoutbench.workspace import Workspace

    root = find_root(root_options()["directory"])
    now = root_options()["now"] or os.environ.get(NOW_VARIABLE)
    at = Workspace.find(root, now).now() if root and now else None
    try:
        event = signal_event(kind, name, at=at, **options)
    except InvalidError as error:
        raise click.UsageError(str(error)) from None
    send(root, event, as_json=as_json)
