"""Who may call a route and how much they may send, settled before any of the body is read."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.types import Message

from api.problems import documented
from services import keys, matches
from services.backend import Backend
from services.matches import StoredMatch

MAX_JSON_BYTES = 8_000_000

# For a route's `openapi_extra`.
READS_ONLY: dict[str, Any] = {"x-role": "read"}  # a POST that a read key may call
TAKES_FILES: dict[str, Any] = {"x-upload": True}  # its body may be as large as an upload

_bearer = HTTPBearer(auto_error=False, description="A key from `offball keys create`")


@dataclass(frozen=True)
class Context:
    backend: Backend
    tenant: str

    def match(self, match_id: str) -> StoredMatch:
        return matches.get(self.backend, self.tenant, match_id)


async def _context(request: Request) -> Context:
    return Context(request.app.state.backend, request.state.caller.tenant)


Call = Annotated[Context, Depends(_context)]


async def _authenticate(request: Request) -> keys.Caller:
    backend, sent = request.app.state.backend, await _bearer(request)
    if sent and (caller := await run_in_threadpool(keys.authenticate, backend, sent.credentials)):
        return caller
    cause = "the key is unknown or revoked" if sent else "send `Authorization: Bearer KEY`"
    raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


def _capped(request: Request, limit: int, hint: str) -> Request:
    """Starlette's own limit answers in plain text, and does not say what the limit is."""
    received = 0

    def check(size: int) -> None:
        if size > limit:
            raise HTTPException(413, f"the request is over the limit of {limit:,} bytes{hint}")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)


class GuardedRoute(APIRoute):
    """A dependency would not do: FastAPI reads the whole body before it runs one."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, extra = super().get_route_handler(), (self.openapi_extra or {}).items()
        reads_only, takes_files = READS_ONLY.items() <= extra, TAKES_FILES.items() <= extra

        async def guarded(request: Request) -> Response:
            request.state.caller = caller = await _authenticate(request)
            if caller.role == "read" and request.method != "GET" and not reads_only:
                raise HTTPException(403, "this key may only read")
            if b"%00" in request.scope["raw_path"] + request.scope["query_string"]:
                raise HTTPException(400, "the address has a NUL character in it")
            if takes_files:
                limit = request.app.state.backend.settings.max_request_bytes
                return await handle(_capped(request, limit, " (OFFBALL_MAX_REQUEST_BYTES)"))
            return await handle(_capped(request, MAX_JSON_BYTES, ""))

        return guarded


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=GuardedRoute,
        dependencies=[Depends(_bearer)],
        responses=documented(400, 401, 403, 404, 409, 413, 422, 429, 503, 507),
    )
