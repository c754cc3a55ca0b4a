"""Calling a webhook, signed as the Standard Webhooks specification says."""

import json

from standardwebhooks import Webhook as Signer
from standardwebhooks.webhooks import EmptyWebhookSecretError

from scoutbench.delivery.destinations import Webhook
from scoutbench.delivery.failure import DeliveryError
from scoutbench.delivery.http import post
from scoutbench.domain.clock import Clock
from scoutbench.domain.outbox import Message
from scoutbench.domain.records import Json
from scoutbench.settings import secret

_TYPES = {"notice": "scout.notice", "event": "workflow.matched"}


def send_webhook(webhook: Webhook, message: Message) -> None:
    """The id is the same on every attempt, so a receiver can drop a repeat."""
    event = {
        "type": _TYPES.get(message.kind, message.kind),
        "timestamp": message.created_at.isoformat(),
        "data": _light(message.payload) if message.kind.startswith("report.") else message.payload,
    }
    # Receivers refuse a signature that is minutes old, so this one time ignores `--now`.
    body, identity, signed_at = json.dumps(event), f"msg_{message.id}", Clock.wall()
    headers = {
        "webhook-id": identity,
        "webhook-timestamp": str(int(signed_at.timestamp())),
        "webhook-signature": signer(webhook).sign(identity, signed_at, body),
    }
    post(webhook.address(), body.encode(), headers)


def signer(webhook: Webhook) -> Signer:
    try:
        return Signer(secret(webhook.secret_env).strip())
    except (ValueError, EmptyWebhookSecretError):
        raise DeliveryError(
            f"{webhook.secret_env} is not a signing secret: whsec_ and then base64. "
            "`scoutbench destination secret` makes one."
        ) from None


def _light(report: Json) -> Json:
    """Without charts and evidence rows, which can run to megabytes."""
    evidence = [{k: v for k, v in piece.items() if k != "rows"} for piece in report["evidence"]]
    return {k: v for k, v in report.items() if k != "charts"} | {"evidence": evidence}
