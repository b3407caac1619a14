"""Connections to Postgres or SQLite, and the little SQL in which they differ."""

import errno
import secrets
from typing import Any

from sqlalchemy import Double, Engine
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from services.core.settings import Settings
from services.storage import sqlite

FULL_DATABASE = "the database's disk is full"


class Now(FunctionElement[float]):
    """This reads the database's clock, which all hosts share, in seconds since 1970."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _now_in_postgres(*_: Any, **__: Any) -> str:
    return "extract(epoch from clock_timestamp())::float8"


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


def new_id() -> str:
    return secrets.token_hex(12)


def disk_is_full(error: BaseException) -> bool:
    """Say whether the error means that this host's disk, or the database's, is full."""
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or getattr(cause, "sqlstate", None) == "53100"
    )


def shrink(engine: Engine) -> None:
    """Give some of SQLite's free pages back to the file system. Postgres vacuums by itself."""
    if engine.dialect.name == "sqlite":
        sqlite.shrink(engine)


def connect(settings: Settings) -> Engine:
    if settings.database.startswith("sqlite"):
        return sqlite.connect(settings.database)
    from services.storage import postgres  # psycopg is slow to import.

    return postgres.connect(settings)
