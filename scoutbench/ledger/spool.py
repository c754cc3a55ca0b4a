"""Outcomes that found the database held wait here, on disk, for the next writer."""

from scoutbench.domain.records import to_json
from scoutbench.domain.runs import Outcome, RunResult
from scoutbench.domain.validation import adapter
from scoutbench.errors import BusyError
from scoutbench.ledger.commit import commit
from scoutbench.store import write_atomically
from scoutbench.workspace import Workspace


def commit_or_spool(workspace: Workspace, outcome: Outcome) -> RunResult:
    """Commit after whatever is waiting. If the database is held, keep the outcome and say so."""
    try:
        drain(workspace)
        return commit(workspace.store, outcome, workspace.root)
    except BusyError as error:
        ticket = outcome.ticket
        order = f"{ticket.now:%Y%m%d%H%M%S%f}-{ticket.slot or ticket.now:%Y%m%d%H%M}-{ticket.scout}"
        write_atomically(workspace.spool / f"{order}-{ticket.id}.json", to_json(outcome))
        raise BusyError(
            f"Run {ticket.id} of {ticket.scout} has finished, and the next command will commit "
            f"it. {error}"
        ) from None


def drain(workspace: Workspace) -> None:
    for path in sorted(workspace.spool.glob("*.json")):
        try:
            content = path.read_bytes()
        except FileNotFoundError:  # another process committed it just now
            continue
        commit(workspace.store, adapter(Outcome).validate_json(content), workspace.root)
        path.unlink(missing_ok=True)
