"""The `[destinations.*]` sections of the settings, and what a scout may override in them."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import ClassVar
from urllib.parse import urlsplit

from scoutbench.domain.records import Json
from scoutbench.domain.validation import one_of, validated
from scoutbench.errors import InvalidError, suggest
from scoutbench.settings import FILE_NAME, Settings, secret

MAX_USERS = 5


@dataclass(frozen=True, kw_only=True)
class Destination:
    OVERRIDABLE: ClassVar[tuple[str, ...]] = ()
    """Never an address or a secret: whoever edits a scout must not be able to redirect those."""

    type: str
    notices: bool = False
    """Whether it also gets notices to owners who have no destination of their own."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.endswith("_env") and value and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", value):
                raise ValueError(
                    f"{name} takes the upper-case name of an environment variable, not the secret"
                )

    @property
    def target(self) -> str:
        """Where messages go, in words that give no secret away."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Slack(Destination):
    OVERRIDABLE: ClassVar[tuple[str, ...]] = ("channel", "users", "thread_reports")

    token_env: str
    channel: str | None = None
    users: list[str] = field(default_factory=list)
    thread_reports: bool = False
    api_url: str = "https://slack.com/api"
    seconds_between_posts: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_url(self.api_url, "api_url")
        if self.channel and self.users:
            raise ValueError("give a channel or users, not both")
        if len(self.recipients) > MAX_USERS:
            raise ValueError(f"users has {len(self.recipients)} people; the limit is {MAX_USERS}")
        if not 0 <= self.seconds_between_posts <= 10:
            raise ValueError("seconds_between_posts must be from 0 to 10")
        shape = r"#?[\w.-]{1,80}" if self.channel else r"[UW][A-Z0-9]+"
        for name in self.recipients:
            if not re.fullmatch(shape, name):
                kind = "channel name or id" if self.channel else "member id, such as U012AB3CD"
                raise ValueError(f"{name!r} is not a Slack {kind}")

    @property
    def recipients(self) -> list[str]:
        """An id may carry a name as a reminder, as in `C012AB3CD|#alerts`."""
        names = [self.channel] if self.channel else self.users
        return list(dict.fromkeys(name.partition("|")[0].strip() for name in names))

    @property
    def target(self) -> str:
        return self.channel or ", ".join(self.users)


@dataclass(frozen=True, kw_only=True)
class Webhook(Destination):
    secret_env: str
    url: str | None = None
    url_env: str | None = None
    allow_http: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.url) == bool(self.url_env):
            raise ValueError("give either url or url_env")
        if self.url:
            self.address()

    def address(self) -> str:
        url = self.url or secret(str(self.url_env)).strip()
        return checked_url(url, self.url_env or "url", allow_http=self.allow_http)

    @property
    def target(self) -> str:
        return urlsplit(self.url).netloc if self.url else f"${self.url_env}"


@dataclass(frozen=True, kw_only=True)
class Apprise(Destination):
    url_env: str

    @property
    def target(self) -> str:
        return f"${self.url_env}"


TYPES: dict[str, type[Destination]] = {"slack": Slack, "webhook": Webhook, "apprise": Apprise}


def destination_names(settings: Settings) -> list[str]:
    return list(settings.sections.get("destinations", {}))


def read_destination(settings: Settings, name: str, overrides: Json | None = None) -> Destination:
    """`[destinations.NAME]`, with a scout's overrides applied."""
    place, known = f"[destinations.{name}]", destination_names(settings)
    if name not in known or not isinstance(values := settings.sections["destinations"][name], dict):
        raise InvalidError(f"{FILE_NAME} has no {place}.{suggest(name, set(known) - {name})}")
    values = {"type": name if name in TYPES else None, **values}
    model = TYPES[one_of(values["type"], f"The type of {place}", TYPES)]
    for key in overrides or {}:
        if key not in model.OVERRIDABLE:
            hint = suggest(key, model.OVERRIDABLE)
            raise InvalidError(f"A scout cannot override {key!r} of {place}.{hint}")
    if overrides and {"channel", "users"} & overrides.keys():
        values = {key: value for key, value in values.items() if key not in ("channel", "users")}
    return validated(model, values | (overrides or {}), f"{FILE_NAME} {place}")


def addressed(settings: Settings, name: str, overrides: Json) -> Destination:
    """As `read_destination`, for one that must be able to take a message as it stands."""
    destination = read_destination(settings, name, overrides)
    if not destination.target:
        raise InvalidError(
            f"The destination {name!r} needs a channel or users, in {FILE_NAME} or in the "
            "scout's output_destinations."
        )
    return destination


def check_destinations(settings: Settings, destinations: Json) -> None:
    """Refuse an `output_destinations` map that could not be delivered to."""
    for name, overrides in destinations.items():
        addressed(settings, name, overrides)


def checked_url(url: str, what: str, *, allow_http: bool = False) -> str:
    """The messages never quote `url`, which may be a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not (usable and re.fullmatch(r"[!-~]+", url)):
        raise InvalidError(f"{what} is not an https:// address in ASCII, without spaces.")
    if "@" in parts.netloc:
        raise InvalidError(f"{what} holds a user or password, which is not supported.")
    if parts.scheme == "http" and not (allow_http or is_loopback(url)):
        raise InvalidError(
            f"{what} would send reports unencrypted. Use https, or for a webhook on a network "
            "that you trust, set allow_http = true."
        )
    return url


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
