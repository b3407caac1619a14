"""The viewer and the API's reference page. They hold no data, so they need no key."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response

from api.responses import cached
from services.core.errors import NotFoundError

_STATIC = Path(__file__).parents[1] / "static"
_SWAGGER = Path(str(files("fastapi_offline"))) / "static"
FILES = {file.relative_to(_STATIC).as_posix(): file for file in _STATIC.rglob("*.*")}
FILES |= {file.name: file for file in _SWAGGER.glob("swagger-ui*")}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; "
)
# With trusted types the browser refuses to turn any string into markup.
_VIEWER_POLICY = _POLICY + "style-src 'self'; img-src 'self'; require-trusted-types-for 'script'"
_DOCS_POLICY = _POLICY + "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"

router = APIRouter(include_in_schema=False)


def _file(request: Request, name: str, policy: str = _VIEWER_POLICY) -> Response:
    if (file := FILES.get(name)) is None or file.suffix not in _TYPES:
        raise NotFoundError.of("file", name)
    version = f"{name} {file.stat().st_mtime_ns}"
    response = cached(
        request, version, lambda: Response(file.read_bytes(), 200, None, _TYPES[file.suffix])
    )
    response.headers["Content-Security-Policy"] = policy
    response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"})
    return response


@router.get("/")
def viewer(request: Request) -> Response:
    return _file(request, "index.html")


@router.get("/docs")
def reference(request: Request) -> Response:
    return _file(request, "docs.html", _DOCS_POLICY)


@router.get("/static/{name:path}")
def static_file(request: Request, name: str) -> Response:
    return _file(request, name)
