"""The workbench's panels. Each takes a workbench, or opens the nearest one, and shows itself.

They load on first use, so that a scout that only wants `%%sql` never pays for ipywidgets.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scoutbench.widgets.backtest import Backtest as Backtest
    from scoutbench.widgets.distill import Distill as Distill
    from scoutbench.widgets.explore import Explore as Explore
    from scoutbench.widgets.fleet import Fleet as Fleet
    from scoutbench.widgets.inbox import Inbox as Inbox
    from scoutbench.widgets.lab import Lab as Lab
    from scoutbench.widgets.start import Start as Start
    from scoutbench.widgets.tasks import Tasks as Tasks
    from scoutbench.widgets.trials import Rubric as Rubric
    from scoutbench.widgets.trials import Trials as Trials

_HOMES = {
    "Backtest": "backtest",
    "Distill": "distill",
    "Explore": "explore",
    "Fleet": "fleet",
    "Inbox": "inbox",
    "Lab": "lab",
    "Rubric": "trials",
    "Start": "start",
    "Tasks": "tasks",
    "Trials": "trials",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
