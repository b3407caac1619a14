"""Stored maps answered ahead of the router, which costs more than reading one does.

Each request still makes one small query, for the key and the state of the match's jobs. So a
revoked key, a deleted match or a newer result counts at once, whichever process dealt with it.
Whatever is unusual goes on to the route, which also words every refusal.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace

from fastapi import Request, Response
from sqlalchemy import exc
from starlette.datastructures import State
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.access import Context
from api.compression import takes_gzip
from api.memory import Memory
from api.plain_maps import Moment, plain_map
from api.responses import cached
from services.core.errors import ConflictError, NotFoundError
from services.tenants import keys

_MAP = re.compile(r"/v1/matches/(\w+)/maps/(\w+)")
_ROUTE = SimpleNamespace(path="/v1/matches/{match_id}/maps/{model}")  # for the metrics


@dataclass(frozen=True)
class Answer:
    headers: list[tuple[bytes, bytes]]
    body: bytes

    async def __call__(self, _: Scope, __: Receive, send: Send) -> None:
        # A copy, since the middleware further out adds to it.
        await send({"type": "http.response.start", "status": 200, "headers": [*self.headers]})
        await send({"type": "http.response.body", "body": self.body})


class MapCache:
    def __init__(self, app: ASGIApp, state: State) -> None:
        self.app, self._backend, self._reader = app, state.backend, state.quick
        self._rates, self._memory = state.rates, Memory(state.backend.settings.cache_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope.get("method") == "GET" and (named := _MAP.fullmatch(scope["path"])):
            with suppress(NotFoundError, ConflictError, exc.OperationalError, exc.TimeoutError):
                answer = await self._answer(scope, named[1], named[2])
        await answer(scope, receive, send)

    async def _answer(self, scope: Scope, match_id: str, model: str) -> ASGIApp:
        headers = dict(scope["headers"])
        scheme, _, key = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme != "Bearer" or not (
            access := await keys.match_access(self._reader, key, match_id)
        ):
            return self.app
        caller, version = access
        if self._rates.wait(caller.tenant, caller.rate):
            return self.app
        scope["state"] |= {"caller": caller, "match_version": version, "counted": True}
        scope["route"], zipped = _ROUTE, takes_gzip(scope)

        if moment := Moment.parse(scope["query_string"]):
            call = Context(self._backend, caller.tenant, version)
            job_id, body = await plain_map(
                self._memory, self._reader, call, match_id, model, moment, zipped
            )
            coding = {"Vary": "Accept-Encoding"} | ({"Content-Encoding": "gzip"} if zipped else {})
            return cached(
                Request(scope), job_id, lambda: Response(body, 200, coding, "application/json")
            )
        if b"if-none-match" in headers:
            return self.app
        address = (version, scope["path"], scope["query_string"], zipped)
        return self._memory.get(address) or self._keeping(address)

    def _keeping(self, address: tuple[object, ...]) -> ASGIApp:
        """The route, with its answer kept for the same address."""
        headers: list[tuple[bytes, bytes]] = []

        async def route(scope: Scope, receive: Receive, send: Send) -> None:
            async def keep_and_send(message: Message) -> None:
                if message.get("status") == 200:
                    headers.extend(message["headers"])
                elif message.get("more_body"):
                    headers.clear()
                elif headers:
                    self._memory.keep(
                        address, Answer(headers, message["body"]), len(message["body"])
                    )
                await send(message)

            await self.app(scope, receive, keep_and_send)

        return route
