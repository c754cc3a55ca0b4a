"""Workflows, and pushing an event to them."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from scoutbench.cli.commands.schedule import finish, tick_lines
from scoutbench.cli.output import details, show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench, read_assignments
from scoutbench.errors import InvalidError

if TYPE_CHECKING:
    from scoutbench.domain.workflows import Trigger, Workflow


@cli.group()
def workflow() -> None:
    """Start a scout, or call a webhook, when an event arrives."""


@workflow.command("add")
@click.argument("name")
@click.option("--event", metavar="NAME", help="The event to listen to. [the workflow's name]")
@click.option(
    "--where", metavar="SQL", help="A SQL condition, such as \"properties.action = 'opened'\"."
)
@click.option("--scout", metavar="NAME", help="The scout to start.")
@click.option("--note", help="The run's note, such as 'Issue #{event.properties.number}'.")
@click.option("--destination", metavar="NAME", help="A destination to send each event to.")
@click.option(
    "--cooldown-minutes", type=float, metavar="MINUTES", help="The least time between its runs. [5]"
)
@json_option
def add_workflow(name: str, as_json: bool, **rule: Any) -> None:
    """Add a workflow, for the events that arrive from now on."""
    _show(open_bench().workflows.add(name, **rule), as_json)


@workflow.command("set")
@click.argument("name")
@click.argument("settings", nargs=-1, metavar="[KEY=VALUE]...")
@json_option
def set_workflow(name: str, settings: tuple[str, ...], as_json: bool) -> None:
    """Show or change a workflow. To pause it, set enabled=false; null clears a setting."""
    _show(open_bench().workflows.configure(name, **read_assignments(settings)), as_json)


@workflow.command("list")
@json_option
def list_workflows(as_json: bool) -> None:
    """List the workflows."""
    found = open_bench().workflows.list()
    columns = ("name", "enabled", "event", "where", "scout", "destination", "note")
    show(found, as_json, table(found, columns, empty="There are no workflows."))


@workflow.command("remove")
@click.argument("name")
@json_option
def remove_workflow(name: str, as_json: bool) -> None:
    """Remove a workflow, and drop what it has waiting."""
    show(open_bench().workflows.remove(name), as_json, f"Removed the workflow {name}.")


@workflow.command("log")
@click.argument("name", required=False)
@click.option(
    "--limit", type=click.IntRange(min=0), default=100, metavar="N", help="At most this many."
)
@json_option
def workflow_log(name: str | None, limit: int, as_json: bool) -> None:
    """Show what became of the events that matched, newest first."""
    bench = open_bench()
    found = bench.workflows.triggers(name, limit=limit)
    columns = found[0].HEADLINE if found else ()
    show(found, as_json, table(found, columns, zone=bench.workspace.zone, empty="No matches yet."))


@cli.command()
@click.argument("event")
@click.argument("properties", nargs=-1, metavar="[KEY=VALUE]...")
@click.option(
    "--file",
    type=click.File("rb"),
    metavar="FILE",
    help="Read properties from this JSON file; - is standard input.",
)
@click.option("--user", metavar="ID", help="The event's distinct_id.")
@click.option("--key", metavar="ID", help="An id for the event. A repeat of it triggers nothing.")
@click.option("--queue", is_flag=True, help="Return at once, and leave the runs to the next tick.")
@json_option
def trigger(
    event: str,
    properties: tuple[str, ...],
    file: BinaryIO | None,
    user: str | None,
    key: str | None,
    queue: bool,
    as_json: bool,
) -> None:
    """Hand an event to the workflows, and run what they start."""
    from scoutbench.schedule.tick import TickResult

    bench = open_bench()
    values = (_read_object(file) if file else {}) | read_assignments(properties)
    triggers = bench.workflows.trigger(event, values, distinct_id=user, key=key)
    runs = TickResult() if queue or not triggers else bench.scheduler.run_triggered()
    triggers = bench.workflows.refreshed(triggers)
    lines = [*_trigger_lines(triggers), *tick_lines(runs)]
    show({"triggers": triggers, "runs": runs}, as_json, "\n".join(lines))
    finish(runs)
    fail_if(any(found.status == "dropped" for found in triggers))


def _read_object(file: BinaryIO) -> dict[str, Any]:
    from scoutbench.schedule.workflows.service import MAX_EVENT_BYTES

    wanted = f"--from needs one JSON object of up to {MAX_EVENT_BYTES:,} bytes"
    try:
        given = json.loads(file.read(MAX_EVENT_BYTES))
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"{wanted}: {error}.") from None
    if not isinstance(given, dict):
        raise InvalidError(f"{wanted}.")
    return given


def _trigger_lines(triggers: "Sequence[Trigger]") -> list[str]:
    outcomes = {
        "pending": "waiting for a tick after its cooldown",
        "forwarded": "forwarded to its destination",
    }
    return [
        f"{t.workflow}: {outcomes.get(t.status, t.status)}. {t.reason or t.note or ''}".strip()
        for t in triggers
    ] or ["Nothing was triggered: no enabled workflow matched, or the key is a repeat."]


def _show(found: "Workflow", as_json: bool) -> None:
    names = (*found.HEADLINE, "cooldown_minutes")
    show(found, as_json, details({name: getattr(found, name) for name in names}))
