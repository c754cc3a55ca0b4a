"""Deleting what nobody will open again. Runs, reports and the notebooks behind reports stay."""

from dataclasses import dataclass, field
from datetime import timedelta

from scoutbench.errors import InvalidError
from scoutbench.workspace import Workspace

MAX_DAYS = 36_500

_PRUNABLE = """
select id, notebook from runs
where notebook is not null
    and "now" < if(status in ('ok', 'noop'), $1, $2)
    and id not in (select run_id from reports where run_id is not null)
    and id not in (select run_id from timeline where run_id is not null)
    and id not in (select arg_max(id, "now") from runs group by scout)
"""


@dataclass(frozen=True, kw_only=True)
class Retention:
    quiet_days: float = 14
    """How long the notebook and query log of a run with nothing to report are kept."""
    history_days: float = 90
    """The same for a run that was not ok, and for triggers, observations and patrol records."""
    tables: dict[str, str] = field(default_factory=dict)
    """How long each table keeps its rows. Syncing the sources applies it."""

    def __post_init__(self) -> None:
        if not (0 <= self.quiet_days <= MAX_DAYS and 0 <= self.history_days <= MAX_DAYS):
            raise InvalidError(f"quiet_days and history_days are from 0 to {MAX_DAYS:,}.")


def prune(workspace: Workspace) -> None:
    retention, now = workspace.settings.section("retention", Retention), workspace.now()
    quiet = now - timedelta(days=retention.quiet_days)
    history = now - timedelta(days=retention.history_days)
    with workspace.store.read() as db:
        runs = db.rows(_PRUNABLE, quiet, history)
    # Files go first: if this is cut short, the next day's round still knows of the rest.
    for run in runs:
        (workspace.root / run["notebook"]).unlink(missing_ok=True)
    with workspace.store.transaction() as db:
        if ids := [run["id"] for run in runs]:
            db.execute("update runs set notebook = null where id in (select unnest(?))", ids)
            db.execute("delete from query_logs where run_id in (select unnest(?))", ids)
        db.execute("delete from observations where created_at < ?", history)
        db.execute("delete from work where ended_at < ?", history)
        db.execute("delete from triggers where status != 'pending' and created_at < ?", history)
