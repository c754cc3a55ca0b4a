"""Putting messages in the outbox, inside the transaction that gives rise to them."""

from datetime import datetime

from scoutbench.domain.outbox import Message
from scoutbench.domain.records import Json, new_id
from scoutbench.store import Db


def enqueue(
    db: Db,
    destinations: Json,
    kind: str,
    payload: Json,
    now: datetime,
    *,
    scout: str | None = None,
    report_id: str | None = None,
) -> None:
    """One message for each entry of an `output_destinations` map."""
    db.insert(
        *(
            Message(
                id=new_id(),
                destination=name,
                overrides=overrides,
                kind=kind,
                scout=scout,
                report_id=report_id,
                payload=payload,
                created_at=now,
            )
            for name, overrides in destinations.items()
        )
    )
