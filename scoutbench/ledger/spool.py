"""Outcomes that found the database held wait here, on disk, for the next writer."""

from contextlib import suppress

from scoutbench.domain.records import to_json
from scoutbench.domain.runs import Outcome, RunResult
from scoutbench.domain.validation import adapter
from scoutbench.errors import BusyError
from scoutbench.ledger.commit import commit_or_fail
from scoutbench.store import write_atomically
from scoutbench.workspace import Workspace


def commit_or_spool(workspace: Workspace, outcome: Outcome) -> RunResult:
    """Commit after whatever is waiting. If the database is held, keep the outcome and say so."""
    try:
        drain(workspace)
        return commit_or_fail(workspace.store, outcome, workspace.root)[1]
    except BusyError as error:
        ticket = outcome.ticket
        order = f"{ticket.now:%Y%m%d%H%M%S%f}-{ticket.slot or ticket.now:%Y%m%d%H%M}-{ticket.scout}"
        try:
            write_atomically(workspace.spool / f"{order}-{ticket.id}.json", to_json(outcome))
        except OSError:
            raise BusyError(
                f"Run {ticket.id} of {ticket.scout} could not be saved, so the next run will look "
                f"at the same rows. {error}"
            ) from None
        raise BusyError(
            f"Run {ticket.id} of {ticket.scout} has finished, and the next command will commit "
            f"it. {error}"
        ) from None


def drain(workspace: Workspace) -> None:
    for path in sorted(workspace.spool.glob("*.json")):
        with suppress(FileNotFoundError):  # another process committed it just now
            try:
                outcome = adapter(Outcome).validate_json(path.read_bytes())
            except ValueError:  # set aside, or it would block every later commit
                path.replace(path.with_suffix(".unreadable"))
                continue
            commit_or_fail(workspace.store, outcome, workspace.root)
            path.unlink()
