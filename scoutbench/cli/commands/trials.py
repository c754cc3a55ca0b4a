"""Rubrics, and private trials of a scout's variants."""

from collections.abc import Callable, Sequence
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

if TYPE_CHECKING:
    from scoutbench.trials import Rubric
    from scoutbench.trials.trial import Trial

Command = Callable[..., None]
_FILE = click.Path(dir_okay=False, path_type=Path)
_CRITERION_COLUMNS = ("id", "enabled", "grader", "pass_condition")


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


_model_option = click.option(
    "--with-model", "model", is_flag=True, help="Ask the workspace's model as well."
)
_budget_option = click.option(
    "--budget-usd", type=float, metavar="USD", help="The most that a model may cost."
)
_limit_option = click.option(
    "--budget-usd", type=float, required=True, metavar="USD", help="The most to spend."
)
_id_argument = click.argument("trial_id", metavar="ID")
_terms = _options(
    click.argument("name"),
    click.option(
        "--variants", required=True, type=_FILE, help="A JSON list of {label, parameters, ...}."
    ),
    click.option(
        "--from", "start", metavar="TIME", help="The first slot; without it, run once, now."
    ),
    click.option("--to", "end", metavar="TIME", help="Slots fall before this; by default now."),
    click.option("--every", metavar="DURATION", help="Use this gap, not the scout's own schedule."),
    click.option(
        "--repeats", type=int, metavar="N", help="Run each variant this often; by default once."
    ),
    click.option(
        "--plant",
        "plants",
        multiple=True,
        metavar="JSON",
        callback=lambda _ctx, _option, texts: [read_value(text) for text in texts] or None,
        help="A planted incident, as for backtest. One without times is the model for the probes.",
    ),
    click.option(
        "--probes",
        type=int,
        metavar="N",
        help="How many changes to plant, one at a time; 40 by default.",
    ),
    click.option(
        "--tolerance",
        type=float,
        metavar="NUMBER",
        help="How many more other reports a week a winner may file; 2 by default.",
    ),
    _budget_option,
)
_how = _options(
    click.option("--cluster", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="Cores to use; by default all."
    ),
    click.option("--html", "page", type=_FILE, help="Also export the trial to this file."),
    json_option,
)


@cli.group()
def rubric() -> None:
    """Edit the criteria that a scout's trials are graded on."""


@rubric.command("show")
@click.argument("name")
@json_option
def show_rubric(name: str, as_json: bool) -> None:
    """Show a scout's rubric. Its --json can be edited and given to `rubric save`."""
    _show_rubric(open_bench().rubrics.get(name), as_json)


@rubric.command()
@click.argument("name")
@_model_option
@json_option
def generate(name: str, model: bool, as_json: bool) -> None:
    """Suggest criteria from the scout's files and past runs. Nothing is saved."""
    found = open_bench().rubrics.generate(name, model=model)
    show(
        found,
        as_json,
        table(found.criteria, _CRITERION_COLUMNS, empty="Nothing beyond the defaults."),
    )


@rubric.command()
@click.argument("name")
@_model_option
@json_option
def adopt(name: str, model: bool, as_json: bool) -> None:
    """Save the suggested criteria, so that a trial can start."""
    _show_rubric(open_bench().rubrics.adopt(name, model=model), as_json)


@rubric.command("save")
@click.argument("name")
@click.argument("file", type=_FILE)
@json_option
def save_rubric(name: str, file: Path, as_json: bool) -> None:
    """Save the `criteria` in a JSON FILE. The rubric must still be at the file's `revision`."""
    _show_rubric(open_bench().rubrics.load(name, file), as_json)


@rubric.command("set")
@click.argument("name")
@click.argument("criterion")
@click.argument("assignments", nargs=-1, required=True, metavar="KEY=VALUE...")
@json_option
def set_criterion(name: str, criterion: str, assignments: tuple[str, ...], as_json: bool) -> None:
    """Add or change one criterion. As in `rubric set checkout clarity enabled=false`."""
    _show_rubric(
        open_bench().rubrics.set(name, criterion, **read_assignments(assignments)), as_json
    )


@rubric.command("remove")
@click.argument("name")
@click.argument("criterion")
@json_option
def remove_criterion(name: str, criterion: str, as_json: bool) -> None:
    """Remove a criterion. The six defaults can only be disabled."""
    _show_rubric(open_bench().rubrics.remove(name, criterion), as_json)


@cli.group()
def trial() -> None:
    """Compare variants of a scout in private."""


@trial.command()
@_terms
@json_option
def setup(name: str, variants: Path, as_json: bool, **options: Any) -> None:
    """Say whether a trial can start, and what it will take."""
    found = open_bench().trials.setup(name, variants, **_given(options))
    show(found, as_json, str(found))
    fail_if(not found.ready)


@trial.command("run")
@_terms
@click.option(
    "--id", metavar="ID", help="Name the trial. Started again, it carries on or gives its result."
)
@_how
def run_trial(name: str, variants: Path, page: Path | None, as_json: bool, **options: Any) -> None:
    """Run a scout and its variants, and say which is better."""
    with progress("Trial") as advance:
        result = open_bench().trials.run(name, variants, progress=advance, **_given(options))
    _conclude(result, page, as_json)


@trial.command()
@_id_argument
@_budget_option
@_how
def resume(trial_id: str, page: Path | None, as_json: bool, **options: Any) -> None:
    """Carry on with a trial that stopped. Finished runs are not repeated."""
    with progress("Trial") as advance:
        result = open_bench().trials.resume(trial_id, progress=advance, **options)
    _conclude(result, page, as_json)


