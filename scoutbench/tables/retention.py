"""How long a table's rows are kept. An idle tick reads this, so it imports nothing heavy."""

from datetime import datetime, timedelta

from scoutbench.domain.clock import Clock, parse_duration
from scoutbench.errors import InvalidError
from scoutbench.settings import FILE_NAME
from scoutbench.workspace import Workspace

GRACE = timedelta(days=1)
"""How long a retired file stays, for a query or a backtest that began before it was retired."""


def retention_cutoffs(workspace: Workspace) -> dict[str, datetime]:
    """For each table in `[retention.tables]`, in lower case, the time of its oldest kept row."""
    spans = workspace.settings.sections.get("retention", {}).get("tables", {})
    where = f"{FILE_NAME} [retention.tables]"
    if not isinstance(spans, dict):
        raise InvalidError(f'{where} must be a section of lines such as events = "400d".')
    # A clock that is set into the future must not delete anything.
    now = min(workspace.now(), Clock.wall())
    cutoffs = {}
    for table, span in spans.items():
        try:
            kept = parse_duration(span)
        except InvalidError as error:
            raise InvalidError(f"{where}: {table}: {error}") from None
        if kept < timedelta(days=1):  # `6m` is six minutes, not six months
            raise InvalidError(f"{where}: {table} is {span!r}, under a day. Give days, as in 180d.")
        # Whole days, so that a file is rewritten at most once a day.
        cutoffs[table.lower()] = (now - kept).replace(hour=0, minute=0, second=0, microsecond=0)
    return cutoffs


def has_expired(workspace: Workspace) -> bool:
    """Whether a table has rows past its retention, or a retired file has had its grace."""
    cutoffs = retention_cutoffs(workspace)
    with workspace.store.read() as db:
        tables = db.rows(
            "select lower(table_name) as name, min(retired_at) as retired, min(first) "
            "filter (retired_at is null and stamp is null) as first from data_files group by 1"
        )
    return any(
        (table["retired"] and table["retired"] < Clock.wall() - GRACE)
        or (table["first"] and table["first"] < cutoffs.get(table["name"], table["first"]))
        for table in tables
    )
