"""`[network]`: which hosts a run may fetch from."""

import re
import socket
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, urlsplit

from scoutbench.errors import InvalidError, RefusedError, ScoutbenchError
from scoutbench.settings import FILE_NAME

TRUSTED = ("github.com", "api.github.com", "raw.githubusercontent.com", "posthog.com")
MAX_URL = 2_000
_PORTS = {"http": 80, "https": 443}
_ENTRY = re.compile(r"(?P<host>(\*\.)?[\w-]+(\.[\w-]+)*|\[[0-9a-fA-F:.]+\])(:(?P<port>\d{1,5}))?")
# IPv6 addresses that carry an IPv4 address in their last four bytes: NAT64 and the compatible form.
_CARRIERS = (ip_network("64:ff9b::/96"), ip_network("::/96"))


class ReachError(ScoutbenchError):
    """Something outside could not be read. Unlike a refusal, trying again may help."""


@dataclass(frozen=True)
class Target:
    """A URL, taken apart once, so that what is checked is what is fetched."""

    scheme: str
    host: str
    port: int
    path: str

    @classmethod
    def of(cls, url: str) -> "Target":
        if not isinstance(url, str) or len(url) > MAX_URL:
            raise InvalidError(f"A URL is text of up to {MAX_URL:,} characters.")
        try:
            parts = urlsplit(url.strip())
            host = (parts.hostname or "").rstrip(".").encode("idna").decode()
            port = parts.port
            path = quote(parts.path or "/", safe="%/:@!$&'()*+,;=")
            query = quote(parts.query, safe="%/:@!$&'()*+,;=?[]")
        except ValueError as error:
            raise InvalidError(f"{url!r} is not a valid URL: {error}.") from None
        if parts.scheme not in _PORTS or not re.fullmatch(r"[\w.:-]+", host):
            raise InvalidError(f"{url!r} is not an http or https URL.")
        if parts.username is not None:
            raise InvalidError("A URL may not hold a user name or password. Send a header.")
        return cls(parts.scheme, host, port or _PORTS[parts.scheme], path + (query and f"?{query}"))

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    def __str__(self) -> str:
        return self.origin + self.path

    def among(self, entries: list[str]) -> bool:
        """An entry without a port stands for the scheme's usual one."""
        for match in filter(None, map(_ENTRY.fullmatch, entries)):
            host = match["host"].strip("[]").encode("idna").decode().lower()
            named = self.host.endswith(host[1:]) if host[0] == "*" else self.host == host
            if named and self.port == int(match["port"] or _PORTS[self.scheme]):
                return True
        return False


@dataclass(frozen=True, kw_only=True)
class Network:
    allow: list[str] = field(default_factory=lambda: list(TRUSTED))
    """What `network_access = "trusted"` may fetch: `host`, `*.domain`, either with `:port`."""
    private: list[str] = field(default_factory=list)
    """Hosts that may be fetched although their address is not public."""
    repository_host: str = "https://github.com"
    """Where a repository written as `owner/name` is."""

    def __post_init__(self) -> None:
        for entry in (*self.allow, *self.private):
            if not _ENTRY.fullmatch(entry):
                raise InvalidError(f"{entry!r} is not a host. Write it without scheme or path.")
        if any(entry.startswith("*") for entry in self.private):
            raise InvalidError("Each host in private is listed by name, with no wildcard.")

    def admit(self, target: Target, access: str) -> list[str]:
        """The addresses to connect to. Looking the name up again could give others."""
        listed = target.among(self.private)
        if not (listed or access == "full" or target.among(self.allow)):
            raise RefusedError(
                f"{target.authority} is not on the allow-list. Add it to allow under [network] in "
                f"{FILE_NAME}, or to private if its address is not public."
            )
        try:
            found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise ReachError(f"{target.host} could not be looked up: {error.strerror}.") from None
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if not listed and not all(map(is_public, addresses)):
            raise RefusedError(
                f"{target.authority} has a private address. To fetch from it, add it to private "
                f"under [network] in {FILE_NAME}."
            )
        return addresses


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRIERS):
            address = IPv4Address(address.packed[-4:])
        else:
            address = address.ipv4_mapped or address.sixtofour or address
    return address.is_global and not (address.is_multicast or address.is_reserved)
