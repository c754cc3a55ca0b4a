"""E-mail, Teams, Discord and the other services that apprise knows."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from scoutbench.delivery.destinations import Apprise
from scoutbench.delivery.failure import DeliveryError
from scoutbench.delivery.http import TIMEOUT_SECONDS
from scoutbench.delivery.letters import PlainWriter, compose
from scoutbench.domain.outbox import Message
from scoutbench.domain.records import Json
from scoutbench.errors import import_extra
from scoutbench.settings import secret

_URGENCY = {"P0": "failure", "P1": "failure", "P2": "warning"}


def send_apprise(destination: Apprise, message: Message, zone: ZoneInfo) -> Iterator[Json]:
    """Yields the progress after each of the variable's addresses, which spaces separate."""
    apprise = import_extra("apprise", "apprise")
    letter = compose(message, PlainWriter(), zone)
    body = "\n\n".join(filter(None, (letter.byline, *letter.paragraphs, letter.footer)))
    progress, failures = dict(message.progress), []
    for number, address in enumerate(secret(destination.url_env).split(), 1):
        if (key := str(number)) in progress:
            continue
        notifier = apprise.Apprise()
        if not notifier.add(address):
            failures.append(f"Address {number} in {destination.url_env} is not an apprise URL.")
            continue
        with notifier.notify(
            title=letter.title,
            body=body or letter.title,
            body_format="text",
            notify_type=_URGENCY.get(message.payload.get("priority", ""), "info"),
            timeout=TIMEOUT_SECONDS,
        ) as result:
            arrived = bool(result)
        if arrived:
            progress = {**progress, key: True}
            yield progress
        else:
            failures.append(f"Address {number} ({notifier[0].service_name}) did not take it.")
    if failures or not progress:
        raise DeliveryError(" ".join(failures) or f"{destination.url_env} holds no address.")
