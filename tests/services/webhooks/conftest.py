import socket
from ipaddress import ip_address

import pytest

from services.webhooks import addresses


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Replace DNS with this table, and fail any connection that would leave 127.0.0.1."""
    table = {}
    real_connect = socket.socket.connect

    def resolve(host):
        try:
            return table.get(host) or [str(ip_address(host))]
        except ValueError:
            raise socket.gaierror(host) from None

    def connect(self, address):
        if address[0] != "127.0.0.1":
            pytest.fail(f"a test tried to connect to {address}")
        return real_connect(self, address)

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    return table
