"""Turning repeated, verified and liked work into skills, and data queries into recipes.

`policy` judges a `trace`, `observations` keeps the verdicts, `candidates` groups them and `drafts`
writes them up. The calls here are for code that does observable work. While observing is off they
import nothing more, and they never raise. Call them outside any transaction.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from scoutbench.distill.switches import Switches
from scoutbench.errors import describe_error
from scoutbench.workspace import Workspace

__all__ = ["observe", "observed_query", "react"]

Document = Mapping[str, Any]


def observe(
    workspace: Workspace,
    source: str,
    trace: Document | Callable[[], Document],
    *,
    agent: str = "",
    ref: str | None = None,
) -> None:
    """Record the policy's verdict on some work. The same `ref` again replaces its observation."""
    with _harmless():
        if Switches.of(workspace).observe:
            from scoutbench.distill.observations import record
            from scoutbench.distill.trace import Trace

            read = Trace.of(trace() if callable(trace) else trace)
            record(workspace, source, read, agent=agent, ref=ref)


def react(workspace: Workspace, source: str, ref: str, feedback: str) -> None:
    """Add what the user made of that work later, if it was observed."""
    with _harmless():
        if Switches.of(workspace).observe:
            from scoutbench.distill.observations import add_feedback, observation_id

            add_feedback(workspace, observation_id(source, ref), feedback)


@contextmanager
def observed_query(workspace: Workspace, query: str) -> Iterator[None]:
    """Observe the block as one query that a person ran."""

    def note(error: Exception | None) -> None:
        step = {"tool": "sql", "ok": not error, "note": str(error or query)}
        observe(workspace, "workbench", {"intent": query, "steps": [step]})

    try:
        yield
    except Exception as error:
        note(error)
        raise
    note(None)


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the work that is observed has its own result
        logging.getLogger(__name__).warning("Not observed. %s", describe_error(error))
