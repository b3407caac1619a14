"""NAME=VALUE arguments, as a query or as a JSON body."""

import json
from typing import Annotated, Any, NoReturn

import typer

Pairs = Annotated[
    list[str] | None,
    typer.Argument(metavar="[NAME=VALUE]...", help="A value is JSON if it can be, or else text."),
]


def _not_json(text: str) -> NoReturn:
    raise ValueError(text)


def split_pairs(pairs: list[str] | None) -> list[tuple[str, str]]:
    if bad := [pair for pair in pairs or [] if "=" not in pair]:
        raise typer.BadParameter(f"{bad[0]!r} is not NAME=VALUE")
    return [(name, text) for name, _, text in (pair.partition("=") for pair in pairs or [])]


def query_of(pairs: list[str] | None) -> dict[str, Any]:
    query: dict[str, list[str]] = {}
    for name, text in split_pairs(pairs):
        query.setdefault(name, []).append(text)
    return query


def fields(pairs: list[str] | None) -> dict[str, Any]:
    """`grid.nx=20` sets a member of an object."""
    found: dict[str, Any] = {}
    for name, text in split_pairs(pairs):
        *outer, last = name.split(".")
        place = found
        for part in outer:
            if not isinstance(place := place.setdefault(part, {}), dict):
                raise typer.BadParameter(f"{part} is given both as a value and as an object")
        try:
            # An id can look like a number.
            is_id = last == "job" or last.endswith("_id")
            place[last] = text if is_id else json.loads(text, parse_constant=_not_json)
        except ValueError:
            place[last] = text
    return found
