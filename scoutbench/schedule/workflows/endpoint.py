"""`[endpoint]`: where triggers arrive over HTTP, and the secret that signs them."""

from contextlib import suppress
from dataclasses import dataclass

from standardwebhooks import Webhook
from standardwebhooks.webhooks import EmptyWebhookSecretError

from scoutbench.errors import InvalidError
from scoutbench.schedule.workflows.service import MAX_EVENT_BYTES
from scoutbench.settings import secret

_SHORTEST_SECRET = 32
"""In base64, the 24 bytes that Standard Webhooks asks for at least."""


@dataclass(frozen=True, kw_only=True)
class EndpointSettings:
    enabled: bool = False
    secret_env: str = ""
    host: str = "127.0.0.1"
    port: int = 8787
    max_bytes: int = 65_536

    def __post_init__(self) -> None:
        if self.enabled and not self.secret_env:
            raise InvalidError("secret_env must name the variable that holds the signing secret.")
        if not (self.host and 0 <= self.port < 2**16 and 0 < self.max_bytes <= MAX_EVENT_BYTES):
            raise InvalidError(
                f"Give a host, a port up to 65535, and max_bytes from 1 to {MAX_EVENT_BYTES:,}."
            )

    def verifier(self) -> Webhook:
        value = secret(self.secret_env)
        with suppress(ValueError, EmptyWebhookSecretError):
            if len(value.removeprefix("whsec_")) >= _SHORTEST_SECRET:
                return Webhook(value)
        raise InvalidError(
            f"{self.secret_env} must hold at least 24 random bytes in base64. "
            "Make them with `openssl rand -base64 32`."
        )
