"""Every error as an RFC 9457 problem document."""

import json
import logging
import math
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from models.domain.types import InputError
from services.core import logs
from services.core.errors import BusyError, ConflictError, NotFoundError, StorageError, describe
from services.storage.database import disk_is_full

MEDIA_TYPE = "application/problem+json"
MEANINGS = {
    400: "The request cannot be parsed",
    401: "No key, or one that is unknown or revoked",
    403: "The key may only read",
    404: "No such thing, for this tenant",
    409: "Not possible in the present state",
    413: "The request is too large",
    415: "The body's media type is not taken here",
    422: "A value cannot be used",
    429: "The tenant is at its limit of requests or queued jobs; see Retry-After",
    503: "The database or the broker is unavailable",
    507: "The tenant is at its storage limit, or the disk is full",
}
_REFUSALS = {
    InputError: 422,
    NotFoundError: 404,
    ConflictError: 409,
    ClientDisconnect: 400,
    StorageError: 507,
}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="names the file, row, column or field at fault")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": MEANINGS[status], "content": content} for status in statuses}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    # The body is ASCII, since the detail may quote text that is not valid Unicode.
    return Response(json.dumps(body.model_dump()), status, headers, MEDIA_TYPE)


def _invalid(error: RequestValidationError) -> Response:
    errors: list[Any] = list(error.errors())
    if errors[0]["type"] == "json_invalid":
        cause = errors[0]["ctx"]["error"]
        at = errors[0]["loc"][-1]
        return problem(400, f"the body is not valid JSON: {cause} at character {at}")
    return problem(422, describe([e | {"loc": e["loc"][1:] or e["loc"]} for e in errors]))


def _allowed(request: Request) -> str:
    """List the methods of every route at this path, as FastAPI names only the first route's."""
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    routes = [route for route in request.app.state.routes if route.path_regex.match(path)]
    methods = {method for route in routes for method in route.methods}
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return _invalid(error)
    if isinstance(error, HTTPException):
        if error.status_code == 405 and (allowed := _allowed(request)):
            return problem(405, f"this address takes {allowed}", {"Allow": allowed})
        return problem(error.status_code, error.detail, error.headers)
    for kind, status in _REFUSALS.items():
        if isinstance(error, kind):
            return problem(status, str(error))
    if isinstance(error, BusyError):
        return problem(429, str(error), {"Retry-After": str(math.ceil(error.seconds))})
    if disk_is_full(error):
        log.error("the disk is full: %s", getattr(error, "orig", error))
        return problem(507, "the server's disk is full, and nothing of this request was stored")
    if isinstance(error, exc.OperationalError | exc.TimeoutError):
        log.warning("the database is unavailable: %s", error)
        return problem(503, "the database is unavailable", {"Retry-After": "5"})
    if isinstance(error, OSError):  # Any other fault is raised again, and the server logs it.
        log.error("a request met a fault", exc_info=error)
    where = (
        f"the server's log has the details, under request {logs.context.get().get('request_id')}"
    )
    return problem(500, f"a fault in offball; {where}")


def install(app: FastAPI) -> None:
    outages = (exc.OperationalError, exc.TimeoutError)
    for kind in (
        RequestValidationError,
        HTTPException,
        BusyError,
        OSError,
        *_REFUSALS,
        *outages,
        Exception,
    ):
        app.add_exception_handler(kind, _answer)
