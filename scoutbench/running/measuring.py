"""Measuring the follow-up checks that are due, against any ledger and at any time."""

import math
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from scoutbench.domain.checks import Check
from scoutbench.domain.objects import Author, Metric, Saved
from scoutbench.domain.reports import HARNESS
from scoutbench.errors import InvalidError, ScoutbenchError
from scoutbench.ledger import checks
from scoutbench.ledger.metrics import measure_metric, require_metric
from scoutbench.ledger.request import World
from scoutbench.ledger.scouts import find_config
from scoutbench.ledger.view import LedgerView
from scoutbench.store import Store

if TYPE_CHECKING:
    import polars as pl

    from scoutbench.tables.reader import Reader


def measure_checks(store: Store, world: World, now: datetime) -> None:
    """Settle the due `metric_threshold` checks, and end the checks that can no longer be run."""
    view, author = LedgerView(store, now), Author(name=HARNESS, now=now)
    with store.read() as db:
        due = checks.due_checks(db, "metric_threshold", now)
        lapsed = checks.lapsed(db, now)
    for check in due:
        try:
            reader = world.reader(now, view.table)
            verdict, reason = _judge(check, reader, view.objects("metric"))
        except ScoutbenchError as error:
            verdict, reason = "error", str(error)
        with store.transaction() as db:
            # Meanwhile another tick may have settled it, or a person reopened its report.
            if db.find(Check, check.id, "check") == check:
                config = None if world.private else find_config(db, check.scout)
                destinations = config.output_destinations if config else {}
                checks.settle(db, check, verdict, reason, author, destinations)
    if due or lapsed:
        with store.transaction() as db:
            checks.end_lapsed(db, author)


def _judge(check: Check, reader: "Reader", metrics: list[Saved]) -> tuple[str, str]:
    assert check.since is not None
    window = {"since": check.since}
    if check.metric is None:
        value = _number(reader.sql(check.query or "", window, guarded=True, limit=2))
    else:
        bodies = {saved.name: saved.body for saved in metrics}
        require_metric(check.metric, bodies)
        value = _number(measure_metric(Metric(**bodies[check.metric]), reader, check.since))
    if check.traffic is None:
        silence = _silence(reader, check.since)
    elif _number(reader.sql(check.traffic, window, guarded=True, limit=2)):
        silence = None
    else:
        silence = "The traffic query found nothing, so nothing has exercised the fix."
    if silence or value is None:
        return "inconclusive", silence or "There was no value to judge."
    reason = f"Measured {value:,.6g}; expected {check.expectation()}."
    return "passed" if check.holds(value) else "failed", reason


def _silence(reader: "Reader", since: datetime) -> str | None:
    """Why the tables that were just read cannot vouch for the time from `since` on."""
    tables = reader.snapshot.tables
    for name in sorted(reader.tables_read & tables.keys()):
        if tables[name].time is None:
            continue
        if (latest := reader.latest(name)) is None or latest < since:
            return f"The table {name} has no rows in the measured window."
        if (freshness := reader.freshness(name)).stale:
            return freshness.description
    return None


def _number(frame: "pl.DataFrame") -> float | None:
    """The one value of a result, or None where there is none."""
    if "value" in frame.columns:
        frame = frame.select("value")
    if frame.width != 1 or frame.height > 1:
        raise InvalidError("A check's query must give one row, with one column or a `value`.")
    value = frame.item() if frame.height else None
    if value is not None and not isinstance(value, int | float | Decimal):
        raise InvalidError(f"A check's query must give a number, not {frame.dtypes[0]}.")
    return None if value is None or not math.isfinite(value) else float(value)
