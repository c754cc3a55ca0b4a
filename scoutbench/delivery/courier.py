"""Taking messages to one destination, and writing down how each attempt went."""

import time
from collections.abc import Iterator
from datetime import timedelta

from scoutbench.delivery.apprise import send_apprise
from scoutbench.delivery.destinations import Apprise, Slack, Webhook, addressed
from scoutbench.delivery.failure import DeliveryError
from scoutbench.delivery.slack import SlackSender
from scoutbench.delivery.webhook import send_webhook
from scoutbench.domain.outbox import MAX_ATTEMPTS, Message
from scoutbench.domain.records import Json
from scoutbench.errors import BusyError, ScoutbenchError
from scoutbench.settings import Settings
from scoutbench.workspace import Workspace

MAX_FAILURES_IN_A_ROW = 3
_HIDDEN = ("dismissed", "suppressed")
_NO_WAIT = {"next_attempt_at": None, "next_attempt_wall": None, "throttled": False}


class Courier:
    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace = workspace
        self._settings = settings
        self._slack = SlackSender(workspace.zone)

    def deliver(self, ids: list[str], seconds: float) -> Iterator[Message]:
        """Attempt these in order until time is up, the destination seems down or it says stop."""
        deadline, failures = time.monotonic() + seconds, 0
        for message_id in ids:
            if (message := self._attempt(message_id, deadline)) is None:
                continue
            yield message
            failures = failures + 1 if message.status == "pending" else 0
            if message.throttled or failures >= MAX_FAILURES_IN_A_ROW:
                return
            if time.monotonic() >= deadline:
                return

    def send(self, message: Message, earlier: Json) -> Iterator[Json]:
        """Send with no bookkeeping, yielding the progress of a message that has parts."""
        match destination := addressed(self._settings, message.destination, message.overrides):
            case Slack():
                yield from self._slack.send(destination, message, earlier)
            case Webhook():
                send_webhook(destination, message)
            case Apprise():
                yield from send_apprise(destination, message, self._workspace.zone)

    def _attempt(self, message_id: str, deadline: float) -> Message | None:
        # The attempt is written down first: if the database takes no writes, nothing is sent
        # that could not be marked as sent.
        with self._workspace.store.transaction() as db:
            message = db.first(Message, "where id = ? and status = 'pending'", message_id)
            if message is None:
                return None
            older = db.fetch(
                Message,
                "where destination = ? and report_id = ? and sequence < ? order by sequence",
                message.destination,
                message.report_id,
                message.sequence,
            )
            if any(other.status == "pending" for other in older):
                return None
            status = db.value("select status from reports where id = ?", message.report_id)
            if status in _HIDDEN and not message.progress:
                return self._close(message, "dropped", f"The report was {status} first.")
            message = db.update(message, attempts=message.attempts + 1)
            message = self._postpone(message, "The attempt was interrupted.")
        try:
            for progress in self.send(message, older[0].progress if older else {}):
                overdue = time.monotonic() >= deadline
                rest = {"attempts": 0, "error": None, **_NO_WAIT} if overdue else {}
                message = self._save(message, progress=progress, **rest)
                if overdue:
                    return message
        except BusyError:
            raise
        except DeliveryError as error:
            return self._fail(message, str(error), error.final, error.retry_after)
        except ScoutbenchError as error:
            # A missing secret or section is not final: the next tick may well have it.
            return self._fail(message, str(error))
        except Exception as error:
            # One message must not stop the rest. A library's own words might quote a secret.
            return self._fail(message, f"Sending raised {type(error).__name__}.")
        return self._close(message, "sent", None)

    def _fail(
        self, message: Message, reason: str, final: bool = False, asked: timedelta | None = None
    ) -> Message:
        if final or message.attempts >= MAX_ATTEMPTS:
            return self._save(message, status="dead", error=reason, **_NO_WAIT)
        return self._postpone(message, reason, asked)

    def _postpone(self, message: Message, reason: str, asked: timedelta | None = None) -> Message:
        wait, clock = max(message.backoff(), asked or timedelta()), self._workspace.clock
        return self._save(
            message,
            error=reason,
            throttled=asked is not None,
            next_attempt_at=clock.now() + wait,
            next_attempt_wall=clock.wall() + wait,
        )

    def _close(self, message: Message, status: str, reason: str | None) -> Message:
        return self._save(message, status=status, error=reason, payload={}, **_NO_WAIT)

    def _save(self, message: Message, **changes: object) -> Message:
        with self._workspace.store.transaction() as db:
            return db.update(message, **changes)
