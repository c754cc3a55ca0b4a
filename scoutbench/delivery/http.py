"""One JSON POST: it follows no redirect, and ends within a deadline whatever the server does."""

import threading
import urllib.request
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse

from scoutbench.delivery.destinations import is_loopback
from scoutbench.delivery.failure import DeliveryError
from scoutbench.domain.clock import Clock

TIMEOUT_SECONDS = 15.0
MAX_ANSWER_BYTES = 1_000_000
MAX_RETRY_AFTER = timedelta(days=1)
_THROTTLED = timedelta(minutes=1)
_FINAL, _OVERLOADED = (410, 413), (429, 502, 504)


def post(url: str, body: bytes, headers: dict[str, str]) -> tuple[bytes, timedelta | None]:
    """The body of a 2xx answer and its `Retry-After`. Anything else is a `DeliveryError`."""
    common = {"Content-Type": "application/json; charset=utf-8", "User-Agent": "scoutbench"}
    request = urllib.request.Request(url, body, common | headers)
    answer: Future[tuple[HTTPResponse, bytes]] = Future()
    # A socket's timeout starts again with each byte, so it alone does not bound a slow answer.
    threading.Thread(target=_exchange, args=(request, answer), daemon=True).start()
    try:
        response, content = answer.result(TIMEOUT_SECONDS)
    except TimeoutError:
        raise DeliveryError(f"No answer within {TIMEOUT_SECONDS:g} seconds.") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        raise DeliveryError(f"The connection failed: {reason}.") from None
    status, wait = response.status, retry_after(response.headers.get("Retry-After", ""))
    if 200 <= status < 300:
        return content, wait
    advice = " Redirects are not followed: set the final address." if status // 100 == 3 else ""
    raise DeliveryError(
        f"The receiver answered HTTP {status}.{advice}",
        final=status in _FINAL,
        retry_after=_THROTTLED if status in _OVERLOADED and wait is None else wait,
    )


def retry_after(header: str) -> timedelta | None:
    """The wait that a `Retry-After` header asks for, as seconds or as a date."""
    with suppress(ValueError, OverflowError):
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            moment = parsedate_to_datetime(header)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - Clock.wall()).total_seconds()
        return timedelta(seconds=min(max(seconds, 0), MAX_RETRY_AFTER.total_seconds()))
    return None


def _exchange(request: urllib.request.Request, answer: Future[tuple[HTTPResponse, bytes]]) -> None:
    try:
        # Unlike the default opener, this one has no handler for redirects, errors or `file:`.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.HTTPHandler())
        if request.type == "https":
            opener.add_handler(urllib.request.HTTPSHandler())
        if not is_loopback(request.full_url):
            opener.add_handler(urllib.request.ProxyHandler())
        with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
            answer.set_result((response, response.read(MAX_ANSWER_BYTES)))
    except Exception as error:
        answer.set_exception(error)
