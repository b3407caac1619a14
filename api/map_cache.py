"""Stored maps, answered from memory if they have been asked for before.

Each request still makes one small query, for the key and the state of the match's jobs. So a
revoked key, a deleted match or a newer result counts at once, whichever process dealt with it.
"""

import re
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from sqlalchemy.exc import OperationalError
from starlette.datastructures import State
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services import keys

_MAP = re.compile(r"/v1/matches/(\w+)/maps/\w+")
_OVERHEAD = 1500  # bytes for an entry's key and headers


@dataclass(frozen=True)
class Answer:
    route: Any
    headers: list[tuple[bytes, bytes]]
    body: bytes


class MapCache:
    def __init__(self, app: ASGIApp, state: State) -> None:
        self.app, self._reader, self._rates = app, state.quick, state.rates
        self._room: int = state.backend.settings.cache_bytes
        self._answers: OrderedDict[Hashable, Answer] = OrderedDict()

    def _keep(self, key: Hashable, answer: Answer) -> None:
        if key not in self._answers:
            self._answers[key] = answer
            self._room -= len(answer.body) + _OVERHEAD
        while self._room < 0:
            self._room += len(self._answers.popitem(last=False)[1].body) + _OVERHEAD

    async def _look_up(self, headers: dict[bytes, bytes], match_id: str) -> keys.MatchAccess | None:
        scheme, _, key = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        try:
            return (
                await keys.match_access(self._reader, key, match_id) if scheme == "Bearer" else None
            )
        except OperationalError:
            return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = scope.get("method") == "GET" and _MAP.fullmatch(scope["path"])
        headers = dict(scope["headers"]) if named else {}
        if not named or not (access := await self._look_up(headers, named[1])):
            return await self.app(scope, receive, send)  # which also words every refusal
        caller, version = access
        scope["state"] |= {"caller": caller, "match_version": version}
        if b"if-none-match" in headers:
            return await self.app(scope, receive, send)

        key = (version, scope["path"], scope["query_string"], headers.get(b"accept-encoding"))
        if (answer := self._answers.get(key)) and not self._rates.wait(caller.tenant, caller.rate):
            self._answers.move_to_end(key)
            scope["route"] = answer.route
            # A copy, since the middleware further out adds to it.
            await send({"type": "http.response.start", "status": 200, "headers": [*answer.headers]})
            return await send({"type": "http.response.body", "body": answer.body})

        kept: list[tuple[bytes, bytes]] = []

        async def send_and_keep(message: Message) -> None:
            if message.get("status") == 200:
                kept.extend(message["headers"])
            elif message.get("more_body"):
                kept.clear()
            elif kept:
                self._keep(key, Answer(scope.get("route"), kept, message["body"]))
            await send(message)

        await self.app(scope, receive, send_and_keep)
