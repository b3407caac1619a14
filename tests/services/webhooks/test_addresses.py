"""The guard on addresses. Only the receivers that these tests start are ever called."""

import ssl
import subprocess
from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given, settings, strategies

from models.domain.types import InputError
from services.core.settings import Settings
from services.webhooks import addresses, posting
from services.webhooks.addresses import allowed_addresses, is_allowed
from testkit.receivers import receiver

DEFAULT = Settings(webhook_networks=(), webhook_public=True)
LOOPBACK = Settings(webhook_networks="127.0.0.1/32", webhook_public=False)
SECRET = "whsec_" + "A" * 32
NOT_PUBLIC = [
    "0.0.0.0",
    "10.1.2.3",
    "100.64.0.1",
    "127.0.0.1",
    "127.9.9.9",
    "169.254.7.7",
    "172.16.0.1",
    "192.0.0.99",
    "192.168.1.1",
    "198.18.0.1",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "::10.1.2.3",
    "64:ff9b:1::1",
    "fc00::1",
    "fe80::1%2",
    "fec0::1",
    "ff0e::1",
    "2001::1",
]


def post(url, allowing=LOOPBACK):
    return posting.post(allowing, url, SECRET, "msg_1", "{}")


def test_only_public_addresses_are_allowed_by_default():
    assert [text for text in NOT_PUBLIC if is_allowed(ip_address(text), DEFAULT)] == []
    for public in map(ip_address, ["11.0.0.1", "172.32.0.1", "2a00::1"]):
        assert is_allowed(public, DEFAULT) and not is_allowed(public, LOOPBACK)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(strategies.ip_addresses(v=4))
def test_an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself(address: IPv4Address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for wrapped in (
        ip_address(f"::ffff:{address}"),
        ip_address(f"64:ff9b::{address}"),
        six_to_four,
    ):
        assert is_allowed(wrapped, DEFAULT) == is_allowed(address, DEFAULT)


def test_the_operator_allows_networks(monkeypatch):
    monkeypatch.setenv("OFFBALL_WEBHOOK_NETWORKS", "10.1.0.0/16, fc00::/7")
    found = [text for text in NOT_PUBLIC if is_allowed(ip_address(text), Settings())]
    assert found == ["10.1.2.3", "fc00::1"]


def test_one_private_address_among_public_ones_refuses_the_host(names):
    names["club.test"] = ["11.0.0.1", "10.1.2.3"]
    with pytest.raises(InputError, match="OFFBALL_WEBHOOK_NETWORKS") as refusal:
        allowed_addresses("club.test", DEFAULT)
    assert "10.1.2.3" not in str(refusal.value)


def test_the_address_is_checked_when_connecting(names):
    names["club.test"] = ["127.0.0.1"]
    with receiver() as server:
        url = f"http://club.test:{server.port}/a?b=c"
        assert "private" in post(url, DEFAULT).error and not server.requests
        assert post(url).error is None
    [request] = server.requests
    assert (request.path, request.headers["host"]) == ("/a?b=c", f"club.test:{server.port}")
    assert "does not resolve" in post("http://unknown.test/").error


def test_the_connection_goes_to_the_address_that_was_checked(monkeypatch):
    answers = [["127.0.0.1"]]
    monkeypatch.setattr(addresses, "resolve", lambda host: answers.pop())
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a second lookup"))
    with receiver() as server:
        assert post(f"http://club.test:{server.port}").error is None


def test_neither_a_redirect_nor_a_proxy_is_followed(monkeypatch):
    with receiver() as other, receiver(lambda _: 307, {"Location": other.url}) as server:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{other.port}")
        monkeypatch.setenv("no_proxy", "")
        receipt = post(server.url)
    assert receipt.response_status == 307 and "redirects are not followed" in receipt.error
    assert other.requests == []


def test_tls_checks_the_name_in_the_url(names, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=club.test"
    arguments = [*make.split(), "-addext", "subjectAltName=DNS:club.test"]
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    names["club.test"] = names["other.test"] = ["127.0.0.1"]
    with receiver(tls=tls) as server:
        assert "CERTIFICATE_VERIFY_FAILED" in post(f"https://club.test:{server.port}").error
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        monkeypatch.setattr(posting, "_tls", posting._tls.__wrapped__)
        assert post(f"https://club.test:{server.port}").error is None
        assert "mismatch" in post(f"https://other.test:{server.port}").error
    assert len(server.requests) == 1
