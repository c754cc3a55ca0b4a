"""Putting messages in the outbox, inside the transaction that gives rise to them."""

from datetime import datetime

from scoutbench.domain.config import Config
from scoutbench.domain.outbox import Message
from scoutbench.domain.records import Json, new_id
from scoutbench.settings import Settings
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
    first = db.value("select coalesce(max(sequence), 0) + 1 from outbox")
    db.insert(
        *(
            Message(
                id=new_id(),
                sequence=sequence,
                destination=name,
                overrides=overrides,
                kind=kind,
                scout=scout,
                report_id=report_id,
                payload=payload,
                created_at=now,
            )
            for sequence, (name, overrides) in enumerate(destinations.items(), first)
        )
    )


def notice_destinations(settings: Settings) -> Json:
    """Those with `notices = true`."""
    known = settings.sections.get("destinations", {})
    return {name: {} for name, one in known.items() if isinstance(one, dict) and one.get("notices")}


def notify_owner(
    db: Db, settings: Settings, config: Config, title: str, text: str, now: datetime
) -> bool:
    """Send plain text to a scout's owner, and say whether there was anywhere to send it.

    It goes to the destination that has the owner's name. Without one, it goes to the scout's
    own destinations and to those with `notices = true`.
    """
    known = settings.sections.get("destinations", {})
    if config.owner and config.owner in known:
        destinations: Json = {config.owner: {}}
    else:
        destinations = notice_destinations(settings) | config.output_destinations
    payload = {"title": title, "text": text, "scout": config.name, "owner": config.owner}
    enqueue(db, destinations, "notice", payload, now, scout=config.name)
    return bool(destinations)
