"""Request in, outcome out. Whatever the notebook does, this returns an outcome."""

import os
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from scoutbench.domain.effects import Effects
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json, plain
from scoutbench.domain.runs import Outcome, Ticket
from scoutbench.errors import RefusedError, ScoutbenchError
from scoutbench.journal import ABORTED
from scoutbench.ledger.activity import log_change
from scoutbench.ledger.request import Request
from scoutbench.ledger.view import LedgerView, Question
from scoutbench.running import engine
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.reaching import OUTSIDE_WRITE
from scoutbench.running.session import RunSession
from scoutbench.settings import Settings
from scoutbench.shipped import AGENT_NOTEBOOK
from scoutbench.skills.notebook import parse_notebook
from scoutbench.store import Store

# Model clients read these without the settings naming them.
_IMPLICIT_SECRETS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
_SHORTEST_SECRET = 6
_UNMISTAKABLE_SECRET = 12
_SUMMARY_LENGTH = 500


def supervise(
    request: Request,
    store: Store,
    *,
    notebook: str | None = None,
    worker: "engine.Worker | None" = None,
    folder: Path | None = None,
) -> Outcome:
    """Execute a request, in a fresh process or on `worker`, answering its lookups from `store`.

    The executed notebook is written to `notebook`, a path inside the workspace, if one is given.
    `folder` holds the skill's files, where they are not those of the saved scout.
    """
    ticket, config, root = request.ticket, request.config, request.world.root
    try:
        request.skill.check_parameters(ticket.parameters)
    except ScoutbenchError as error:
        return failure(ticket, str(error))
    folder = folder or root / "skills" / config.name
    session = RunSession(request, secret_values(request.world.settings))
    job = engine.Job(
        notebook=request.skill.notebook or _agent_notebook(),
        parameters=ticket.parameters,
        session=session,
        cwd=folder if folder.is_dir() else root,
        deadline_seconds=config.deadline_minutes * 60,
        memory_mb=config.memory_mb,
        kernel=config.kernel,
        output=root / notebook if notebook else None,
        secrets=session.secrets,
    )
    session.note_start(config.deadline_minutes * 60)
    try:
        execution = (worker or engine).execute(job, partial(_answer, store, session))
    except BaseException as error:
        session.note_end(ABORTED, f"Its supervisor was stopped by {type(error).__name__}.")
        raise
    if execution.result is None:  # the work did not live to write its own end
        session.note_end(ABORTED, execution.error or execution.ended)
    outcome = execution.result or Outcome(ticket=ticket, status="failed")
    if execution.ended != "finished" and outcome.status != "blocked":
        failed = failure(ticket, execution.error or execution.ended)
        outcome = replace(
            outcome, status="failed", summary=failed.summary, error=failed.error, effects=Effects()
        )
    kept = notebook if job.output and job.output.exists() else None
    return _scrubbed(replace(outcome, notebook=kept, seconds=execution.seconds), job.secrets)


def _answer(store: Store, session: RunSession, question: Question) -> Any:
    ticket, (method, arguments) = session.request.ticket, question
    if method != OUTSIDE_WRITE:
        return LedgerView(store, ticket.now).answer(question)
    # It cannot be rolled back, so it is on record before it is made, even if the run then dies.
    tool, given = arguments
    author = Author(name=ticket.scout, now=ticket.now, scout=ticket.scout, run_id=ticket.id)
    with store.transaction() as db:
        log_change(db, author, "outside write", tool, None, Redactor(session.secrets).value(given))
    return None


def failure(ticket: Ticket, error: str) -> Outcome:
    summary = " ".join(error.split())[:_SUMMARY_LENGTH]
    return Outcome(ticket=ticket, status="failed", summary=summary, error=error[:20_000])


def secret_values(settings: Settings) -> list[str]:
    values = (os.environ.get(name, "") for name in (*settings.secret_names(), *_IMPLICIT_SECRETS))
    return sorted({v for v in values if len(v) >= _SHORTEST_SECRET}, key=len, reverse=True)


def refuse_secrets(settings: Settings, given: object) -> None:
    """For what is stored just as it was given: settings, parameters and a run's note."""
    # A short secret may also be an ordinary word.
    redactor = Redactor(s for s in secret_values(settings) if len(s) >= _UNMISTAKABLE_SECRET)
    if redactor.value(value := plain(given)) != value:
        raise RefusedError(
            "That holds a secret, which would be stored. Give the name of its environment "
            "variable instead, and read the variable in the notebook."
        )


def _scrubbed(outcome: Outcome, secrets: list[str]) -> Outcome:
    mask, ticket = Redactor(secrets).value, outcome.ticket
    ticket = replace(ticket, parameters=mask(ticket.parameters), note=mask(ticket.note))
    said = ("summary", "error", "effects", "queries", "unrewindable", "remarks")
    return replace(outcome, ticket=ticket, **{name: mask(getattr(outcome, name)) for name in said})


@cache
def _agent_notebook() -> Json:
    return parse_notebook(AGENT_NOTEBOOK.read_bytes(), AGENT_NOTEBOOK.name)
