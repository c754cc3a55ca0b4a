"""One conversation with Anthropic, OpenAI or a compatible server, through pydantic-ai."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from anyio import fail_after
from anyio.from_thread import start_blocking_portal
from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from scoutbench.agent.meter import Meter, Tokens, count_tokens
from scoutbench.agent.settings import Endpoint
from scoutbench.agent.tool import Tool
from scoutbench.domain.records import Json, to_json
from scoutbench.errors import RefusedError, ScoutbenchError, describe_error
from scoutbench.running.engine.redaction import Redactor
from scoutbench.settings import secret

NO_KEY = "none"
_NEEDS_A_PERSON = (
    exceptions.ModelAuthenticationError,
    exceptions.ModelNotFoundError,
    exceptions.ModelQuotaExceededError,
)


class ModelError(ScoutbenchError):
    """The model's server failed, even after retries."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Json | None
    """None where they were not a JSON object."""
    raw: str


@dataclass(frozen=True)
class Reply:
    text: str
    thinking: str
    calls: list[Call]
    cut_off: bool


def api_key(endpoint: Endpoint) -> str:
    """A provider's usual key goes to that provider only, never to a `base_url`."""
    if endpoint.base_url and not endpoint.api_key_env:
        return NO_KEY
    return secret(endpoint.api_key_env or f"{endpoint.vendor.upper()}_API_KEY")


class Chat:
    def __init__(self, meter: Meter, effort: str | None, system: str, tools: Sequence[Tool]):
        self._meter, self._effort = meter, effort
        self._history: list[messages.ModelMessage] = []
        self._pending: list[messages.ModelRequestPart] = [messages.SystemPromptPart(system)]
        self._tools = [
            ToolDefinition(
                name=t.name,
                description=t.description,
                parameters_json_schema=t.schema,
                strict=False,
            )
            for t in tools
        ]
        shown = to_json([(tool.name, tool.description, tool.schema) for tool in tools])
        self._prompt_tokens = count_tokens(system + shown)

    def say(self, text: str) -> None:
        self._pending.append(messages.UserPromptPart(text))
        self._prompt_tokens += count_tokens(text)

    def answer(self, call: Call, text: str, *, ok: bool) -> None:
        outcome: Any = "success" if ok else "failed"
        self._pending.append(messages.ToolReturnPart(call.name, text, call.id, outcome=outcome))
        self._prompt_tokens += count_tokens(text)

    def send(self) -> Reply:
        """Ask for the next reply, within the meter's limits."""
        meter = self._meter
        settings = ModelSettings(
            max_tokens=meter.allowance(self._prompt_tokens),
            request_timeout=max(meter.seconds_left(), 0.001),
            max_retries=meter.settings.retries,
        )
        if self._effort:
            # pydantic-ai drops `thinking` for a model that it does not know, as a local one.
            local = meter.endpoint.vendor == "openai" and meter.endpoint.base_url
            cast(Json, settings)["openai_reasoning_effort" if local else "thinking"] = self._effort
        if meter.endpoint.vendor == "anthropic" and len(self._tools) > 1:
            settings["cache"] = True  # a conversation with tools sends its whole past each time
        self._history.append(messages.ModelRequest(self._pending))
        self._pending = []
        response = self._exchange(settings)
        calls = [_call(part) for part in response.tool_calls]
        reply = Reply(
            response.text or "", response.thinking or "", calls, response.finish_reason == "length"
        )
        used = response.usage
        # Some servers count nothing, which must not make them free.
        tokens = Tokens(
            used.input_tokens or self._prompt_tokens,
            used.output_tokens or count_tokens(to_json(reply)),
            used.cache_read_tokens,
            used.cache_write_tokens,
        )
        meter.add(tokens)
        self._prompt_tokens = tokens.input + tokens.output
        self._history.append(response)
        return reply

    def _exchange(self, settings: ModelSettings) -> messages.ModelResponse:
        name = self._meter.endpoint.name
        try:
            # A loop of its own, as a notebook's is already running.
            with warnings.catch_warnings(action="ignore"), start_blocking_portal() as portal:
                return cast(messages.ModelResponse, portal.call(self._request, settings))
        except (exceptions.ModelRequestTimeout, TimeoutError):
            # The server may bill for what it was still writing.
            self._meter.add(Tokens(self._prompt_tokens, settings["max_tokens"]))
            self._meter.stop_for_time()
        except exceptions.ModelContextWindowExceededError:
            self._meter.stop("the end of its context window")
        except _NEEDS_A_PERSON as error:
            raise RefusedError(
                f"{name} refused the request. Check its name, key and credit. {self._why(error)}"
            ) from None
        except (exceptions.AgentRunError, exceptions.UserError, ValueError) as error:
            raise ModelError(f"{name} did not answer. {self._why(error)}") from None

    def _why(self, error: Exception) -> str:
        """A server may quote the key that it was sent. Cutting first could leave half of it."""
        return Redactor({api_key(self._meter.endpoint)} - {NO_KEY}).text(describe_error(error))[
            :500
        ]

    async def _request(self, settings: ModelSettings) -> messages.ModelResponse:
        async with _connect(self._meter.endpoint) as model:
            with fail_after(self._meter.seconds_left()):  # retries and their waits included
                return await model_request(
                    model,
                    self._history,
                    model_settings=settings,
                    model_request_parameters=ModelRequestParameters(function_tools=self._tools),
                    instrument=False,
                )


def _connect(endpoint: Endpoint) -> Model:
    key, url = api_key(endpoint), endpoint.base_url
    # Each SDK takes a second to import, so only the one in use is.
    if endpoint.vendor == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(endpoint.model, provider=AnthropicProvider(api_key=key, base_url=url))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    # Chat Completions is what compatible servers speak; OpenAI's own newer API is Responses.
    compatible = endpoint.provider == "openai" and (url or os.environ.get("OPENAI_BASE_URL"))
    kind = OpenAIChatModel if compatible else OpenAIResponsesModel
    return kind(endpoint.model, provider=OpenAIProvider(api_key=key, base_url=url))


def _call(part: messages.ToolCallPart) -> Call:
    raw = part.args if isinstance(part.args, str) else to_json(part.args or {})
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        arguments = None
    return Call(part.tool_call_id, part.tool_name, arguments, raw)
