"""Which addresses a webhook may be sent to, so that a tenant cannot reach the operator's hosts."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from models.domain.types import InputError
from services.core.settings import Settings

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Early releases of Python 3.11 count most of this reserved block as global.
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not (address.is_multicast or address in _PROTOCOL_ASSIGNMENTS)
    # A gateway passes these two kinds on to the IPv4 address inside them.
    if address in _NAT64:
        return _is_public(IPv4Address(address.packed[-4:]))
    if address.sixtofour:
        return _is_public(address.sixtofour)
    return address.is_global and address in _GLOBAL_UNICAST


def is_allowed(address: Address, settings: Settings) -> bool:
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if any(address in network for network in settings.webhook_networks):
        return True
    return settings.webhook_public and _is_public(address)


def allowed_addresses(host: str, settings: Settings) -> list[str]:
    """Resolve a host, and raise InputError unless every one of its addresses is allowed."""
    found = resolve(host)
    if not all(is_allowed(ip_address(address), settings) for address in found):
        # The address is left out, as it would tell a tenant about the operator's network.
        kind = "private, loopback, link-local or reserved" if settings.webhook_public else "barred"
        raise InputError(
            f"url: {host} has a {kind} address; "
            "the operator can allow its network with OFFBALL_WEBHOOK_NETWORKS"
        )
    return found
