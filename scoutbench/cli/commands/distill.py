"""Distilling skills from observed work, and keeping data queries as recipes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from scoutbench.cli.output import details, show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench, parameter_option

if TYPE_CHECKING:
    from scoutbench.distill.records import Draft, Observation
    from scoutbench.distill.trace import Trace
    from scoutbench.services.recipes import Recipe
    from scoutbench.workbench import Workbench

trace_argument = click.argument("file", metavar="TRACE.json", type=click.File("rb"))
agent_option = click.option("--agent", default="", metavar="NAME", help="Who or what did the work.")


@cli.group()
def distill() -> None:
    """Turn work that is repeated, verified and liked into skills."""


@distill.command()
@trace_argument
@json_option
def judge(file: BinaryIO, as_json: bool) -> None:
    """Say whether a trace may become a skill. It needs no workspace. `-` reads stdin."""
    from scoutbench.distill import policy

    found = policy.judge(_trace(file))
    show(found, as_json, f"{found.decision} ({found.task_kind}): {found.why}.")


@distill.command()
@json_option
def status(as_json: bool) -> None:
    """Show the switches under [distill] in scoutbench.toml."""
    service = open_bench().distill
    counts = {"candidates": len(service.candidates()), "drafts_waiting": len(service.drafts())}
    found = vars(service.switches) | counts
    show(found, as_json, details(found))


@distill.command()
@trace_argument
@agent_option
@click.option("--ref", help="The work's own id. Observing it again replaces its observation.")
@json_option
def observe(file: BinaryIO, agent: str, ref: str | None, as_json: bool) -> None:
    """Record a trace of work that was done elsewhere."""
    _show_observation(open_bench().distill.observe(_trace(file), agent=agent, ref=ref), as_json)


@distill.command()
@click.argument("observation_id", metavar="ID")
@click.argument("signal")
@json_option
def feedback(observation_id: str, signal: str, as_json: bool) -> None:
    """Give an observation a SIGNAL.

    That is keep, like, copy, reuse, correction, or your own words.
    """
    _show_observation(open_bench().distill.feedback(observation_id, signal), as_json)


@distill.command()
@click.option("--source", help="agent, mcp, task, workbench or trace.")
@click.option("--candidate", metavar="ID", help="Only those of this candidate.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=100, metavar="N", help="At most this many."
)
@json_option
def observations(as_json: bool, **filters: Any) -> None:
    """List observations, newest first."""
    bench = open_bench()
    empty = "None." if bench.distill.switches.observe else "None. Observing is off."
    _show_all(bench, bench.distill.observations(**filters), as_json, empty)


@distill.command()
@click.argument("candidate_id", metavar="[ID]", required=False)
@json_option
def candidates(candidate_id: str | None, as_json: bool) -> None:
    """List the groups of like work. With an ID, show what one lacks for an automatic draft."""
    bench = open_bench()
    if candidate_id:
        found = bench.distill.candidate(candidate_id)
        show(found, as_json, details(found, zone=bench.workspace.zone))
    else:
        _show_all(bench, bench.distill.candidates(), as_json, "No candidates.")


@distill.command()
@click.argument("file", metavar="[TRACE.json]", type=click.File("rb"), required=False)
@click.option("--candidate", metavar="ID", help="A candidate, in place of a trace.")
@agent_option
@json_option
def save(file: BinaryIO | None, candidate: str | None, agent: str, as_json: bool) -> None:
    """Save this as a skill: draft it, if the policy allows."""
    if bool(file) == bool(candidate):
        raise click.UsageError("Give either a trace or --candidate ID.")
    service = open_bench().distill
    draft = (
        service.save(_trace(file), agent=agent) if file else service.save_candidate(candidate or "")
    )
    _show_draft(draft, as_json)


@distill.command()
@click.argument("draft_id", metavar="[ID]", required=False)
@click.option("--all", "every", is_flag=True, help="The accepted and dismissed ones too.")
@json_option
def drafts(draft_id: str | None, every: bool, as_json: bool) -> None:
    """List the drafts that wait for you, or show one."""
    bench = open_bench()
    if draft_id:
        _show_draft(bench.distill.draft(draft_id), as_json)
    else:
        _show_all(bench, bench.distill.drafts(every=every), as_json, "No drafts.")


@distill.command()
@click.argument("draft_id", metavar="ID")
@click.option("--name", metavar="NAME", help="The skill's name. [the draft's]")
@click.option("--description", help="What it is for, and when to use it. [the draft's]")
@json_option
def accept(draft_id: str, as_json: bool, **changes: str | None) -> None:
    """Make a draft a skill, which starts disabled."""
    draft = open_bench().distill.accept(draft_id, **changes)
    enable = f"`scoutbench config {draft.name} enabled=true`"
    show(draft, as_json, f"Wrote skills/{draft.name}/SKILL.md. Edit it, then run {enable}.")


@distill.command()
@click.argument("draft_id", metavar="ID")
@json_option
def dismiss(draft_id: str, as_json: bool) -> None:
    """Drop a draft, and suppress its candidate."""
    draft = open_bench().distill.dismiss(draft_id)
    show(draft, as_json, f"Dismissed {draft.name}.")


@cli.group()
def recipe() -> None:
    """Keep queries with their definition, fields and checks."""


@recipe.command("add")
@click.argument("name")
@click.option("--definition", required=True, help="What it means, in words.")
@click.option("--query", metavar="SQL", help="A SELECT, with $names for its parameters.")
@click.option("--from", "repeated", metavar="ID", help="A query that `recipe suggest` lists.")
@click.option("--measure", metavar="SQL", help="A SQL aggregate, in place of a query.")
@click.option("--table", metavar="NAME", help="The table that the measure is over. [events]")
@click.option("--where", metavar="SQL", help="Which rows the measure counts.")
@click.option(
    "--dimension",
    "dimensions",
    multiple=True,
    metavar="SQL",
    help="A way to break the measure down.",
)
@parameter_option
@click.option("--grain", metavar="DURATION", help="Its bucket. [1d]")
@click.option("--owner", metavar="NAME", help="Who answers for it. [you]")
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="SQL",
    help="A condition on its rows. [count(*) > 0]",
)
@json_option
def add_recipe(name: str, repeated: str | None, as_json: bool, **body: Any) -> None:
    """Draft or revise a recipe. -p gives a parameter its default."""
    if sum(map(bool, (repeated, body["query"], body["measure"]))) != 1:
        raise click.UsageError("Give one of --query, --measure and --from.")
    recipes = open_bench().recipes
    body |= {"query": recipes.suggestion(repeated).query} if repeated else {}
    given = {key: value for key, value in body.items() if value is not None}
    _show_recipe(recipes.save(name, **given), as_json)


@recipe.command("list")
@json_option
def list_recipes(as_json: bool) -> None:
    """List the recipes, as draft, approved or flagged."""
    bench = open_bench()
    _show_all(bench, bench.recipes.list(), as_json, "No recipes.")


@recipe.command("check")
@click.argument("name")
@json_option
def check_recipe(name: str, as_json: bool) -> None:
    """Show a recipe and run its checks. Exit with 1 if one fails or its schema has changed."""
    found = open_bench().recipes.check(name)
    _show_recipe(found, as_json)
    fail_if(bool(found.problems))


@recipe.command("approve")
@click.argument("name")
@json_option
def approve_recipe(name: str, as_json: bool) -> None:
    """Put a recipe in the metric catalog, if its checks pass. It is pinned to today's schema."""
    show(open_bench().recipes.approve(name), as_json, f"{name} is in the metric catalog.")


