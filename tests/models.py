"""A loopback server that plays a scripted model, in OpenAI's and Anthropic's protocols.

    with ModelServer() as server:
        bench = server.connect(bench)
        server.replies += [call("sql", query="select 1"), "Nothing to report."]

A reply is text, a `call`, a list of calls, a `Say`, an `Answer` (such as `throttle(0)`), or a
function from the `Asked` to one of those. When `replies` is empty, the function `policy` answers.
A structured answer, as `run.judge` wants, is `call("answer", verdict="good")`.
"""

import json
from collections import deque
from dataclasses import dataclass, field

from scoutbench.settings import FILE_NAME
from scoutbench.workbench import open as open_bench
from tests.receivers import Answer, Receiver

INPUT_TOKENS, OUTPUT_TOKENS = 1_000, 100
COST = 0.002
"""Of one request, at the prices that `connect` sets."""


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Each a tool's name and its arguments. Text is sent as it is, valid JSON or not."""
    cut_off: bool = False
    counted: bool = True


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


@dataclass
class Asked:
    """One request, read the same way whichever protocol it came in."""

    body: dict
    headers: dict
    system: str = ""
    prompts: list = field(default_factory=list)
    results: list = field(default_factory=list)
    """What each tool call so far gave, oldest first."""

    def __post_init__(self):
        self.system = _text(self.body.get("system") or self.body.get("instructions") or "")
        for message in self.body.get("messages") or self.body["input"]:
            role, content = message.get("role"), message.get("content") or ""
            if role in ("system", "developer"):
                self.system += _text(content)
            elif role == "tool" or "output" in message:
                self.results.append(_text(content or message["output"]))
            elif role == "user":
                blocks = [] if isinstance(content, str) else content
                self.results += [_text(b["content"]) for b in blocks if "tool_use_id" in b]
                self.prompts += filter(None, [_text(content)])

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def prompt(self):
        return self.prompts[0]


class ModelServer(Receiver):
    def __init__(self, provider="openai"):
        """`provider` is openai, anthropic or openai-responses."""
        super().__init__()
        self.provider = provider
        self.replies, self.asked = deque(), []
        self.policy = lambda asked: Answer(400, {"error": {"message": "The script has run out."}})

    @property
    def settings(self):
        return {
            "name": f"{self.provider}:scripted",
            "base_url": self.url + ("" if self.provider == "anthropic" else "/v1"),
            "input_usd_per_million": 1,
            "output_usd_per_million": 10,
        }

    def connect(self, bench, **settings):
        """Make this the `[model]`, and return the workbench opened afresh with it."""
        return add_section(bench, "model", **self.settings | settings)

    def _accept(self, received):
        asked = Asked(received.json, received.headers)
        self.asked.append(asked)
        reply = self.replies.popleft() if self.replies else self.policy
        reply = reply(asked) if callable(reply) else reply
        if isinstance(reply, list):
            reply = Say(calls=[each for say in reply for each in say.calls])
        if not isinstance(reply, Answer):
            speak = _PROTOCOLS[received.path.partition("?")[0].rpartition("/")[2]]
            say = Say(reply) if isinstance(reply, str) else reply
            calls = [(f"c{len(self.asked)}_{i}", *each) for i, each in enumerate(say.calls)]
            reply = Answer(200, {"id": "r", "model": asked.body["model"], **speak(say, calls)})
        reply.headers.setdefault("Content-Type", "application/json")
        return reply


def add_section(bench, section, /, **settings):
    """Add a section to the settings, and return the workbench opened afresh with it."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items() if value is not None]
    with (bench.workspace.root / FILE_NAME).open("a") as file:
        file.write("\n".join(["", f"[{section}]", *lines, ""]))
    return open_bench(bench.workspace.root, now=bench.workspace.clock.fixed)


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(say, calls):
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": _encoded(given)}}
        for id, name, given in calls
    ]
    message = {"role": "assistant", "content": say.text or None, "tool_calls": made or None}
    reason = "length" if say.cut_off else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": usage | {"total_tokens": sum(usage.values())} if say.counted else None,
    }


def _responses(say, calls):
    words = [{"type": "output_text", "text": say.text, "annotations": []}]
    message = {"type": "message", "id": "m", "role": "assistant", "content": words}
    made = [
        {"type": "function_call", "id": id, "call_id": id, "name": name, "arguments": _encoded(a)}
        for id, name, a in calls
    ]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    return {
        "object": "response",
        "created_at": 1,
        "status": "incomplete" if say.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
        "output": [message] * bool(say.text) + made,
        "usage": usage if say.counted else None,
    }


def _messages(say, calls):
    # Anthropic's server sends only objects as a tool's input, so a broken one is a wrong one.
    made = [
        {"type": "tool_use", "id": id, "name": name, "input": a if type(a) is dict else {"?": a}}
        for id, name, a in calls
    ]
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": say.text}] * bool(say.text) + made,
        "stop_reason": "max_tokens" if say.cut_off else "tool_use" if calls else "end_turn",
        "usage": {
            "input_tokens": INPUT_TOKENS * say.counted,
            "output_tokens": OUTPUT_TOKENS * say.counted,
        },
    }


_PROTOCOLS = {"completions": _chat, "responses": _responses, "messages": _messages}
