"""The outbox as people and the scheduler see it. Senders are imported only when one is needed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from scoutbench.delivery.destinations import destination_names, read_destination
from scoutbench.domain.outbox import STATUSES, Message
from scoutbench.domain.records import Json, Listing, new_id
from scoutbench.domain.validation import one_of
from scoutbench.errors import BusyError, InvalidError, RefusedError
from scoutbench.settings import FILE_NAME, Settings
from scoutbench.store import Db
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.delivery.courier import Courier

SECONDS_PER_DESTINATION = 20.0
KEPT = timedelta(days=90)

# Messages that have failed least go first, so one that always fails holds up no others.
_DUE = """
with pending as (
    select id, destination, sequence, attempts, throttled,
        coalesce(next_attempt_at > ? and next_attempt_wall > ?, false) as waiting
    from outbox where status = 'pending'
)
select destination, list(id order by attempts, sequence) as ids from pending
where not waiting
    and destination not in (select destination from pending where waiting and throttled)
group by destination order by destination
"""


@dataclass(frozen=True)
class DestinationInfo:
    name: str
    type: str
    target: str
    error: str | None = None


@dataclass(frozen=True)
class Outbox:
    workspace: Workspace

    def flush(self, seconds: float = SECONDS_PER_DESTINATION) -> Listing[Message]:
        """Send what is due, for about `seconds` a destination, and return what was attempted.

        A failed delivery is recorded, not raised. While another process is flushing or holds
        the database, the messages stay for a later flush.
        """
        attempted: Listing[Message] = Listing()
        with suppress(Timeout, BusyError):
            if not self._due():
                return attempted
            # The system frees this lock when its holder dies, so it needs no lease.
            with FileLock(self.workspace.data / "outbox.lock", timeout=0):
                courier = self._courier()
                for lane in self._due():
                    attempted.extend(courier.deliver(lane["ids"], seconds))
                with self.workspace.store.transaction() as db:
                    db.execute(
                        "delete from outbox where status in ('sent', 'dropped') and created_at < ?",
                        min(self.workspace.now(), self.workspace.clock.wall()) - KEPT,
                    )
        return attempted

    def list(self, status: str | None = None, limit: int | None = None) -> Listing[Message]:
        """Messages, newest first."""
        statuses = [one_of(status, "status", STATUSES)] if status else [*STATUSES]
        return self._fetch("where status in ? order by sequence desc limit ?", statuses, limit)

    def dead_letters(self) -> Listing[Message]:
        """Messages that were given up on. They stay until they are retried or discarded."""
        return self.list("dead")

    def failing(self) -> Listing[Message]:
        """Messages that have failed, and will be tried again."""
        return self._fetch("where status = 'pending' and error is not null order by sequence desc")

    def retry(self, *ids: str) -> Listing[Message]:
        """Make these messages due now, with their attempts reset. By default, all dead letters."""
        fresh = {"attempts": 0, "next_attempt_at": None, "throttled": False}
        with self.workspace.store.transaction() as db:
            return Listing(db.update(m, status="pending", **fresh) for m in _unsent(db, ids))

    def discard(self, *ids: str) -> Listing[Message]:
        """Give up on these messages for good. By default, all dead letters."""
        gone: Json = {"payload": {}, "next_attempt_at": None}
        with self.workspace.store.transaction() as db:
            return Listing(db.update(m, status="dropped", **gone) for m in _unsent(db, ids))

    def destinations(self) -> Listing[DestinationInfo]:
        """What the settings define, each with its mistake if it has one."""
        found: Listing[DestinationInfo] = Listing()
        settings = self._settings()
        for name in destination_names(settings):
            try:
                destination = read_destination(settings, name)
                found.append(DestinationInfo(name, destination.type, destination.target))
            except InvalidError as error:
                found.append(DestinationInfo(name, "", "", str(error)))
        return found

    def test(self, destination: str, **overrides: object) -> None:
        """Send a test notice at once, outside the outbox. Raises if it does not arrive."""
        text = f"The workspace {self.workspace.root.name} can reach the destination {destination}."
        message = Message(
            id=new_id(),
            destination=destination,
            overrides=overrides,
            kind="notice",
            payload={"title": "A test from scoutbench", "text": text},
            created_at=self.workspace.now(),
        )
        for _ in self._courier().send(message, {}):
            pass

    def _due(self) -> Sequence[Json]:
        with self.workspace.store.read() as db:
            if not db.value("select count(*) from outbox where status = 'pending'"):
                return []
            return db.rows(_DUE, self.workspace.now(), self.workspace.clock.wall())

    def _fetch(self, clause: str, *values: object) -> Listing[Message]:
        with self.workspace.store.read() as db:
            return db.fetch(Message, clause, *values)

    def _settings(self) -> Settings:
        """Read afresh, so that a corrected destination reaches a scheduler that is running."""
        return Settings.read(self.workspace.root / FILE_NAME)

    def _courier(self) -> "Courier":
        from scoutbench.delivery.courier import Courier

        return Courier(self.workspace, self._settings())


def _unsent(db: Db, ids: Sequence[str]) -> Sequence[Message]:
    if not ids:
        return db.fetch(Message, "where status = 'dead' order by sequence")
    messages = [db.find(Message, prefix, "message") for prefix in ids]
    for message in messages:
        if message.status not in ("pending", "dead"):
            raise RefusedError(f"Message {message.id} was already {message.status}.")
    return messages
