"""Loopback servers that stand in for Slack and for a webhook's receiver."""

import json
import threading
from base64 import b64encode
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

from scoutbench.settings import FILE_NAME
from scoutbench.workbench import open as open_bench

TOKEN = "loopback-token"
SECRET = f"whsec_{b64encode(bytes(range(32))).decode()}"


@dataclass
class Answer:
    status: int = 200
    body: dict | str | bytes = ""
    headers: dict = field(default_factory=dict)


def throttle(seconds):
    return Answer(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": str(seconds)})


def refusal(code):
    return Answer(200, {"ok": False, "error": code})


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Use it in a `with` block. `calls` has every request, and `accepted` those that it took.

    To make it fail, queue answers in `script` (None accepts), or set `fault` to a function from
    a call to an answer or None.
    """

    def __init__(self):
        self.calls, self.accepted, self.script = [], [], deque()
        self.fault = lambda call: None
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                answer = receiver._answer(Call(self.path, headers, body))
                sent = answer.body
                sent = sent if isinstance(sent, str | bytes) else json.dumps(sent)
                sent = sent.encode() if isinstance(sent, str) else sent
                self.send_response(answer.status)
                for name, value in {"Content-Length": len(sent), **answer.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(sent)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a client that left is part of some tests
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def connect(self, bench, monkeypatch, name="hook", **settings):
        """Add this as a destination, and return the workbench opened afresh with it."""
        monkeypatch.setenv("HOOK_SECRET", SECRET)
        usual = {"type": "webhook", "url": f"{self.url}/hook", "secret_env": "HOOK_SECRET"}
        return add_destination(bench, name, **usual | settings)

    def _answer(self, call):
        self.calls.append(call)
        return (self.script.popleft() if self.script else self.fault(call)) or self._accept(call)

    def _accept(self, call):
        self.accepted.append(call)
        return Answer()


class SlackServer(Receiver):
    """`chat.postMessage`, which checks the token, and the blocks by Slack's own SDK."""

    @property
    def posts(self):
        return [call.json for call in self.accepted]

    def connect(self, bench, monkeypatch, name="slack", **settings):
        monkeypatch.setenv("SLACK_TOKEN", TOKEN)
        usual = {"type": "slack", "token_env": "SLACK_TOKEN", "api_url": f"{self.url}/api"}
        usual |= {"seconds_between_posts": 0} | ({} if "users" in settings else {"channel": "#a"})
        return add_destination(bench, name, **usual | settings)

    def _accept(self, call):
        if call.path != "/api/chat.postMessage":
            return refusal("unknown_method")
        if call.headers.get("authorization") != f"Bearer {TOKEN}":
            return refusal("invalid_auth")
        if not within_slack_limits(call.json):
            return refusal("invalid_blocks")
        self.accepted.append(call)
        channel = call.json["channel"]
        channel = {"#": "C", "U": "D"}.get(channel[0], channel[0]) + channel[1:].upper()
        return Answer(200, {"ok": True, "channel": channel, "ts": f"1.{len(self.accepted):06}"})


def slack_texts(post):
    """The text objects in a post's blocks."""
    return [text for block in post["blocks"] for text in block.get("elements") or [block["text"]]]


def within_slack_limits(post):
    try:
        for block in Block.parse_all(post["blocks"]):
            block.validate_json()
    except SlackObjectFormationError:
        return False
    sizes = [len(text["text"]) for text in slack_texts(post)]
    return (
        len(post["blocks"]) <= 50
        and len(post["text"]) <= 4000
        and 0 < min(sizes) <= max(sizes) <= 3000
    )


def add_destination(bench, name, **settings):
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items() if value is not None]
    with (bench.workspace.root / FILE_NAME).open("a") as file:
        file.write("\n".join(["", f"[destinations.{name}]", *lines, ""]))
    return open_bench(bench.workspace.root, now=bench.workspace.clock.fixed)
