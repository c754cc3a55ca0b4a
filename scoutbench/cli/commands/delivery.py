"""Destinations, and the messages on their way to them."""

import base64
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import (
    cli,
    fail_if,
    json_option,
    limit_option,
    listed_limit,
    open_bench,
    read_assignments,
)

if TYPE_CHECKING:
    from scoutbench.domain.outbox import Message
    from scoutbench.workbench import Workbench


@cli.group()
def destination() -> None:
    """List and test the places that reports are sent to."""


@destination.command("list")
@json_option
def list_destinations(as_json: bool) -> None:
    """List the destinations in scoutbench.toml, and any mistake in them."""
    found = open_bench().outbox.destinations()
    empty = "No destinations. Add a [destinations.NAME] section to scoutbench.toml."
    show(found, as_json, lambda: table(found, ("name", "type", "target", "error"), empty=empty))


@destination.command("test")
@click.argument("name")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@json_option
def test_destination(name: str, overrides: tuple[str, ...], as_json: bool) -> None:
    """Send a test message now. KEY=VALUE overrides a setting as a scout would."""
    open_bench().outbox.test(name, **read_assignments(overrides))
    show({"destination": name, "sent": True}, as_json, f"Sent a test message to {name}.")


@destination.command("secret")
@json_option
def new_secret(as_json: bool) -> None:
    """Make a signing secret for a webhook. It is printed, and stored nowhere."""
    secret = f"whsec_{base64.b64encode(os.urandom(32)).decode()}"
    show({"secret": secret}, as_json, secret)


@cli.group()
def outbox() -> None:
    """See and retry the messages to destinations."""


@outbox.command("list")
@click.option("--status", metavar="STATUS", help="pending, sent, dead or dropped.")
@limit_option
@json_option
def list_messages(status: str | None, limit: int | None, as_json: bool) -> None:
    """List messages, newest first."""
    bench = open_bench()
    found = bench.outbox.list(status, listed_limit(limit, as_json))
    _show(bench, found, as_json, "No messages.")


@outbox.command()
@json_option
def flush(as_json: bool) -> None:
    """Send what is due, as every tick does."""
    _flush(open_bench(), as_json, "Nothing is due.")


@outbox.command()
@click.argument("ids", nargs=-1, metavar="[MESSAGE]...")
@json_option
def retry(ids: tuple[str, ...], as_json: bool) -> None:
    """Send messages again now; by default, every dead letter."""
    bench = open_bench()
    queued = bench.outbox.retry(*ids)
    _flush(bench, as_json, "Queued for the next tick." if queued else "No dead letters.")


@outbox.command()
@click.argument("ids", nargs=-1, metavar="[MESSAGE]...")
@json_option
def discard(ids: tuple[str, ...], as_json: bool) -> None:
    """Give up on messages for good; by default, every dead letter. Their reports stay."""
    bench = open_bench()
    _show(bench, bench.outbox.discard(*ids), as_json, "No dead letters.")


def _flush(bench: "Workbench", as_json: bool, empty: str) -> None:
    attempted = bench.outbox.flush()
    _show(bench, attempted, as_json, empty)
    fail_if(any(message.error and message.status != "dropped" for message in attempted))


def _show(bench: "Workbench", messages: Sequence["Message"], as_json: bool, empty: str) -> None:
    columns = messages[0].HEADLINE if messages else ()
    show(
        messages, as_json, lambda: table(messages, columns, zone=bench.workspace.zone, empty=empty)
    )
