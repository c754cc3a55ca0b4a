"""The `scoutbench` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if "signal" in arguments:
        from scoutbench.journal.signals import send_if_plain

        if send_if_plain(arguments):
            return

    from scoutbench.cli import cli

    cli()


if __name__ == "__main__":
    main()