@recipe.command("remove")
@click.argument("name")
@json_option
def remove_recipe(name: str, as_json: bool) -> None:
    """Remove a recipe, from the metric catalog too."""
    show(open_bench().recipes.remove(name), as_json, f"Removed recipe {name}.")


@recipe.command()
@json_option
def suggest(as_json: bool) -> None:
    """List the observed queries that keep coming back."""
    bench = open_bench()
    _show_all(bench, bench.recipes.suggestions(), as_json, "No observed query has been repeated.")


def _trace(file: BinaryIO) -> "Trace":
    from scoutbench.distill.trace import Trace

    return Trace.parse(file.read(), getattr(file, "name", "The trace"))


def _show_all(bench: "Workbench", rows: Sequence[Any], as_json: bool, empty: str) -> None:
    columns = rows[0].HEADLINE if rows else ()
    show(rows, as_json, table(rows, columns, zone=bench.workspace.zone, empty=empty))


def _show_observation(seen: "Observation", as_json: bool) -> None:
    from scoutbench.distill.policy import explain

    show(seen, as_json, f"{seen.id}  {seen.decision} ({seen.task_kind}): {explain(seen.reasons)}.")


def _show_draft(draft: "Draft", as_json: bool) -> None:
    head = f"Draft {draft.id}, {draft.name} ({draft.status})\n{draft.description}"
    then = f"\nMake it a skill with `scoutbench distill accept {draft.id}`."
    show(draft, as_json, f"{head}\n\n{draft.body}{then if draft.status == 'waiting' else ''}")


def _show_recipe(found: "Recipe", as_json: bool) -> None:
    facts = {k: v for k, v in vars(found).items() if k not in ("query", "problems", "updated_at")}
    ready = found.status == "draft" and not found.problems
    then = [f"Approve it with `scoutbench recipe approve {found.name}`."] * ready
    show(found, as_json, "\n\n".join([details(facts), found.query, *found.problems, *then]))
