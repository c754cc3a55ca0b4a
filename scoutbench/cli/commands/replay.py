"""Backtests, sweeps, sensitivity curves, test cases and known incidents."""

from collections.abc import Callable, Sequence
from datetime import UTC, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scoutbench.cli.output import progress, say, show, table
from scoutbench.cli.root import (
    cli,
    fail_if,
    json_option,
    open_bench,
    parameter_option,
    read_assignments,
    read_value,
)
from scoutbench.domain.clock import format_duration
from scoutbench.domain.config import short_name

if TYPE_CHECKING:
    from scoutbench.replay import Backtest

Command = Callable[..., None]


def _replay_options(command: Command) -> Command:
    """What `backtest`, `sweep` and `sensitivity` share."""
    file = click.Path(dir_okay=False, path_type=Path)
    options = [
        click.option("--from", "start", required=True, metavar="TIME", help="A time, or as -30d."),
        click.option("--to", "end", metavar="TIME", help="Slots fall before this; by default now."),
        click.option(
            "--every", metavar="DURATION", help="Use this gap, not the scout's own schedule."
        ),
        parameter_option,
        click.option(
            "--budget-usd", type=float, metavar="USD", help="The most that a model may cost."
        ),
        click.option("--cluster", metavar="ADDRESS", help="Run on this Dask cluster."),
        click.option(
            "--workers", type=click.IntRange(1), metavar="N", help="Cores to use; by default all."
        ),
        click.option("--html", "page", type=file, help="Also write the result, with its chart."),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


_plant_option = click.option(
    "--plant",
    "plants",
    multiple=True,
    metavar="JSON",
    callback=lambda _ctx, _option, texts: [read_value(text) for text in texts],
    help='Overlay a change, as {"kind": "drop", "size": 0.3, "from": "2026-03-01", "to": "6h"}.',
)


@cli.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@_replay_options
@_plant_option
@click.option(
    "--notebook", "slots", multiple=True, metavar="TIME", help="Write this slot's notebook."
)
def backtest(
    names: tuple[str, ...], slots: tuple[str, ...], page: Path | None, as_json: bool, **options: Any
) -> None:
    """Show what scouts would have filed. No NAME means every enabled one. Nothing live changes."""
    bench = open_bench()
    moments = [bench.workspace.time(slot) for slot in slots]
    if options["budget_usd"]:
        planned = bench.backtests.plan(names, **{k: options[k] for k in ("start", "end", "every")})
        say(planned.cost_note or "No cost is expected.", err=True)
    with progress("Backtest") as advance:
        result = bench.backtest(names, progress=advance, **options)
    _present(result, as_json, page, lambda: _describe(result))
    for moment in () if result.stopped else moments:
        for scout in result.replay.scouts:
            say(f"Notebook: {result.notebook(moment, scout.name)}", err=as_json)
    fail_if(_fell_short([result]))


@cli.command()
@click.argument("name")
@click.option(
    "-g",
    "--grid",
    nargs=2,
    multiple=True,
    required=True,
    metavar="KEY VALUES",
    help="A parameter and the values to try, as a JSON list or with commas between them.",
)
@_replay_options
@_plant_option
def sweep(
    name: str, grid: tuple[tuple[str, str], ...], page: Path | None, as_json: bool, **options: Any
) -> None:
    """Backtest every combination of some parameters' values."""
    axes = {key: _read_list(values) for key, values in grid}
    with progress("Sweep") as advance:
        result = open_bench().backtests.sweep(name, grid=axes, progress=advance, **options)
    _present(
        result, as_json, page, lambda: _join(_table(result.rows, result.columns), *result.caveats)
    )
    fail_if(_fell_short(result.backtests))


@cli.command()
@click.argument("name")
@_replay_options
@click.option(
    "--kind",
    type=click.Choice(["drop", "spike", "outage", "new_value"]),
    default="drop",
    show_default=True,
    help="The change to plant.",
)
@click.option(
    "--table", metavar="NAME", help="Where to plant; by default the scout's `table`, else events."
)
@click.option("--segment", multiple=True, metavar="KEY=VALUE", help="Only rows with this value.")
@click.option("--where", metavar="SQL", help="Only rows that meet this condition.")
@click.option("--column", metavar="COL", help="Scale this number, and keep the rows.")
@click.option("--value", "values", multiple=True, metavar="KEY=VALUE", help="For new_value.")
@click.option("--sizes", metavar="0.1,0.3", help="The sizes to try; 0.3 means 30%.")
@click.option(
    "--length", metavar="DURATION", help="How long a change lasts; 6h or one slot by default."
)
@click.option(
    "--windows", default=5, show_default=True, metavar="N", help="How often to try each size."
)
def sensitivity(name: str, page: Path | None, as_json: bool, **options: Any) -> None:
    """Find the smallest change that a scout notices. It plants changes in the scout's history."""
    plant = {key: options.pop(key) for key in ("kind", "table", "where", "column")}
    plant |= {key: read_assignments(options.pop(key)) for key in ("segment", "values")}
    options["plant"] = {key: value for key, value in plant.items() if value}
    options["sizes"] = options["sizes"] and _read_list(options["sizes"])
    with progress("Planting") as advance:
        result = open_bench().backtests.sensitivity(name, progress=advance, **options)
    rows = result.rows
    levels = _table(rows, list(rows[0])) if rows else ""
    _present(result, as_json, page, lambda: _join(result.headline, levels, *result.caveats))
    fail_if(_fell_short([result.baseline, *result.backtests]))


@cli.command("test")
@click.argument("names", nargs=-1, metavar="[NAME_OR_FOLDER]...")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep each case's workspace and executed notebook in this folder.",
)
@click.option("--budget-usd", type=float, metavar="USD", help="The most that a model may cost.")
@json_option
def run_tests(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Run the fire and stay-quiet cases in scouts' cases.yaml. A folder needs no workspace."""
    from scoutbench.replay.cases import run_cases

    folders = [Path(name) for name in names if name in (".", "..") or Path(name).name != name]
    named = [name for name in names if Path(name) not in folders]
    results = run_cases(folders, **options) if folders else []
    if named or not folders:
        results += open_bench().backtests.test(*named, **options)
    failed = [result for result in results if result.status == "failed"]
    lines = [
        f"{result.status:8}{result.scout}: {result.case}"
        + (f"\n        {result.detail}" if result in failed else "")
        + (f"\n        {result.notebook}" if result.notebook else "")
        for result in results
    ]
    tally = f"{len(results) - len(failed)} passed, {len(failed)} failed."
    show(results, as_json, _join("\n".join(lines), tally))
    fail_if(bool(failed))


@cli.group()
def incident() -> None:
    """Keep the known incidents that a backtest ought to catch."""


_scout_option = click.option(
    "--scout", metavar="NAME", help="The scout that ought to catch it; by default any."
)
_INCIDENT_COLUMNS = ("id", "name", "scout", "start", "end", "source")


@incident.command("add")
@click.argument("name")
@click.option("--from", "start", required=True, metavar="TIME", help="When it began.")
@click.option("--to", "end", required=True, metavar="TIME", help="When it was over.")
@_scout_option
@json_option
def add_incident(name: str, start: str, end: str, scout: str | None, as_json: bool) -> None:
    """Mark a known incident. NAME is a label, or the scout that ought to catch it."""
    added = open_bench().incidents.add(name, start, end, scout=scout)
    show(added, as_json, f"Added incident {added.id}, for {added.scout or 'every scout'}.")


@incident.command("load")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_scout_option
@click.option("--encoding", metavar="NAME", help="The file's encoding, if it is not UTF-8.")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026.")
@json_option
def load_incidents(file: Path, scout: str | None, as_json: bool, **reading: str | None) -> None:
    """Add the incidents in a CSV file or a spreadsheet. Its columns are name, from and to."""
    bench = open_bench()
    added = bench.incidents.load(file, scout=scout, **{k: v for k, v in reading.items() if v})
    show(added, as_json, table(added, _INCIDENT_COLUMNS, zone=bench.workspace.zone))


@incident.command("list")
@click.option("--scout", metavar="NAME", help="Only those that this scout ought to catch.")
@json_option
def list_incidents(scout: str | None, as_json: bool) -> None:
    """List the known incidents, with the reports that were rated useful."""
    bench = open_bench()
    found = bench.incidents.list(scout)
    empty = "No incidents. Add one: scoutbench incident add NAME --from TIME --to TIME"
    show(found, as_json, table(found, _INCIDENT_COLUMNS, zone=bench.workspace.zone, empty=empty))


@incident.command("remove")
@click.argument("incident_id", metavar="ID")
@json_option
def remove_incident(incident_id: str, as_json: bool) -> None:
    """Forget a known incident."""
    removed = open_bench().incidents.remove(incident_id)
    show(removed, as_json, f"Removed {removed.name}.")


def _present(result: Any, as_json: bool, page: Path | None, text: Callable[[], str]) -> None:
    show(result, as_json, text)
    if page:
        from scoutbench.render import html
        from scoutbench.store import write_atomically

        write_atomically(page, html.page(type(result).__name__, result._repr_html_()))


def _describe(result: "Backtest") -> str:
    from scoutbench.replay.display import REPORT_COLUMNS, catch_rows

    zone, catches = result.replay.zone, catch_rows(result)
    columns = [c for c in REPORT_COLUMNS if c != "scout" or len(result.replay.scouts) > 1]
    reports = [vars(r) | {"scout": short_name(r.scout)} for r in result.reports]
    return _join(
        table(reports, columns, zone=zone, empty=""),
        _table(catches, list(catches[0]), zone) if catches else "",
        "\n".join([result.scope, result.headline]),
        "\n".join(result.caveats),
    )


def _table(rows: Sequence[dict[str, Any]], columns: Sequence[str], zone: tzinfo = UTC) -> str:
    def brief(value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else ""
        return format_duration(value) if isinstance(value, timedelta) else value

    return table([{k: brief(v) for k, v in row.items()} for row in rows], columns, zone=zone)


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _read_list(text: str) -> list[Any]:
    whole = read_value(text)
    return whole if isinstance(whole, list) else [read_value(p.strip()) for p in text.split(",")]


def _fell_short(results: Sequence["Backtest"]) -> bool:
    """Some failed runs are a finding. A stop, or no run that got to look, is a failure."""
    runs = [run for result in results for run in result.runs]
    all_failed = bool(runs) and all(run.status in ("failed", "blocked") for run in runs)
    return all_failed or any(result.stopped for result in results)
