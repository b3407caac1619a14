"""An id, a log line and a timing for each request."""

import logging
import random
import re
import time
from functools import cache

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.core import logs

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
_SECONDS = Histogram(
    "offball_http_request_seconds",
    "Time to answer a request, in this process",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=REGISTRY,
)
_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[\w.:=-]{1,100}")
_METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}

log = logging.getLogger(__name__)


@cache
def _timer(method: str, route: str, status: int) -> Histogram:
    return _SECONDS.labels(method, route, status)


def _record(scope: Scope, status: int, seconds: float, traced: bool) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    _timer(method, getattr(scope.get("route"), "path", "other"), status).observe(seconds)
    caller = scope["state"].get("caller")
    # A front end reads many times a second, which would drown the rest.
    routine = status < 400 and not traced and not scope["state"].get("writes")
    if log.isEnabledFor(level := logging.DEBUG if routine else logging.INFO):
        request = {"method": method, "path": scope["path"][:300], "status": status}
        more = logs.fields(**request, seconds=round(seconds, 4), tenant=caller and caller.tenant)
        log.log(level, "request answered", extra=more)


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        sent = dict(scope["headers"]).get(_HEADER, b"")
        traced = bool(_USABLE_ID.fullmatch(sent))
        request_id = sent if traced else b"%024x" % random.getrandbits(96)
        status = 500
        began = time.perf_counter()
        scope.setdefault("state", {})

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message["headers"], (_HEADER, request_id)]}
            await send(message)

        # The id is never reset, so that the server's own line about a fault has it too.
        logs.context.set({"request_id": request_id.decode()})
        try:
            await self.app(scope, receive, send_with_id)
        finally:
            _record(scope, status, time.perf_counter() - began, traced)
