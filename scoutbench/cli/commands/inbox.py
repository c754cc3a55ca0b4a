"""Reading reports and runs, and acting on reports."""

from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scoutbench.cli import output
from scoutbench.cli.commands.scouts import describe_run
from scoutbench.cli.output import table
from scoutbench.cli.root import cli, json_option, limit_option, listed_limit, open_bench
from scoutbench.errors import NotFoundError

if TYPE_CHECKING:
    from scoutbench.domain.reports import Report

report_argument = click.argument("report_id", metavar="REPORT")


@cli.command()
@click.option("--status", metavar="STATUS", help="One status, or all. By default, what is visible.")
@click.option("--scout", metavar="NAME", help="Only this scout's reports.")
@click.option("--tag", metavar="TAG", help="Only reports of scouts with this tag.")
@click.option("--priority", metavar="P0..P4", help="This urgent or more, such as P1.")
@click.option("--text", help="Only reports that hold these words.")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="At most this many.")
@json_option
def inbox(as_json: bool, **filters: Any) -> None:
    """List reports, most urgent first."""
    bench = open_bench()
    if as_json:
        return output.show(bench.inbox.list(**filters), True, "")
    return output.say(inbox_table(bench.inbox.headlines(**filters), bench.workspace.zone))


def inbox_table(headlines: Sequence[dict[str, Any]], zone: tzinfo) -> str:
    from scoutbench.domain.config import short_name

    rows = [{**row, "scout": short_name(row["scout"])} for row in headlines]
    columns = ("id", "priority", "status", "scout", "created_at", "title")
    return table(rows, columns, zone=zone, empty="No reports.")


@cli.command()
@click.argument("item_id", metavar="ID")
@click.option(
    "-o",
    "--output",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the report to a .md file, or to one offline .html file with its charts.",
)
@json_option
def show(item_id: str, path: Path | None, as_json: bool) -> None:
    """Show a report or a run. The start of an ID is enough."""
    bench = open_bench()
    try:
        dossier = bench.inbox.open(item_id)
    except NotFoundError:
        try:
            result = bench.runs.get(item_id)
        except NotFoundError:
            raise NotFoundError(f"No report or run has the id {item_id!r}.") from None
        whole = {**vars(result), "queries": bench.runs.queries(result.id)}
        return output.show(whole, as_json, describe_run(result))
    if path:
        bench.inbox.export(item_id, path)
        return output.show({"path": path}, as_json, f"Wrote {path}.")
    return output.show(dossier, as_json, dossier.markdown)


@cli.command()
@click.argument("scout", required=False)
@click.option("--status", metavar="STATUS", help="ok, noop, partial, blocked or failed.")
@limit_option
@json_option
def runs(scout: str | None, status: str | None, limit: int | None, as_json: bool) -> None:
    """List runs, newest first."""
    bench = open_bench()
    found = bench.runs.list(scout=scout, status=status, limit=listed_limit(limit, as_json))
    columns = ("id", "scout", "now", "status", "triggered_by", "summary")
    output.show(
        found, as_json, lambda: table(found, columns, zone=bench.workspace.zone, empty="No runs.")
    )


@cli.command()
@report_argument
@click.option("--comment", default="", help="What was done.")
@json_option
def resolve(report_id: str, comment: str, as_json: bool) -> None:
    """Mark a report fixed, which starts its follow-up checks."""
    _done(open_bench().inbox.resolve(report_id, comment), as_json)


@cli.command()
@report_argument
@click.option("--reason", required=True, help="Why it is noise. The scout gets this as a note.")
@json_option
def dismiss(report_id: str, reason: str, as_json: bool) -> None:
    """Call a report noise. It returns only if it gets three times worse."""
    _done(open_bench().inbox.dismiss(report_id, reason), as_json)


@cli.command()
@report_argument
@click.option(
    "--until", default="7d", show_default=True, metavar="TIME", help="A time, or a duration."
)
@click.option("--reason", default="", help="Why it can wait.")
@json_option
def snooze(report_id: str, until: str, reason: str, as_json: bool) -> None:
    """Hide a report for a while."""
    _done(open_bench().inbox.snooze(report_id, until, reason), as_json)


@cli.command()
@report_argument
@json_option
def reopen(report_id: str, as_json: bool) -> None:
    """Bring a report back to the inbox."""
    _done(open_bench().inbox.reopen(report_id), as_json)


@cli.command()
@report_argument
@click.argument("rating", type=click.Choice(["useful", "not_useful"]))
@click.option("--comment", default="", help="Why.")
@json_option
def rate(report_id: str, rating: str, comment: str, as_json: bool) -> None:
    """Rate a report. A useful one counts as a known incident in backtests."""
    _done(open_bench().inbox.rate(report_id, rating, comment), as_json, f"rated {rating}")


@cli.command()
@report_argument
@click.argument("text")
@json_option
def comment(report_id: str, text: str, as_json: bool) -> None:
    """Add to a report's timeline. A question also reaches its scout as a note."""
    _done(open_bench().inbox.comment(report_id, text), as_json, "commented on")


@cli.command()
@report_argument
@click.argument("reviewers", nargs=-1)
@json_option
def assign(report_id: str, reviewers: tuple[str, ...], as_json: bool) -> None:
    """Replace a report's suggested REVIEWERS."""
    _done(open_bench().inbox.assign(report_id, reviewers), as_json, "assigned")


def _done(report: "Report", as_json: bool, state: str | None = None) -> None:
    output.show(report, as_json, f"Report {report.id} is {state or report.status}.")
