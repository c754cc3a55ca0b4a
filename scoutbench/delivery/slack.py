"""Posting to Slack with `chat.postMessage`."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from time import monotonic, sleep
from zoneinfo import ZoneInfo

from scoutbench.delivery.destinations import Slack
from scoutbench.delivery.failure import DeliveryError
from scoutbench.delivery.http import post
from scoutbench.delivery.letters import compose
from scoutbench.delivery.slack_posts import SlackWriter, posts
from scoutbench.domain.outbox import Message
from scoutbench.domain.records import Json
from scoutbench.settings import secret

_INERT = {"parse": "none", "link_names": False, "unfurl_links": False, "unfurl_media": False}
_THROTTLES = ("ratelimited", "rate_limited")
_ADVICE = {
    "invalid_auth not_authed token_revoked token_expired account_inactive": "Renew the token.",
    "missing_scope not_allowed_token_type no_permission": "Use a bot token with chat:write.",
    "not_in_channel": "Invite the app to the channel.",
    "channel_not_found": "Check the name or id, and invite the app if the channel is private.",
    "is_archived restricted_action restricted_action_read_only_channel": "Use another channel.",
    "user_not_found user_disabled cannot_dm_bot": "Check the member id.",
    "messages_tab_disabled": "Turn on the app's Messages tab.",
    "invalid_blocks msg_too_long msg_blocks_too_long": "Read the report in the inbox.",
}
# Any other code may pass by itself, so it is tried again.
_FINAL = {code: advice for codes, advice in _ADVICE.items() for code in codes.split()}


class SlackSender:
    """Remembers when it last posted to each channel, to keep to Slack's rate."""

    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._posted: dict[str, float] = {}

    def send(self, slack: Slack, message: Message, earlier: Json) -> Iterator[Json]:
        """Yields the progress after each post. `earlier` is that of the report's first message."""
        letter = compose(message, SlackWriter(), self._zone)
        bodies = posts(letter, threaded=slack.thread_reports)
        progress, refusals = dict(message.progress), []
        for recipient in slack.recipients:
            start = {"channel": recipient, **earlier.get(recipient, {}), "posts": 0}
            state = progress.get(recipient, start)
            try:
                for body in bodies[state["posts"] :]:
                    state = self._post(slack, recipient, body, state)
                    progress = {**progress, recipient: state}
                    yield progress
            except DeliveryError as error:
                # One person who cannot be reached must not keep the report from the others.
                if not error.final:
                    raise
                refusals.append(f"{recipient}: {error}")
        if refusals:
            raise DeliveryError(" ".join(refusals), final=True)

    def _post(self, slack: Slack, recipient: str, body: Json, state: Json) -> Json:
        request = {**body, **_INERT, "channel": state["channel"]}
        if thread := state.get("thread"):
            # An update joins its report's thread, and shows in the channel too.
            request |= {"thread_ts": thread, "reply_broadcast": state["posts"] == 0}
        if recipient in self._posted:
            ready = self._posted[recipient] + slack.seconds_between_posts
            sleep(max(0, ready - monotonic()))
        try:
            answer = _call(slack, request)
        finally:
            self._posted[recipient] = monotonic()
        return {
            "channel": answer.get("channel", state["channel"]),
            "thread": thread or answer.get("ts"),
            "posts": state["posts"] + 1,
        }


def _call(slack: Slack, request: Json) -> Json:
    content, wait = post(
        f"{slack.api_url.rstrip('/')}/chat.postMessage",
        json.dumps(request).encode(),
        {"Authorization": f"Bearer {secret(slack.token_env).strip()}"},
    )
    try:
        answer = dict(json.loads(content))
    except (ValueError, TypeError):
        raise DeliveryError("The answer did not come from Slack's API.") from None
    if answer.get("ok") is True:
        return answer
    code = str(answer.get("error"))
    code = code if re.fullmatch(r"[a-z_]{1,60}", code) else "an unknown error"
    raise DeliveryError(
        f"Slack answered {code}. {_FINAL.get(code, '')}".strip(),
        final=code in _FINAL,
        retry_after=timedelta(minutes=1) if wait is None and code in _THROTTLES else wait,
    )
