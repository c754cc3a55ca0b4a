"""Errors that a user can act on. Each message says what happened and what to do next."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType


class ScoutbenchError(Exception):
    """Base of every error that the faces show without a traceback."""


class InvalidError(ScoutbenchError, ValueError):
    """The input is malformed, ambiguous or past a limit."""


class NotFoundError(ScoutbenchError, LookupError):
    """Nothing has that name or id."""


class RefusedError(ScoutbenchError):
    """The request is well formed, but a gate, scope or budget forbids it."""


class BusyError(ScoutbenchError):
    """The database cannot be used for now: another process holds it, or its disk is full."""


class QueryError(ScoutbenchError):
    """A SQL statement could not be run."""


class StaleError(ScoutbenchError):
    """A table that has to be fresh has stopped receiving rows."""

    def __init__(self, table: str, message: str) -> None:
        super().__init__(table, message)
        self.table = table
        self.message = message

    def __str__(self) -> str:
        return self.message


def describe_error(error: Exception) -> str:
    """Our own errors speak for themselves; any other needs its type."""
    own = isinstance(error, ScoutbenchError)
    return str(error) if own else f"{type(error).__name__}: {error}"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error: the near match, else what exists."""
    from difflib import get_close_matches

    names = sorted(known)
    if close := get_close_matches(name, names, n=1):
        return f" Did you mean {close[0]!r}?"
    if not names:
        return ""
    return f" Known: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        checkout = Path(__file__).parent.parent
        source = checkout if (checkout / "pyproject.toml").exists() else "path/to/scoutbench"
        raise RefusedError(
            f"This needs the {extra!r} extra. Install it with: pip install '{source}[{extra}]'"
        ) from error
