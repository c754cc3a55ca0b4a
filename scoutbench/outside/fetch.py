"""One GET, with every hop checked and a deadline that no slow server can stretch."""

import json
import socket
import ssl
import threading
import time
import zlib
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import Message
from html.parser import HTMLParser
from http.client import HTTPConnection, HTTPException
from typing import Any, ClassVar
from urllib.parse import urljoin

from scoutbench.domain.records import Record
from scoutbench.outside.network import Network, ReachError, Target

TIMEOUT_SECONDS = 30.0
MAX_BYTES = 5_000_000
MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True, kw_only=True)
class Page(Record):
    url: str
    """After redirects."""
    status: int
    content_type: str
    headers: dict[str, str] = field(repr=False)
    text: str = field(repr=False)
    seconds: float

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            raise ReachError(f"{self.url} answered HTTP {self.status}, and not in JSON.") from None

    @property
    def readable(self) -> str:
        """The text, less the markup and scripts of an HTML page."""
        if "html" not in self.content_type:
            return self.text
        parser = _Words()
        parser.feed(self.text)
        parser.close()
        lines = (" ".join(line.split()) for line in "".join(parser.words).splitlines())
        return "\n".join(filter(None, lines))


def fetch(
    url: str, network: Network, access: str, headers: Mapping[str, str] | None = None
) -> Page:
    """Any status is a page. `headers` go to the first origin only, as they may hold a token."""
    started = time.monotonic()
    first = target = Target.of(url)
    for _ in range(MAX_REDIRECTS + 1):
        addresses = network.admit(target, access)
        own = dict(headers or {}) if target.origin == first.origin else {}
        status, answer, body = _get(target, addresses, own, started + TIMEOUT_SECONDS)
        if status not in _REDIRECTS or "Location" not in answer:
            return Page(
                url=str(target),
                status=status,
                content_type=answer.get_content_type(),
                headers={name.lower(): value for name, value in answer.items()},
                text=_decoded(body, answer, target),
                seconds=time.monotonic() - started,
            )
        try:
            target = Target.of(urljoin(str(target), answer["Location"]))
        except ValueError:
            raise ReachError(f"{target} redirects to something that is not a web URL.") from None
    raise ReachError(f"{first} redirects more than {MAX_REDIRECTS} times.")


def _get(
    target: Target, addresses: list[str], headers: dict[str, str], deadline: float
) -> tuple[int, Message, bytes]:
    usual = {"Host": target.authority, "User-Agent": "scoutbench", "Accept-Encoding": "gzip"}
    late = ReachError(f"{target} did not answer within {TIMEOUT_SECONDS:g} seconds.")
    try:
        with closing(HTTPConnection(target.host, target.port)) as connection:
            connection.sock = _connect(target, addresses, deadline)
            # A socket's timeout starts again with each byte, so a timer ends a slow answer.
            alarm = threading.Timer(deadline - time.monotonic(), _hang_up, [connection.sock])
            alarm.start()
            try:
                connection.request("GET", target.path, headers=usual | headers)
                with connection.getresponse() as response:
                    body = response.read(MAX_BYTES + 1)
                    missing = response.length
            finally:
                alarm.cancel()
    except (OSError, HTTPException) as error:
        reason = getattr(error, "strerror", None) or type(error).__name__
        failed = ReachError(f"{target} could not be fetched: {reason}.")
        raise (late if time.monotonic() >= deadline else failed) from None
    if time.monotonic() >= deadline:
        raise late
    if missing and len(body) <= MAX_BYTES:
        raise ReachError(f"The answer from {target} was cut off.")
    return response.status, response.headers, body


def _connect(target: Target, addresses: list[str], deadline: float) -> socket.socket:
    seconds = max(deadline - time.monotonic(), 0.001)
    try:
        line = socket.create_connection((addresses[0], target.port), seconds / len(addresses))
    except OSError:
        if len(addresses) == 1:
            raise
        return _connect(target, addresses[1:], deadline)
    line.settimeout(seconds)
    if target.scheme == "http":
        return line
    return ssl.create_default_context().wrap_socket(line, server_hostname=target.host)


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)


def _decoded(body: bytes, answer: Message, target: Target) -> str:
    if len(body) <= MAX_BYTES and answer.get("Content-Encoding", "").lower() == "gzip":
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_BYTES + 1)
        except zlib.error:
            raise ReachError(f"The answer from {target} is not the gzip that it claims.") from None
    if len(body) > MAX_BYTES:
        raise ReachError(f"{target} is larger than {MAX_BYTES // 10**6} MB.")
    charset = answer.get_content_charset("utf-8")
    try:
        return body.decode(charset, errors="replace").removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise ReachError(f"{target} names an unknown encoding, {charset[:40]!r}.") from None


class _Words(HTMLParser):
    _SILENT: ClassVar[set[str]] = {"script", "style", "template", "svg"}
    _INLINE: ClassVar[set[str]] = {"a", "b", "code", "em", "i", "span", "strong", "sub", "sup"}

    def __init__(self) -> None:
        super().__init__()
        self.words: list[str] = []
        self._silenced = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._silenced += tag in self._SILENT
        self._part(tag)

    def handle_endtag(self, tag: str) -> None:
        self._silenced = max(self._silenced - (tag in self._SILENT), 0)
        self._part(tag)

    def handle_data(self, data: str) -> None:
        if not self._silenced:
            self.words.append(data)

    def _part(self, tag: str) -> None:
        self.words.append("" if tag in self._INLINE else " " if tag in ("td", "th") else "\n")
