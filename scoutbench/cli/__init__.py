"""The command line. Each module in `commands` adds its commands to `cli` when imported."""

import pkgutil
from importlib import import_module

from scoutbench.cli import commands
from scoutbench.cli.root import cli

for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}")

__all__ = ["cli"]
