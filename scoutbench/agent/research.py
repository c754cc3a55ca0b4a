"""A model on a free-form brief, outside any scout. It reads, and changes nothing."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scoutbench.agent.hybrid import investigate
from scoutbench.distill.runs import observe_run
from scoutbench.domain.records import Json
from scoutbench.domain.validation import text
from scoutbench.errors import ScoutbenchError
from scoutbench.ledger.request import current_request
from scoutbench.ledger.scouts import new_config
from scoutbench.ledger.view import LedgerView
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.run import Run
from scoutbench.running.supervisor import secret_values
from scoutbench.skills import MANIFEST, Skill
from scoutbench.workspace import Workspace

MAX_BRIEF = 40_000
MAX_REPORT = 100_000
_SKILL = "---\nname: research\ndescription: Answers one brief.\n---\n"
_FORM = "Answer with a report in Markdown: the conclusion, the evidence, and what is still open."


@dataclass(frozen=True, kw_only=True)
class Findings:
    markdown: str
    """A model's words: render them as untrusted text."""
    usage: Json

    def __str__(self) -> str:
        return self.markdown

    def _repr_html_(self) -> str:
        from scoutbench.render.markdown import markdown_html

        return str(markdown_html(self.markdown))


def research(
    workspace: Workspace,
    brief: str,
    *,
    repository: str | Path | None = None,
    model: str | None = None,
) -> Findings:
    """Have a model work on the workspace's data, the allowed hosts and a repository's commits."""
    question = f"{text(brief, 'The brief', MAX_BRIEF)}\n\n{_FORM}"
    if repository and Path(repository).is_dir():
        repository = Path(repository).resolve()
    config = replace(
        new_config("research", workspace.author()),
        model=model,
        write_scopes=[],
        repositories=[str(repository)] if repository else [],
    )
    request = current_request(workspace, config, Skill.of("research", {MANIFEST: _SKILL}), "manual")
    run = Run(request, LedgerView(workspace.store, request.ticket.now).answer)
    run.supervised = False
    with run.resources, TemporaryDirectory() as scratch:
        run.clones = Path(scratch)  # a worktree is read once, so its clone is not worth keeping
        if repository:
            run.repository()  # a wrong path should cost no request
        answer = investigate(run, question, None, None, limit=MAX_REPORT)
    outcome, redactor = run.outcome(), Redactor(secret_values(workspace.settings))
    # It ran as a dry run so as to write nothing, but it was real work.
    real = replace(outcome, ticket=replace(outcome.ticket, dry_run=False))
    observe_run(workspace, real, intent=brief, answer=answer.text)
    if not answer:
        raise ScoutbenchError(redactor.text(f"There is no report. {' '.join(outcome.remarks)}"))
    return Findings(markdown=redactor.text(answer.text), usage=outcome.usage)