@trial.command()
@click.argument("name")
@parameter_option
@click.option("--notebook", type=_FILE, help="Run this notebook in place of the scout's.")
@click.option("--model", metavar="NAME", help="Use this model.")
@click.option("--reasoning-effort", help="Use this reasoning effort.")
@_budget_option
@json_option
def once(name: str, budget_usd: float | None, as_json: bool, **variant: Any) -> None:
    """Make one private run now, without grading.

    It runs on a copy of the live memory and reports.
    """
    bench = open_bench()
    result = bench.trials.once(name, variant, budget_usd=budget_usd)
    lines = [f"{run.status}: {run.summary}\nNotebook: {run.notebook}" for run in result.runs]
    lines.append(table(result.reports, ("priority", "status", "title"), empty="No reports."))
    show(result, as_json, "\n".join(lines))
    fail_if(bool(result.failures))


@trial.command("list")
@click.argument("name", required=False)
@json_option
def list_trials(name: str | None, as_json: bool) -> None:
    """List the saved trials, newest first."""
    bench = open_bench()
    found = bench.trials.list(name)
    rows = [vars(row) | {"runs": f"{row.slots_done:,} of {row.slots:,}"} for row in found]
    columns = ("id", "scout", "created_at", "status", "runs", "applied", "labels")
    show(found, as_json, table(rows, columns, zone=bench.workspace.zone, empty="No trials."))


@trial.command("show")
@_id_argument
@json_option
def show_trial(trial_id: str, as_json: bool) -> None:
    """Show a trial's comparison, with the scores given since it ran."""
    found = open_bench().trials.get(trial_id)
    show(found, as_json, lambda: _describe(found))


@trial.command()
@_id_argument
@click.argument("label")
@click.argument("criterion")
@json_option
def evidence(trial_id: str, label: str, criterion: str, as_json: bool) -> None:
    """Show one variant's verdicts on a criterion, with reasons."""
    bench = open_bench()
    found = bench.trials.get(trial_id).evidence(label, criterion)
    rows = [
        vars(entry) | vars(grade) for entry, grade in found if grade.verdict != "not_applicable"
    ]
    columns = ("now", "verdict", "reason", "evidence")
    show(rows, as_json, table(rows, columns, zone=bench.workspace.zone, empty="It never applied."))


@trial.command()
@_id_argument
@click.argument("criteria", nargs=-1, required=True, metavar="CRITERION...")
@_limit_option
@json_option
def judge(trial_id: str, criteria: tuple[str, ...], budget_usd: float, as_json: bool) -> None:
    """Get a model's second opinion on some criteria. It shows how far the graders agree."""
    found = open_bench().trials.judge(trial_id, criteria, budget_usd=budget_usd)
    show(found, as_json, lambda: _describe(found))


@trial.command()
@_id_argument
@click.argument("label")
@click.argument("criterion")
@_limit_option
@json_option
def prefer(trial_id: str, label: str, criterion: str, budget_usd: float, as_json: bool) -> None:
    """Ask a model whether LABEL or the baseline did better. It compares them slot by slot."""
    found = open_bench().trials.prefer(trial_id, label, criterion, budget_usd=budget_usd)
    show(found, as_json, str(found))


@trial.command()
@_id_argument
@click.argument("label", required=False)
@json_option
def apply(trial_id: str, label: str | None, as_json: bool) -> None:
    """Make the winner, or the variant LABEL, the scout.

    It refuses if the scout has changed since the trial.
    """
    trials = open_bench().trials
    config = trials.apply(trial_id, label)
    found = trials.get(trial_id)
    undo = f"scoutbench rollback {config.short_name} {found.plan.version}"
    show(config, as_json, f"{found.diff(found.row.applied or '')}\n\nApplied. To undo: {undo}")


@trial.command("export")
@_id_argument
@click.argument("file", type=_FILE)
@json_option
def export_trial(trial_id: str, file: Path, as_json: bool) -> None:
    """Write a trial, with its evidence, as one HTML file."""
    path = open_bench().trials.export(trial_id, file)
    show({"path": path}, as_json, f"Wrote {path}.")


@trial.command("remove")
@_id_argument
@json_option
def remove_trial(trial_id: str, as_json: bool) -> None:
    """Delete a trial and its scores."""
    removed = open_bench().trials.remove(trial_id)
    show(removed, as_json, f"Removed trial {removed.id}.")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _show_rubric(found: "Rubric", as_json: bool) -> None:
    show(found, as_json, f"{table(found.criteria, _CRITERION_COLUMNS)}\n\n{found.standing}")


def _conclude(result: "Trial", page: Path | None, as_json: bool) -> None:
    show(result, as_json, lambda: _describe(result))
    if page:
        say(f"Wrote {open_bench().trials.export(result.id, page)}.", err=as_json)
    all_failed = all(0 < standing.runs == standing.failures for standing in result.variants)
    fail_if(result.status != "done" or all_failed)


def _describe(found: "Trial") -> str:
    from scoutbench.trials import display

    if not found.finished:
        return repr(found)
    grid = [
        {"pass · fail · unknown · n/a": criterion.id}
        | {s.label: display.counts_text(s.criteria[criterion.id]) for s in found.variants}
        for criterion in found.plan.rubric.enabled
    ]
    agreed = [display.agreement_text(found, one) for one in found.comparison.agreements]
    parts = [
        found.scope,
        _table(display.standing_rows(found)),
        _table(grid),
        f"{_table(display.difference_rows(found))}\n{display.method(found)}",
        "\n".join([*agreed, *found.caveats]),
        found.sentence,
    ]
    if found.winner not in (None, found.plan.labels[0]) and not found.row.applied:
        parts.append(f"Next: scoutbench trial apply {found.id}")
    return "\n\n".join(filter(None, parts))


def _table(rows: Sequence[dict[str, Any]]) -> str:
    return table(rows, list(rows[0]))
