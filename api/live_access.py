"""Who may open a stream's WebSocket. Keys, tenants and rates hold as they do on every route."""

from fastapi import FastAPI, WebSocket
from fastapi.concurrency import run_in_threadpool
from fastapi.security.utils import get_authorization_scheme_param

from api.problems import problem
from api.rates import Rates
from services.core.errors import BusyError, NotFoundError
from services.live.feed import Feed, LiveConnection
from services.live.hub import Hub
from services.live.presence import OUTAGES
from services.live.updates import message
from services.tenants import keys

# A browser can set no header, so it offers this subprotocol and another that holds the key.
PROTOCOL = "offball"
_KEY_PROTOCOL = "bearer."


def hub_of(app: FastAPI) -> Hub:
    if not hasattr(app.state, "hub"):
        app.state.hub = Hub(app.state.backend, Rates(0).wait)
    hub: Hub = app.state.hub
    return hub


def _key(socket: WebSocket) -> str | None:
    scheme, key = get_authorization_scheme_param(socket.headers.get("authorization"))
    offered = (own for own in socket.scope["subprotocols"] if own.startswith(_KEY_PROTOCOL))
    return key if scheme.lower() == "bearer" else next(offered, "")[len(_KEY_PROTOCOL) :]


async def _refuse(socket: WebSocket, status: int, detail: str) -> None:
    if PROTOCOL not in socket.scope["subprotocols"]:
        return await socket.send_denial_response(problem(status, detail))
    # A browser hides a refused handshake's answer from the page.
    await socket.accept(PROTOCOL)
    await socket.send_text(message("error", status=status, detail=detail))
    await socket.close(4000 + status)


async def signed_in(
    socket: WebSocket, hub: Hub, stream_id: str
) -> tuple[Feed, LiveConnection] | None:
    """Join the stream, or else refuse the connection and return None."""
    state, key = socket.app.state, _key(socket)
    try:
        caller = await run_in_threadpool(keys.authenticate, state.backend, key) if key else None
        if not key or caller is None:
            cause = "the key is unknown or revoked" if key else "send `Authorization: Bearer KEY`"
            refusal = 401, cause
        elif state.rates.wait(caller.tenant, caller.rate):
            rate = caller.rate or state.rates.default
            refusal = 429, f"this tenant may make {rate:g} requests a second"
        elif socket.query_params or "\0" in stream_id:
            refusal = 422, "the address takes a stream's id, and no query; send `subscribe` instead"
        else:
            return await hub.join(key, caller, stream_id)
    except NotFoundError as error:
        refusal = 404, str(error)
    except BusyError as error:
        refusal = 429, str(error)
    except OUTAGES:
        refusal = 503, "the database is unavailable"
    await _refuse(socket, *refusal)
    return None
