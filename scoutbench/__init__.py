"""Write a watcher as a notebook, prove it on history, and read one report per real problem.

Names load on first use, so that quick commands never pay for polars or papermill.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scoutbench.errors import ScoutbenchError

if TYPE_CHECKING:
    from scoutbench.analysis import *  # noqa: F403
    from scoutbench.running.current import current_run
    from scoutbench.workbench import Workbench, init, open

__all__ = ["ScoutbenchError", "Workbench", "current_run", "init", "open"]

_HOMES = {
    "Workbench": "workbench",
    "init": "workbench",
    "open": "workbench",
    "current_run": "running.current",
}


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext scoutbench` adds the `%%sql` magic."""
    shell.register_magics(import_module("scoutbench.widgets.magic").Sql)


def __getattr__(name: str) -> Any:
    from importlib.util import find_spec

    # `from scoutbench import store` asks here first; that must not load the toolkit.
    if name in _HOMES or not (name.startswith("_") or find_spec(f"scoutbench.{name}")):
        home = import_module(f"scoutbench.{_HOMES.get(name, 'analysis')}")
        if hasattr(home, name):
            return getattr(home, name)
    raise AttributeError(f"module 'scoutbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *import_module("scoutbench.analysis").__all__])
