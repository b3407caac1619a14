"""Frames to send to a live stream, and a plain connection to one."""

import json
from functools import cache

from websockets.sync.client import connect

from models.domain.options import Options
from models.domain.quality import Quality
from models.preparation.prepare import prepare
from models.simulation import simulate
from services.live import replay


@cache
def simulated_match(sport="soccer", seconds=20, periods=1):
    return prepare(simulate(sport, seconds, periods=periods), sport, Options(), Quality())


def bare_frames(match):
    """Positions alone, so that the service has to work out all the rest."""
    return [
        {name: frame[name] for name in ("period", "time", "ball", "players")}
        for frame in replay.frames(match)
    ]


def socket_to(client, stream_id, url=None, **more):
    """A WebSocket with the client's key, and nothing of the client's own code."""
    headers = {"Authorization": client.http.headers["Authorization"]}
    address = f"ws{(url or client.url).removeprefix('http')}/v1/live/{stream_id}"
    return connect(address, additional_headers=headers, max_size=None, **more)


def next_of(socket, kind, timeout=120):
    """The next message of that type. An error on the way is raised."""
    while (message := json.loads(socket.recv(timeout)))["type"] != kind:
        assert message["type"] != "error", message
    return message
