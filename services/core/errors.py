"""Refusals that the caller can act on. InputError, from the models, is the commonest."""

from typing import Self

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from models.domain.types import InputError
from services.core.settings import Settings


class NotFoundError(Exception):
    @classmethod
    def of(cls, what: str, name: str) -> Self:
        return cls(f"there is no {what} {name[:60]!r}")


class ConflictError(Exception):
    pass


class BusyError(Exception):
    """The same request will be taken later."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class StorageError(Exception):
    """There is no room, and waiting will not make any."""


class LimitError(InputError):
    """The input is past a limit that the operator can raise."""

    def __init__(self, what: str, limit: int, setting: str) -> None:
        super().__init__(f"{what}; the limit is {limit:,} (OFFBALL_{setting.upper()})")


def check_response_size(values: int, limits: Settings) -> None:
    if values > limits.max_response_values:
        what = f"period, start, end: ask for less than these {values:,} values"
        raise LimitError(what, limits.max_response_values, "max_response_values")


def describe(errors: ValidationError | list[ErrorDetails], *within: str) -> str:
    """Word Pydantic's errors as one line that names each field."""
    details = errors.errors() if isinstance(errors, ValidationError) else errors
    parts = []
    for error in details[:5]:
        place = ".".join(map(str, (*within, *error["loc"])))
        message = error["msg"].removeprefix("Value error, ")
        parts.append(f"{place}: {message}" if place else message)
    return "; ".join(parts)
