"""Metrics, alerts, annotations and views, and the log of changes."""

from typing import Any

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, json_option, open_bench


def _group(kind: str, summary: str, columns: tuple[str, ...]) -> click.Group:
    """The command group for one kind of object, with its `list` and `remove`."""
    group = click.Group(kind, help=summary)
    cli.add_command(group)

    @group.command("list", help=f"List the {kind}s.")
    @json_option
    def list_objects(as_json: bool) -> None:
        found = getattr(open_bench(), f"{kind}s").list()
        rows = [{"name": saved.name, **saved.body} for saved in found]
        show(found, as_json, table(rows, ("name", *columns), empty=f"No {kind}s."))

    @group.command(help=f"Remove the {kind} NAME.")
    @click.argument("name")
    @json_option
    def remove(name: str, as_json: bool) -> None:
        show(getattr(open_bench(), f"{kind}s").remove(name), as_json, f"Removed {kind} {name}.")

    return group


def _save(kind: str, name: str, body: dict[str, Any], as_json: bool) -> None:
    given = {key: value for key, value in body.items() if value not in (None, ())}
    show(getattr(open_bench(), f"{kind}s").save(name, **given), as_json, f"Saved {kind} {name}.")


metric = _group(
    "metric", "Keep the catalog of named measures.", ("grain", "owner", "approved", "definition")
)
alert = _group(
    "alert", "Keep the ranges that metrics should stay in.", ("metric", "lte", "gte", "between")
)
annotation = _group("annotation", "Mark deploys and campaigns.", ("at", "until", "kind", "text"))
view = _group("view", "Save queries that SQL can read as tables.", ("sql",))


@metric.command("add")
@click.argument("name")
@click.option("--definition", required=True, help="What it means, in words.")
@click.option("--measure", metavar="SQL", help="A SQL aggregate.")
@click.option("--table", metavar="NAME", help="The table that it is over. [events]")
@click.option("--where", metavar="SQL", help="Which rows count.")
@click.option("--query", metavar="SQL", help="A whole SELECT, in place of a measure.")
@click.option("--grain", metavar="DURATION", help="Its bucket. [1d]")
@click.option(
    "--dimension", "dimensions", multiple=True, metavar="SQL", help="A way to break it down."
)
@click.option("--owner", metavar="NAME", help="Who answers for it. [you]")
@json_option
def add_metric(name: str, as_json: bool, **body: Any) -> None:
    """Save an approved metric."""
    _save("metric", name, body, as_json)


@metric.command()
@click.argument("name")
@json_option
def approve(name: str, as_json: bool) -> None:
    """Approve a metric that a scout wrote."""
    show(open_bench().metrics.approve(name), as_json, f"Approved metric {name}.")


@metric.command("show")
@click.argument("name")
@json_option
def show_metric(name: str, as_json: bool) -> None:
    """Compute a metric."""
    bench = open_bench()
    frame = bench.metrics.compute(name)
    show(frame, as_json, table(frame.to_dicts(), frame.columns, zone=bench.workspace.zone))


@alert.command("add")
@click.argument("name")
@click.option("--metric", required=True, metavar="NAME", help="The saved metric to watch.")
@click.option("--lte", type=float, metavar="NUMBER", help="It should stay at or below this.")
@click.option("--gte", type=float, metavar="NUMBER", help="It should stay at or above this.")
@click.option(
    "--between", type=float, nargs=2, metavar="LOW HIGH", help="It should stay in this range."
)
@json_option
def add_alert(name: str, as_json: bool, **body: Any) -> None:
    """Save an alert, which the metrics scout watches."""
    _save("alert", name, body, as_json)


@annotation.command("add")
@click.argument("text")
@click.option("--at", required=True, metavar="TIME", help="When it happened or began.")
@click.option("--until", metavar="TIME", help="When it ended.")
@click.option("--kind", help="Such as deploy or campaign. [note]")
@click.option("--name", metavar="NAME", help="A name to change or remove it by. [its text]")
@json_option
def add_annotation(name: str | None, as_json: bool, **body: Any) -> None:
    """Mark a deploy or a campaign."""
    _save("annotation", name or f"{body['at']} {body['text']}"[:200], body, as_json)


@view.command("add")
@click.argument("name")
@click.argument("sql")
@json_option
def add_view(name: str, sql: str, as_json: bool) -> None:
    """Save a SELECT as a view."""
    _save("view", name, {"sql": sql}, as_json)


@cli.command()
@click.argument("name", required=False)
@click.option("--run", "run_id", metavar="ID", help="Only what this run changed.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=100, metavar="N", help="At most this many."
)
@json_option
def activity(as_json: bool, **filters: Any) -> None:
    """List changes, newest first: all, or those made to or by NAME."""
    bench = open_bench()
    found = bench.activity.list(**filters)
    columns = ("id", "created_at", "actor", "action", "kind", "name", "before", "after")
    show(found, as_json, table(found, columns, zone=bench.workspace.zone, empty="No changes."))


@cli.command()
@click.argument("activity_id", metavar="ID")
@json_option
def revert(activity_id: str, as_json: bool) -> None:
    """Undo one change from the activity log."""
    entry = open_bench().activity.revert(activity_id)
    show(entry, as_json, f"Reverted the change to {entry.kind} {entry.name}.")
