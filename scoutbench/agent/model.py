"""The loop of replies and tool calls that every use of a model goes through."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scoutbench.agent.figures import UnsupportedError
from scoutbench.agent.meter import Meter, Tokens, price
from scoutbench.agent.settings import ModelSettings
from scoutbench.agent.tool import Tool, Trusted, untrusted
from scoutbench.agent.transcript import show
from scoutbench.domain.records import Json, plain, to_json
from scoutbench.errors import (
    InvalidError,
    RefusedError,
    ScoutbenchError,
    StaleError,
    describe_error,
    import_extra,
    suggest,
)
from scoutbench.ledger.request import Request
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.supervisor import secret_values

if TYPE_CHECKING:
    from scoutbench.agent.client import Call, Chat, Reply

MAX_CALLS_PER_REPLY = 25
_CUT_OFF = "Your reply was cut off, and nothing in it was done. Try again, more briefly."


class NoAnswerError(ScoutbenchError):
    """The model gave no acceptable answer within its retries."""


@dataclass(frozen=True, kw_only=True)
class Ending:
    """How a conversation ends. Either function raises `InvalidError` to send the answer back."""

    tool: Tool | None = None
    text: Callable[[str], Any]
    """Reads a reply that calls no tool."""
    retries: int = 1

    @classmethod
    def structured(
        cls, schema: Json, check: Callable[[Json], object] = lambda _: None, retries: int = 1
    ) -> "Ending":
        """An object that satisfies `schema`. Small models write it as text, which is taken too."""
        from scoutbench.running.engine.imports import import_jsonschema

        jsonschema = import_jsonschema()
        from referencing import Registry

        validator = jsonschema.Draft202012Validator(schema, registry=Registry())

        def accept(value: Json) -> Json:
            if error := jsonschema.exceptions.best_match(validator.iter_errors(value)):
                raise InvalidError(f"Invalid answer at {error.json_path}: {error.message[:500]}.")
            check(value)
            return value

        def read(text: str) -> Json:
            try:
                value = json.loads(re.sub(r"^```\w*|```$", "", text.strip()))
            except (ValueError, RecursionError):
                raise InvalidError("Give your answer by calling the tool `answer`.") from None
            return accept(value)

        tool = Tool("answer", "Give your final answer.", schema, accept)
        return cls(tool=tool, text=read, retries=retries)


class Model:
    def __init__(self, meter: Meter, effort: str | None, secrets: Iterable[str] = ()) -> None:
        """`secrets` are masked in all that is sent, as a model could pass them on."""
        import_extra("pydantic_ai", "agent")
        from scoutbench.agent.client import api_key

        api_key(meter.endpoint)
        self.meter, self.effort, self._redactor = meter, effort, Redactor(secrets)

    def converse(self, system: str, prompt: str, ending: Ending, tools: Sequence[Tool] = ()) -> Any:
        """What `ending` makes of the answer. Raises `LimitError` or `NoAnswerError` without one."""
        from scoutbench.agent.client import Chat

        offered = {tool.name: tool for tool in (*tools, ending.tool) if tool}
        system, prompt = map(self._redactor.text, (system, prompt))
        chat = Chat(self.meter, self.effort, system, list(offered.values()))
        show("System prompt", system, folded=True)
        show("Prompt", prompt, folded=True)
        chat.say(prompt)
        rejections = cuts = 0
        while True:
            with self.meter.timing():
                reply = chat.send()
                show("Reasoning", reply.thinking, folded=True)
                show("Model", reply.text)
                cuts = cuts + 1 if reply.cut_off else 0
                if cuts > 1:
                    self.meter.stop("the limit on a reply's length (max_reply_tokens), twice")
                done, result = self._take(chat, reply, offered, ending)
            if done:
                return result
            rejections += result is not None
            if rejections > ending.retries:
                raise NoAnswerError(f"The model gave no valid answer. {result}")

    def _take(
        self, chat: "Chat", reply: "Reply", tools: dict[str, Tool], ending: Ending
    ) -> tuple[bool, Any]:
        """Act on a reply: True and the answer, or False and why an answer was rejected, if so."""
        rejected = None
        if not reply.calls:
            try:
                if reply.cut_off or not reply.text.strip():
                    raise InvalidError(_CUT_OFF if reply.cut_off else "Your reply was empty.")
                return True, ending.text(reply.text.strip())
            except InvalidError as error:
                show("Sent back", str(error))
                chat.say(str(error))
                return False, None if reply.cut_off else str(error)
        failed = False
        # The ending goes last, so that no call made beside it is lost or fails unseen.
        calls = sorted(reply.calls, key=lambda call: tools.get(call.name, 0) is ending.tool)
        for index, call in enumerate(calls):
            final = tools.get(call.name, 0) is ending.tool
            veto = _CUT_OFF if reply.cut_off else None
            if index >= MAX_CALLS_PER_REPLY:
                veto = f"One reply may make {MAX_CALLS_PER_REPLY} calls."
            elif final and failed:
                veto = "Another call in this reply failed. Deal with that first."
            ok, result = self._call(call, tools, veto, final=final)
            if ok and final:
                return True, result
            if not veto and not ok and (final or list(tools.values()) == [ending.tool]):
                rejected = result
            failed |= not ok
            if not isinstance(text := result, Trusted):
                text = untrusted("tool", self._redactor.value(plain(result)))
            show("Result" if ok else "Error", text if ok else result, folded=ok)
            chat.answer(call, str(text), ok=ok)
        return False, rejected

    def _call(
        self, call: "Call", tools: dict[str, Tool], veto: str | None, *, final: bool
    ) -> tuple[bool, Any]:
        show(f"Call {call.name}", _arguments(call))
        if self.meter.seconds_left() <= 0:
            self.meter.stop_for_time()
        entry = {"name": call.name[:100], "ok": False}
        self.meter.tool_calls.append(entry)
        if veto:
            return False, Trusted(veto)
        if call.name not in tools:
            return False, Trusted(f"You have no tool {call.name!r}.{suggest(call.name, tools)}")
        if call.arguments is None:
            return False, Trusted("The arguments were not a JSON object.")
        try:
            result = tools[call.name].call(call.arguments)
        except StaleError:
            raise  # a run that cannot see is blocked, never quiet
        except Exception as error:
            # Other errors may quote anything: a row, an event's name, a server's words.
            own = final or isinstance(error, RefusedError | UnsupportedError)
            return False, Trusted(error) if own else describe_error(error)
        entry["ok"] = True
        return True, result


def model_for_run(request: Request, deadline: float | None) -> Model:
    settings = request.world.settings.section("model", ModelSettings)
    endpoint = settings.endpoint(request.config.model)
    if request.world.private and request.budget_usd is None and price(endpoint, Tokens(1, 1)) != 0:
        raise RefusedError(
            f"{request.config.short_name} asks a model, so a backtest or trial needs a budget. "
            "Set one with --budget-usd (budget_usd in Python)."
        )
    effort = request.config.reasoning_effort or settings.reasoning_effort
    meter = Meter(endpoint, settings, request.budget_usd, deadline)
    return Model(meter, effort, secret_values(request.world.settings))


def _arguments(call: "Call") -> str:
    if not call.arguments:
        return call.raw or "{}"
    lines = (f"{k}: {v if isinstance(v, str) else to_json(v)}" for k, v in call.arguments.items())
    return "\n".join(lines)
