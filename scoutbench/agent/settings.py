"""`[model]`: which model answers, where it is, and what one run may use."""

from dataclasses import dataclass, field, replace

from scoutbench.domain.config import REASONING_EFFORTS
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError, RefusedError, suggest
from scoutbench.outside.network import Target
from scoutbench.settings import FILE_NAME

PROVIDERS = ("anthropic", "openai", "openai-responses")
DEFAULT_COST_USD = 2.0


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    name: str = ""
    """`provider:model`."""
    base_url: str | None = None
    api_key_env: str | None = None
    input_usd_per_million: float | None = None
    output_usd_per_million: float | None = None

    def __post_init__(self) -> None:
        if self.name and not (self.provider in PROVIDERS and self.model):
            raise InvalidError(
                f"The model {self.name!r} must be written as anthropic:NAME or openai:NAME. "
                "A compatible local server is openai:NAME with a base_url."
            )
        if self.base_url:
            Target.of(self.base_url)
        prices = [self.input_usd_per_million, self.output_usd_per_million]
        if prices != [None, None] and not all(p is not None and 0 <= p < 1e6 for p in prices):
            raise InvalidError("Give both input_ and output_usd_per_million, each 0 or more.")

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]

    @property
    def vendor(self) -> str:
        return self.provider.removesuffix("-responses")


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Endpoint):
    reasoning_effort: str | None = None
    judge: str | None = None
    """The model that grades trials; by default, `name`."""
    others: dict[str, Endpoint] = field(default_factory=dict)
    """More models, which a scout's `model` and `judge` name by their key."""
    max_requests: int = 100
    max_tokens: int = 1_000_000
    max_reply_tokens: int = 8_000
    max_cost_usd: float | None = None
    """By default `DEFAULT_COST_USD`, where the price is known. Once set, it needs a price."""
    max_minutes: float = 10
    retries: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reasoning_effort:
            one_of(self.reasoning_effort, "reasoning_effort", REASONING_EFFORTS)
        for name, value in vars(self).items():
            if name.startswith("max_") and value is not None and not 0 < value < 1e12:
                raise InvalidError(f"{name} is {value}; it must be above 0.")
        if not 0 <= self.retries <= 10:
            raise InvalidError("retries is 0 to 10.")

    def endpoint(self, choice: str | None) -> Endpoint:
        """The default model, one of `others`, or any `provider:model`."""
        if choice and ":" not in choice and choice not in self.others:
            raise InvalidError(
                f"The model {choice!r} is not written as provider:NAME, and {FILE_NAME} has no "
                f"[model.others.{choice}].{suggest(choice, self.others)}"
            )
        known = {self.name: self, **self.others}
        if found := known.get(choice or self.name):
            if not found.name:
                raise RefusedError(
                    f"No model is configured. In {FILE_NAME}, set name under [model], such as "
                    '"anthropic:claude-sonnet-4-6", or "openai:NAME" with a base_url for a local '
                    "server. See docs/models.md."
                )
            return found
        other = Endpoint(name=choice or "")
        if other.vendor != self.vendor:
            return other
        # The same server and key, but a price belongs to one model.
        return replace(other, base_url=self.base_url, api_key_env=self.api_key_env)
