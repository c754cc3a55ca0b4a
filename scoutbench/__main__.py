"""The `scoutbench` command."""

import sys

_RUN_NOTEBOOKS = ("backtest", "run", "test")


def main() -> None:
    arguments = sys.argv[1:]
    command = _command(arguments)
    if command == "signal":
        from scoutbench.journal.signals import send_if_plain

        if send_if_plain(arguments):
            return
    elif command in _RUN_NOTEBOOKS and not {"-h", "--help"}.intersection(arguments):
        from scoutbench.running.engine import warm

        warm()  # the template loads on another core, while this process loads the rest

    from scoutbench.cli import cli

    cli()


def _command(arguments: list[str]) -> str | None:
    while arguments and arguments[0].startswith(("-C", "--now")):
        arguments = arguments[2 if arguments[0] in ("-C", "--now") else 1 :]
    return arguments[0] if arguments else None


if __name__ == "__main__":
    main()
