"""The `scoutbench` command."""


def main() -> None:
    from scoutbench.cli import cli

    cli()


if __name__ == "__main__":
    main()
