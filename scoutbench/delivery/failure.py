"""Why a message did not arrive."""

from datetime import timedelta

from scoutbench.errors import ScoutbenchError


class DeliveryError(ScoutbenchError):
    """Its text is stored and shown, so it never holds a secret or the receiver's own words."""

    def __init__(
        self, reason: str, *, final: bool = False, retry_after: timedelta | None = None
    ) -> None:
        super().__init__(reason)
        self.final = final
        """Whether trying again is pointless until a person changes something."""
        self.retry_after = retry_after
