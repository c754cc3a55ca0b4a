"""The root command, and the options that many commands share."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from scoutbench.domain.validation import read_value as read_value
from scoutbench.errors import ScoutbenchError

if TYPE_CHECKING:
    from scoutbench.workbench import Workbench

# The commands, in the order in which a user meets them.
HEADINGS = {
    "Start": "demo init lab doctor",
    "Bring data": "load sources sync profile schema sql",
    "Write a scout": "patterns new config run lint scouts fleet versions rollback remove",
    "Prove it": "backtest incident sweep sensitivity test rubric trial",
    "Schedule it": "serve tick schedule precheck runs health workflow trigger signal",
    "Read reports": "inbox show resolve dismiss snooze reopen rate comment assign check task",
    "Share reports": "destination outbox export",
    "Steer scouts": "note memory metric alert annotation view recipe activity revert",
    "Work with models": "ask mcp distill",
    "Look after the workspace": "backup restore snapshot compact drop",
}


class _Root(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, self.commands))
        room = formatter.width - 6 - widest
        for heading, names in HEADINGS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    (name.ljust(widest), self.commands[name].get_short_help_str(room))
                    for name in names.split()
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ScoutbenchError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Root, name="scoutbench", context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "directory", metavar="DIR", help="The workspace; by default the nearest one.")
@click.option("--now", metavar="TIME", help="Set the clock for this command (ISO 8601).")
@click.version_option(package_name="scoutbench")
def cli(directory: str | None, now: str | None) -> None:
    """Write a watcher as a notebook, prove it on history, and read one report per real problem."""


def root_options() -> dict[str, Any]:
    return click.get_current_context().find_root().params


def open_bench() -> "Workbench":
    """The workbench that `-C` and `--now` describe."""
    from scoutbench.workbench import open

    options = root_options()
    return open(options["directory"], now=options["now"])


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")

limit_option = click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help="At most this many. [50; all with --json]",
)


def listed_limit(limit: int | None, as_json: bool) -> int | None:
    """What `limit_option` means."""
    return 50 if limit is None and not as_json else limit


parameter_option = click.option(
    "-p",
    "--parameter",
    "parameters",
    nargs=2,
    multiple=True,
    metavar="KEY VALUE",
    callback=lambda _ctx, _option, pairs: {key: read_value(value) for key, value in pairs},
    help="Set a notebook parameter; VALUE is JSON where it parses, else text.",
)


def read_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` arguments as a dict."""
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise click.UsageError(f"Expected KEY=VALUE, got {assignment!r}.")
        values[key.strip()] = read_value(value)
    return values


def fail_if(failed: bool) -> None:
    """Exit with 1 after a result that is itself a failure has been printed."""
    if failed:
        sys.exit(1)
