"""`POST /trigger`, signed as Standard Webhooks describes."""

import json
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from standardwebhooks.webhooks import WebhookVerificationError

from scoutbench.domain.records import Json, to_json
from scoutbench.errors import InvalidError, NotFoundError, RefusedError, ScoutbenchError
from scoutbench.schedule.workflows.endpoint import EndpointSettings
from scoutbench.workbench import Workbench

PATH = "/trigger"
MAX_CONNECTIONS = 32
REQUEST_SECONDS = 10


@contextmanager
def listening(bench: Workbench) -> Iterator[str | None]:
    """Take requests while the block lasts, and give the address; None if the endpoint is off."""
    settings = bench.workspace.settings.section("endpoint", EndpointSettings)
    if not settings.enabled:
        yield None
        return
    try:
        server = _Server(bench, settings)
    except OSError as error:
        raise RefusedError(
            f"Cannot listen on {settings.host}:{settings.port}: {error}. "
            "Choose another port under [endpoint]."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            yield f"http://{host}:{server.server_address[1]}{PATH}"
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, bench: Workbench, settings: EndpointSettings) -> None:
        self.bench, self.settings = bench, settings
        self.verifier = settings.verifier()
        self._room = threading.Semaphore(MAX_CONNECTIONS)
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        super().__init__((settings.host, settings.port), _Handler)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._room.acquire()  # further callers wait in the listening socket's queue
        super().process_request(request, client_address)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        # A timeout on each read would let a caller that trickles its bytes stay for ever.
        cutter = threading.Timer(REQUEST_SECONDS, _stop_reading, [request])
        cutter.start()
        try:
            super().process_request_thread(request, client_address)
        finally:
            cutter.cancel()
            self._room.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    server_version, sys_version = "scoutbench", ""
    timeout = REQUEST_SECONDS

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        status, answer = self._answer()
        body = to_json({"error": answer} if isinstance(answer, str) else answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A stranger's text stays out of the scheduler's log."""

    def _answer(self) -> tuple[HTTPStatus, str | Json]:
        length, limit = self.headers.get("Content-Length", ""), self.server.settings.max_bytes
        if not (length.isascii() and length.isdigit()):
            return HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length."
        if len(length) > 9 or int(length) > limit:
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {limit:,} bytes."
        body = self.rfile.read(int(length))
        if self.path.partition("?")[0] != PATH:
            return HTTPStatus.NOT_FOUND, f"Post to {PATH}."
        try:
            self.server.verifier.verify(body, dict(self.headers), json_parse=False)
        except (WebhookVerificationError, ValueError) as error:
            return HTTPStatus.UNAUTHORIZED, f"{error}."
        try:
            event = _event(body)
            key = self.headers["webhook-id"]
            triggers = self.server.bench.workflows.trigger(**event, key=key, source="http")
        except NotFoundError as error:
            return HTTPStatus.NOT_FOUND, str(error)
        except InvalidError as error:
            return HTTPStatus.BAD_REQUEST, str(error)
        except (ScoutbenchError, OSError):
            return HTTPStatus.SERVICE_UNAVAILABLE, "The event could not be saved. Send it again."
        return HTTPStatus.ACCEPTED if triggers else HTTPStatus.OK, {"triggers": triggers}


def _event(body: bytes) -> Json:
    """Our own field names, or the `type` and `data` that Standard Webhooks recommends."""
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        raise InvalidError("The body is not valid JSON.") from None
    if not isinstance(given, dict) or not isinstance(given.get("event", given.get("type")), str):
        raise InvalidError('The body is an object such as {"event": "x", "properties": {}}.')
    return {
        "event": given.get("event", given.get("type")),
        "properties": given.get("properties", given.get("data")),
        "distinct_id": given.get("distinct_id"),
    }


def _stop_reading(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RD)
