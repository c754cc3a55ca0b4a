"""What the doctor found."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from scoutbench.domain.records import Listing
from scoutbench.errors import describe_error

Status = Literal["ok", "warning", "failure"]


@dataclass(frozen=True)
class Diagnosis:
    area: str
    subject: str
    status: Status
    detail: str
    next_step: str | None = None


class Checkup(Listing[Diagnosis]):
    SHOWN = 500

    @property
    def ok(self) -> bool:
        """Whether nothing failed. Warnings do not count."""
        return all(found.status != "failure" for found in self)

    @property
    def headline(self) -> str:
        statuses = [found.status for found in self]
        counts = ((statuses.count(status), status) for status in ("failure", "warning"))
        troubles = [f"{count} {status}{'s' * (count > 1)}" for count, status in counts if count]
        return f"{' and '.join(troubles)}." if troubles else "Everything is in order."


@dataclass(frozen=True)
class Sheet:
    """Where the checks of one area write."""

    checkup: Checkup
    area: str

    def ok(self, subject: str, detail: str) -> None:
        self.checkup.append(Diagnosis(self.area, subject, "ok", detail))

    def warn(self, subject: str, detail: str, next_step: str) -> None:
        self.checkup.append(Diagnosis(self.area, subject, "warning", detail, next_step))

    def fail(self, subject: str, detail: str, next_step: str) -> None:
        self.checkup.append(Diagnosis(self.area, subject, "failure", detail, next_step))

    @contextmanager
    def trying(
        self, subject: str, next_step: str, note: Callable[[str, str, str], None] | None = None
    ) -> Iterator[None]:
        """An error ends the block and is noted, by default as a failure."""
        try:
            yield
        except Exception as error:
            (note or self.fail)(subject, describe_error(error), next_step)
