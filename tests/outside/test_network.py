"""What is admitted. Names resolve by a stand-in, and nothing here opens a connection."""

import socket
from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.errors import InvalidError, RefusedError
from scoutbench.outside.network import Network, Target, is_public

PUBLIC = "93.184.216.34"
NETWORK = Network(allow=["a.test", "*.b.test", "c.test:8443"], private=["wiki.test"])


@pytest.fixture
def admit(monkeypatch):
    def admit(url, access="trusted", addresses=(PUBLIC,)):
        found = [(0, 0, 0, "", (address, 0)) for address in addresses]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
        return NETWORK.admit(Target.of(url), access)

    return admit


@pytest.mark.parametrize("url", ["https://A.test./x", "http://x.y.b.test", "https://c.test:8443"])
def test_a_listed_host_is_admitted(admit, url):
    assert admit(url) == [PUBLIC]


@pytest.mark.parametrize(
    "host", ["x.a.test", "a.test.evil.test", "evilb.test", "b.test", "a.test:22", "e.test#a.test"]
)
def test_a_lookalike_needs_full_access(admit, host):
    with pytest.raises(RefusedError, match="allow-list"):
        admit(f"https://{host}")
    assert admit(f"https://{host}", "full")


@pytest.mark.parametrize("access", ["trusted", "full"])
def test_a_private_address_needs_its_host_listed_by_name(admit, access):
    with pytest.raises(RefusedError, match="private address"):
        admit("https://a.test", access, [PUBLIC, "10.0.0.1"])
    assert admit("https://wiki.test", access, ["10.0.0.1"]) == ["10.0.0.1"]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "::1",
        "fd00::1",
    ],
)
def test_these_addresses_are_not_public(address):
    assert not is_public(address)


@given(st.ip_addresses(v=4))
def test_an_address_carried_in_ipv6_is_judged_as_itself(address):
    sixtofour = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for carrier in (f"::ffff:{address}", f"64:ff9b::{address}", str(sixtofour)):
        assert is_public(carrier) == is_public(str(address))


@pytest.mark.parametrize(
    "url", ["file:///x", "a.test", "https://a.test@evil.test", "http://a.test:x", "http://[", None]
)
def test_only_plain_web_urls_are_taken(url):
    with pytest.raises(InvalidError):
        Target.of(url)


@given(st.text(max_size=30))
def test_a_url_means_the_same_when_read_again(rest):
    for url in (f"https://{rest}", f"https://a.test/{rest}"):
        try:
            target = Target.of(url)
        except InvalidError:
            continue
        assert Target.of(str(target)) == target
        assert not set(str(target)) & set(" \r\n")


@pytest.mark.parametrize("settings", [{"allow": ["https://a.test"]}, {"private": ["*.corp.test"]}])
def test_a_bad_list_is_refused(settings):
    with pytest.raises(InvalidError):
        Network(**settings)
