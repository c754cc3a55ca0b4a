"""Creating, configuring and running scouts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scoutbench.cli.output import details, say, show, table
from scoutbench.cli.root import (
    cli,
    fail_if,
    json_option,
    open_bench,
    parameter_option,
    read_assignments,
)

if TYPE_CHECKING:
    from scoutbench.domain.runs import RunResult


@cli.command()
@click.argument("name")
@click.option("--from", "source", metavar="PATTERN_OR_SCOUT", help="What to start from.")
@click.option(
    "--notebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this notebook as scout.ipynb.",
)
@parameter_option
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Set a setting.")
@json_option
def new(
    name: str,
    source: str | None,
    notebook: Path | None,
    parameters: dict[str, Any],
    settings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Create a scout: its skill folder and its config. Repeating it is safe."""
    bench = open_bench()
    config = bench.scouts.create(
        name,
        source=source,
        notebook=notebook,
        parameters=parameters,
        settings=read_assignments(settings),
    )
    show(
        config,
        as_json,
        f"{config.name} is {config.status}, in {bench.workspace.skills / config.name}.\n"
        f"Next: scoutbench run {config.short_name} --dry-run",
    )
    if caution := bench.scouts.caution(config.name):
        say(f"Warning: {caution}", err=True)


@cli.command()
@click.argument("name")
@click.argument("settings", nargs=-1, metavar="[KEY=VALUE]...")
@parameter_option
@json_option
def config(name: str, settings: tuple[str, ...], parameters: dict[str, Any], as_json: bool) -> None:
    """Show a scout's config, or change it. A VALUE of null restores the default."""
    bench = open_bench()
    changes = read_assignments(settings) | {f"parameters.{k}": v for k, v in parameters.items()}
    result = bench.scouts.configure(name, **changes) if changes else bench.scouts.get(name)
    show(result, as_json, details(result, zone=bench.workspace.zone))


@cli.command()
@click.option("--tag", metavar="TAG", help="Only scouts with one of these comma-separated tags.")
@json_option
def scouts(tag: str | None, as_json: bool) -> None:
    """List the scouts."""
    from scoutbench.domain.slots import describe_schedule

    configs = open_bench().scouts.list(tag=tag)
    rows = [{**vars(config), "schedule": describe_schedule(config)} for config in configs]
    columns = ("name", "status", "schedule", "emit", "tags")
    show(configs, as_json, table(rows, columns, empty="No scouts. Make one: scoutbench new NAME"))


@cli.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Retire a scout. Its folder moves to data/removed; its reports and runs stay."""
    path = open_bench().scouts.remove(name)
    show({"path": path}, as_json, f"Moved to {path}.")


@cli.command()
@click.argument("name")
@parameter_option
@click.option("--note", help="Steer this one run (up to 1,000 characters).")
@click.option("--dry-run", is_flag=True, help="Show what would be filed, and save nothing.")
@json_option
def run(
    name: str, parameters: dict[str, Any], note: str | None, dry_run: bool, as_json: bool
) -> None:
    """Run a scout now, paused or not. Its schedule is left alone."""
    result = open_bench().scouts.run(name, parameters=parameters, note=note, dry_run=dry_run)
    show(result, as_json, describe_run(result))
    fail_if(result.status in ("failed", "blocked"))


@cli.command()
@click.argument("name")
@click.option("--query", metavar="SQL", help="Try this query in place of the saved one.")
@json_option
def precheck(name: str, query: str | None, as_json: bool) -> None:
    """Say whether a scout's precheck would start a run now."""
    bench = open_bench()
    result = bench.scouts.precheck(name, query)
    rows = table(result.rows, list(result.rows[0])) if result.rows else ""
    verdict = (
        "A scheduled run would start." if result.starts else "A scheduled run would be skipped."
    )
    show(result, as_json, f"{verdict} {result.reason}\n{rows}".strip())


@cli.command()
@click.argument("name")
@click.option("--diff", metavar="VERSION", help="Show what has changed since this version.")
@json_option
def versions(name: str, diff: str | None, as_json: bool) -> None:
    """List a scout's versions, or compare one with the current one."""
    bench = open_bench()
    if diff:
        text = bench.versions.diff(name, diff)
        return show({"diff": text}, as_json, text or "No difference.")
    found = bench.versions.list(name)
    columns = ("number", "id", "created_at", "parameters", "model")
    return show(found, as_json, table(found, columns, zone=bench.workspace.zone))


@cli.command()
@click.argument("name")
@click.argument("version")
@json_option
def rollback(name: str, version: str, as_json: bool) -> None:
    """Return a scout to an earlier VERSION. That covers its files, parameters and model."""
    result = open_bench().versions.rollback(name, version)
    show(result, as_json, f"{result.name} is back at version {version}.")


def describe_run(result: "RunResult") -> str:
    lines = [f"{result.scout}: {result.status}. {result.summary}"]
    for finding in result.findings:
        report = f"  (scoutbench show {finding['report_id']})" if finding["report_id"] else ""
        lines.append(f"  {finding['state']:8}{finding['priority']}  {finding['title']}{report}")
        if "summary" in finding:
            lines += [f"      {line}" for line in finding["summary"].splitlines()]
    if (used := result.usage).get("requests"):
        cost = "at an unknown price" if used["cost_usd"] is None else f"${used['cost_usd']:,.4f}"
        tokens = used["input_tokens"] + used["output_tokens"]
        lines.append(
            f"Model: {used['model']}, requests {used['requests']}, tokens {tokens:,}, {cost}"
        )
    if result.notebook:
        lines.append(f"Notebook: {result.notebook}")
    return "\n".join(lines)
