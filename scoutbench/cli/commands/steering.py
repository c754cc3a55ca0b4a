"""Memory, notes and follow-up checks."""

from typing import Any

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, json_option, open_bench

expires_option = click.option(
    "--expires", metavar="TIME", help="A time, or a duration such as 30d."
)


@cli.group()
def memory() -> None:
    """Search and edit what scouts remember."""


@memory.command("search")
@click.argument("words", nargs=-1)
@json_option
def search_memory(words: tuple[str, ...], as_json: bool) -> None:
    """List the entries that hold all these WORDS."""
    bench = open_bench()
    found = bench.memory.search(" ".join(words))
    columns = ("key", "author", "updated_at", "expires_at", "content")
    show(found, as_json, table(found, columns, zone=bench.workspace.zone, empty="No entries."))


@memory.command()
@click.argument("key")
@click.argument("content")
@expires_option
@json_option
def remember(key: str, content: str, expires: str | None, as_json: bool) -> None:
    """Set the entry KEY, written as prefix:domain:entity."""
    show(open_bench().memory.remember(key, content, expires=expires), as_json, f"Saved {key}.")


@memory.command()
@click.argument("key")
@json_option
def forget(key: str, as_json: bool) -> None:
    """Delete the entry KEY."""
    show(open_bench().memory.forget(key), as_json, f"Forgot {key}.")


@cli.group()
def note() -> None:
    """Steer scouts without editing them."""


@note.command("add")
@click.argument("text")
@click.option(
    "--for", "audience", metavar="NAME", help="A scout, or pipeline:report-research. [every scout]"
)
@expires_option
@click.option("--mute-entity", help="Skip findings about this entity.")
@click.option(
    "--mute-segment",
    nargs=2,
    multiple=True,
    metavar="DIMENSION VALUE",
    help="Skip findings that lie inside this segment.",
)
@json_option
def add_note(
    text: str, mute_segment: tuple[tuple[str, str], ...], as_json: bool, **options: Any
) -> None:
    """Leave a note."""
    added = open_bench().notes.add(text, mute_segment=dict(mute_segment), **options)
    show(added, as_json, f"Left note {added.id} for {added.audience or 'every scout'}.")


@note.command("list")
@click.option("--for", "audience", metavar="NAME", help="Only the notes that this scout reads.")
@json_option
def list_notes(audience: str | None, as_json: bool) -> None:
    """List the notes in force."""
    bench = open_bench()
    found = bench.notes.list(audience)
    columns = ("id", "audience", "origin", "expires_at", "text")
    show(found, as_json, table(found, columns, zone=bench.workspace.zone, empty="No notes."))


@note.command("remove")
@click.argument("note_id", metavar="NOTE")
@json_option
def remove_note(note_id: str, as_json: bool) -> None:
    """Remove a note."""
    removed = open_bench().notes.remove(note_id)
    show(removed, as_json, f"Removed note {removed.id}.")


@cli.group()
def check() -> None:
    """Measure whether a fix worked."""


@check.command("add")
@click.argument("report_id", metavar="REPORT")
@click.argument("claim")
@click.option(
    "--query", metavar="SQL", help="A SELECT that gives one number; $since starts its window."
)
@click.option("--metric", metavar="NAME", help="A saved metric, in place of a query.")
@click.option("--lte", type=float, metavar="NUMBER", help="Passes at or below this.")
@click.option("--gte", type=float, metavar="NUMBER", help="Passes at or above this.")
@click.option("--between", type=float, nargs=2, metavar="LOW HIGH", help="Passes in this range.")
@click.option(
    "--traffic", metavar="SQL", help="A SELECT that gives 0 when nothing has exercised the fix."
)
@click.option(
    "--kind",
    type=click.Choice(["metric_threshold", "agent"]),
    default="metric_threshold",
    help="With agent, the scout gives the verdict.",
)
@click.option(
    "--soak-hours", type=float, metavar="HOURS", help="How long after resolution to measure. [24]"
)
@click.option("--repeats", type=int, metavar="N", help="Measure this many more times after a pass.")
@expires_option
@json_option
def add_check(report_id: str, claim: str, as_json: bool, **how: Any) -> None:
    """Attach a CLAIM that should hold once REPORT is resolved."""
    added = open_bench().checks.add(report_id, claim, **how)
    show(added, as_json, f"Check {added.id} is {added.status}.")


@check.command("list")
@click.argument("report_id", metavar="[REPORT]", required=False)
@json_option
def list_checks(report_id: str | None, as_json: bool) -> None:
    """List checks."""
    bench = open_bench()
    found = bench.checks.list(report_id)
    columns = ("id", "report_id", "status", "due_at", "claim", "result")
    show(found, as_json, table(found, columns, zone=bench.workspace.zone, empty="No checks."))


@check.command()
@click.argument("check_id", metavar="CHECK")
@json_option
def cancel(check_id: str, as_json: bool) -> None:
    """End an open check."""
    cancelled = open_bench().checks.cancel(check_id)
    show(cancelled, as_json, f"Cancelled check {cancelled.id}.")
