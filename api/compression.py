"""Starlette's gzip, by ISA-L, which is faster than zlib."""

from functools import cached_property
from typing import Any

from isal import isal_zlib
from starlette.datastructures import Headers
from starlette.middleware.gzip import (
    DEFAULT_EXCLUDED_CONTENT_TYPES,
    GZipResponder,
    IdentityResponder,
)
from starlette.types import ASGIApp, Receive, Scope, Send

from services.matches.exports import MEDIA_TYPES

_LEVEL = 1
_SMALLEST = 1000  # bytes
_PACKED = (*DEFAULT_EXCLUDED_CONTENT_TYPES, MEDIA_TYPES["parquet"])


class _Gzip(GZipResponder):
    @cached_property
    def compressor(self) -> Any:
        return isal_zlib.compressobj(_LEVEL, wbits=16 + isal_zlib.MAX_WBITS)


class Compression:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        takes_gzip = "gzip" in Headers(scope=scope).get("accept-encoding", "")
        responder = _Gzip if takes_gzip else IdentityResponder
        await responder(self.app, _SMALLEST, exclude_content_types=_PACKED)(scope, receive, send)
