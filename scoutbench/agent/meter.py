"""What a model has used, and how much more it may."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple, NoReturn

from scoutbench.agent.settings import DEFAULT_COST_USD, Endpoint, ModelSettings
from scoutbench.domain.records import Json
from scoutbench.errors import RefusedError, ScoutbenchError, import_extra
from scoutbench.settings import FILE_NAME

BYTES_PER_TOKEN = 3
"""On the dear side, for text that no server has counted."""
SHORTEST_REPLY = 100


class LimitError(ScoutbenchError):
    """The model may not be asked again."""


class Tokens(NamedTuple):
    input: int
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    """Both kinds of cached token are part of `input`."""


def count_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def price(endpoint: Endpoint, tokens: Tokens) -> float | None:
    """By the settings, else by the list that genai-prices ships. None where neither knows."""
    reading, writing = endpoint.input_usd_per_million, endpoint.output_usd_per_million
    if reading is not None and writing is not None:
        return (tokens.input * reading + tokens.output * writing) / 1e6
    prices = import_extra("genai_prices", "agent")
    usage = prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    hosts = [{"provider_api_url": endpoint.base_url}] if endpoint.base_url else []
    for seller in (*hosts, {"provider_id": endpoint.vendor}):
        with suppress(LookupError, ValueError):
            return float(prices.calc_price(usage, endpoint.model, **seller).total_price)
    return None


def require_price(endpoint: Endpoint) -> None:
    if price(endpoint, Tokens(1)) is None:
        raise RefusedError(
            f"The price of {endpoint.name} is not known, so no budget could hold it. In "
            f"{FILE_NAME}, set its input_usd_per_million and output_usd_per_million (0 if free)."
        )


@dataclass
class Meter:
    endpoint: Endpoint
    settings: ModelSettings
    budget_usd: float | None = None
    """What is left of a backtest's or trial's budget."""
    deadline: float | None = None
    """By the monotonic clock."""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0
    tool_calls: list[Json] = field(default_factory=list)
    reached: str | None = None
    """Which limit stopped the model, as a sentence."""
    out_of_budget: bool = False
    _busy_since: float | None = None

    def __post_init__(self) -> None:
        if self.budget_usd is not None or self.settings.max_cost_usd is not None:
            require_price(self.endpoint)

    def allowance(self, prompt_tokens: int) -> int:
        """The longest reply that keeps the next request within every limit."""
        limits = self.settings
        if self.reached:
            raise LimitError(self.reached)
        if self.requests >= limits.max_requests:
            self.stop(f"the limit of {limits.max_requests:,} requests (max_requests)")
        if self.seconds_left() <= 0:
            self.stop_for_time()
        wanted = limits.max_reply_tokens
        least = min(SHORTEST_REPLY, wanted)
        room = limits.max_tokens - self.input_tokens - self.output_tokens - prompt_tokens
        if room < least:
            self.stop(f"the limit of {limits.max_tokens:,} tokens (max_tokens)")
        reply = min(wanted, room)
        cap, what = limits.max_cost_usd or DEFAULT_COST_USD, "max_cost_usd"
        if self.budget_usd is not None and self.budget_usd < cap:
            cap, what = self.budget_usd, "what was left of the budget"
        while self._dearest(prompt_tokens, reply) > max(cap - self.cost_usd, 0):
            if reply == least:
                self.out_of_budget = cap == self.budget_usd
                self.stop(f"the limit of ${cap:,.4g} ({what})")
            reply = max(reply // 2, least)
        return reply

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Only conversations count towards `max_minutes`, not a notebook's own work."""
        self._busy_since = started = monotonic()
        try:
            yield
        finally:
            self.seconds, self._busy_since = self.seconds + monotonic() - started, None

    def seconds_left(self) -> float:
        busy = 0 if self._busy_since is None else monotonic() - self._busy_since
        own = self.settings.max_minutes * 60 - self.seconds - busy
        return own if self.deadline is None else min(own, self.deadline - monotonic())

    def add(self, tokens: Tokens) -> None:
        self.requests += 1
        self.input_tokens += tokens.input
        self.output_tokens += tokens.output
        # A server whose cached counts do not add up is charged as if nothing were cached.
        cost = price(self.endpoint, tokens) or price(self.endpoint, Tokens(*tokens[:2]))
        self.cost_usd += cost or 0

    def stop(self, limit: str) -> NoReturn:
        self.reached = f"The model stopped at {limit}."
        raise LimitError(self.reached)

    def stop_for_time(self) -> NoReturn:
        self.stop("its time limit (max_minutes, or the scout's deadline_minutes)")

    def usage(self) -> Json:
        known = price(self.endpoint, Tokens(1)) is not None
        return {
            "model": self.endpoint.name,
            "requests": self.requests,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cost_usd": round(self.cost_usd, 8) if known else None,
            "seconds": round(self.seconds, 3),
            "limit": self.reached,
            "out_of_budget": self.out_of_budget,
            "tool_calls": self.tool_calls,
        }

    def _dearest(self, prompt: int, reply: int) -> float:
        return price(self.endpoint, Tokens(prompt, reply, cache_write=prompt)) or 0
