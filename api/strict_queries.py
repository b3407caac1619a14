"""Refuses query parameters that a route would otherwise ignore."""

from collections.abc import Callable, Coroutine, Iterator
from difflib import get_close_matches
from typing import Any, get_args, get_origin

from fastapi import Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from api.responses import MEDIA_TYPES
from models.domain.types import InputError


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))


def parameters(dependant: Dependant) -> Iterator[tuple[str, bool]]:
    """Yield the name of each query parameter, and whether it may be repeated."""
    for field in dependant.query_params:
        yield field.alias, _is_list(field.field_info.annotation)
    for dependency in dependant.dependencies:
        yield from parameters(dependency)


def _unknown(name: str, known: list[str]) -> InputError:
    nearest = get_close_matches(name[:60].lower(), known, 1)
    guess = f"did you mean `{nearest[0]}`? It" if nearest else "it"
    takes = ", ".join(sorted(known)) or "none"
    return InputError(f"{name[:60]}: this route has no such query parameter; {guess} takes {takes}")


def _check_format(asked: str, response: Response) -> None:
    sent = response.headers.get("content-type", "").partition(";")[0]
    if sent and MEDIA_TYPES.get(asked) != sent:
        own = next((form for form, media in MEDIA_TYPES.items() if media == sent), sent)
        raise InputError(f"format: this answer comes only as {own}, not as {asked[:60]!r}")


class StrictRoute(APIRoute):
    """A GET with one format takes `format` too, if it names that one. Saving a file sends it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        repeatable = dict(parameters(self.dependant))

        async def strict(request: Request) -> Response:
            query = request.query_params
            is_read = request.method in ("GET", "HEAD")
            for name in query:
                if name not in repeatable and not (name == "format" and is_read):
                    raise _unknown(name, list(repeatable))
                if not repeatable.get(name) and len(set(query.getlist(name))) > 1:
                    raise InputError(f"{name}: is given twice, and takes one value")
            response = await handle(request)
            if "format" in query and "format" not in repeatable:
                _check_format(query["format"], response)
            return response

        return strict
