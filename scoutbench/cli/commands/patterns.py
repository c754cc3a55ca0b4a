"""The patterns that a scout can start from, and the bar that it is held to."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, fail_if, json_option, open_bench, root_options
from scoutbench.domain.records import to_json
from scoutbench.locating import find_root

if TYPE_CHECKING:
    from scoutbench.authoring.patterns import Pattern


@cli.command()
@click.argument("name", required=False)
@json_option
def patterns(name: str | None, as_json: bool) -> None:
    """List the patterns to start a scout from, or explain one."""
    from scoutbench.authoring.patterns import patterns

    root = find_root(root_options()["directory"])
    if name:
        [one] = patterns(root, name)
        return show(one, as_json, _explained(one))
    found = patterns(root)
    more = "`scoutbench patterns NAME` explains a pattern's parameters."
    return show(found, as_json, "\n\n".join([*map(_entry, found), more]))


@cli.command()
@click.argument("names", nargs=-1, metavar="[NAME_OR_FOLDER]...")
@click.option("--static", is_flag=True, help="Only read the files: run no query and no notebook.")
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@json_option
def lint(names: tuple[str, ...], static: bool, strict: bool, as_json: bool) -> None:
    """Check scouts' files, and that they fit the data. A folder needs no workspace."""
    from scoutbench.lint import lint_folder

    folders = [name for name in names if name in (".", "..") or Path(name).name != name]
    named = [name for name in names if name not in folders]
    flaws = [flaw for folder in folders for flaw in lint_folder(Path(folder))]
    if named or not folders:
        flaws += open_bench().lint(*named, static=static)
    errors = sum(flaw.severity == "error" for flaw in flaws)
    lines = [f"{f.severity:9}{f.scout}: {f.where} [{f.rule}]\n{'':9}{f.message}" for f in flaws]
    tally = f"Errors: {errors}. Warnings: {len(flaws) - errors}." if flaws else "Nothing to fix."
    show(flaws, as_json, "\n".join([*lines, tally]))
    fail_if(bool(flaws if strict else errors))


def _entry(pattern: "Pattern") -> str:
    names = ", ".join(parameter.name for parameter in pattern.parameters)
    lines = (pattern.use_when, f"Parameters: {names or 'none'}")
    body = (fill(line, 96, initial_indent="  ", subsequent_indent="    ") for line in lines)
    return "\n".join([f"{pattern.name}: {pattern.title}", *body])


def _explained(pattern: "Pattern") -> str:
    rows = [
        {"parameter": p.name, "default": to_json(p.default), "meaning": p.help}
        for p in pattern.parameters
    ]
    return "\n\n".join(
        [
            f"{pattern.title}. {pattern.use_when}\n{pattern.description}",
            table(rows, ("parameter", "default", "meaning"), empty="It has no parameters."),
            f"Next: scoutbench new NAME --from {pattern.name} [-p KEY VALUE]...",
        ]
    )
