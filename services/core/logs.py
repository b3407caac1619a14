"""Logs as JSON lines on standard error, each with the request or job that it is about."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

import msgspec

from services.core.settings import Settings

OWN_PACKAGES = ("api", "offball", "services", "worker")

context: ContextVar[Mapping[str, Any]] = ContextVar("log", default=MappingProxyType({}))


@contextmanager
def about(**more: Any) -> Iterator[None]:
    """Add these fields to every line logged within the block."""
    token = context.set({**context.get(), **more})
    try:
        yield
    finally:
        context.reset(token)


def fields(**more: Any) -> dict[str, Any]:
    """Build a logger's `extra`, which adds these fields to one line."""
    return {"fields": more}


def storable(text: str) -> str:
    """Make a user's text safe for Postgres, which stores neither NUL nor a lone surrogate."""
    return text.replace("\0", "\\0").encode(errors="replace").decode()


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": storable(record.getMessage()),
            **context.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = storable(self.formatException(record.exc_info))
        return msgspec.json.encode(line).decode()


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    level = getattr(logging, settings.log_level.upper())
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in OWN_PACKAGES:
        logging.getLogger(package).setLevel(level)
