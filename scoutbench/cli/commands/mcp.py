"""Serving a coding assistant."""

import sys
from pathlib import Path

import click

from scoutbench.cli.output import show, table
from scoutbench.cli.root import cli, json_option, open_bench
from scoutbench.errors import import_extra
from scoutbench.mcp.scopes import SCOPES

_WAIT_SECONDS = 45
"""Many clients give up on a call after a minute."""
_SCOPES = "\b\nScopes:\n" + "\n".join(f"  {name:14}{what}" for name, what in SCOPES.items())


@cli.group(invoke_without_command=True, epilog=_SCOPES)
@click.option(
    "--allow",
    "scopes",
    multiple=True,
    type=click.Choice(list(SCOPES)),
    metavar="SCOPE",
    help="Grant a scope. With none, the server only reads.",
)
@click.option(
    "--wait-seconds",
    "wait",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=_WAIT_SECONDS,
    metavar="SECONDS",
    help=f"After this long ({_WAIT_SECONDS} by default), a call answers with a job to wait for.",
)
@click.option("--print-config", is_flag=True, help="Print the JSON that makes a client start this.")
@click.pass_context
def mcp(context: click.Context, scopes: tuple[str, ...], wait: float, print_config: bool) -> None:
    """Serve a coding assistant, over MCP on stdio."""
    if context.invoked_subcommand:
        return
    bench = open_bench()
    import_extra("mcp", "mcp")
    if print_config:
        # A client starts it from any folder, and without this shell's PATH.
        arguments = ["-P", "-m", "scoutbench", "-C", str(bench.workspace.root), "mcp"]
        arguments += [word for scope in scopes for word in ("--allow", scope)]
        arguments += [] if wait == _WAIT_SECONDS else ["--wait-seconds", f"{wait:g}"]
        server = {"command": sys.executable, "args": arguments}
        show({"mcpServers": {"scoutbench": server}}, True, "")
        return
    from scoutbench.mcp.server import serve

    if sys.stdin.isatty():
        click.echo("Waiting for an MCP client on stdin. See --print-config.", err=True)
    serve(bench, scopes, wait)


@mcp.command("install-skills")
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Overwrite copies that differ from the shipped ones.")
@json_option
def install_skills(directory: Path, replace: bool, as_json: bool) -> None:
    """Copy the skills for assistants into DIRECTORY. Such as .claude/skills."""
    from scoutbench.mcp.guides import install

    copies = install(directory.expanduser(), replace=replace)
    kept = any(copy.state == "kept" for copy in copies)
    advice = "\nA kept copy differs from the shipped one. --replace overwrites it." * kept
    show(copies, as_json, table(copies, ("name", "state", "path")) + advice)
