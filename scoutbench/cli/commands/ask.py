"""`ask`: put one question to the workspace's model."""

import sys

import click

from scoutbench.cli.output import show
from scoutbench.cli.root import cli, json_option, open_bench


@cli.command()
@click.argument("brief")
@click.option("--repo", metavar="PATH", help="A git repository that the model may read.")
@click.option("--model", metavar="NAME", help="Another model than the default.")
@json_option
def ask(brief: str, repo: str | None, model: str | None, as_json: bool) -> None:
    """Have a model look into BRIEF and print a report. It changes nothing. `-` reads stdin."""
    from scoutbench.agent.research import research

    brief = sys.stdin.read() if brief == "-" else brief
    found = research(open_bench().workspace, brief, repository=repo, model=model)
    show(found, as_json, found.markdown)
