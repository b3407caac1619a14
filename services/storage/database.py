"""Connections to Postgres or SQLite, and the little SQL in which they differ."""

import errno
import secrets
import sqlite3
from contextlib import closing, suppress
from typing import Any

from sqlalchemy import Double, Engine, create_engine, event, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from services.core.settings import Settings

_BUSY_SECONDS = 60
_SPARE_PAGES, _PAGES_AT_ONCE = 128, 8192  # A page has 8 kB.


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
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
    )


def _sqlite(url: str) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def _configure(connection: Any, _: Any) -> None:
        is_new = not connection.execute("PRAGMA page_count").fetchone()[0]
        layout = ("page_size=8192", "auto_vacuum=INCREMENTAL") if is_new else ()
        for pragma in (*layout, "journal_mode=WAL", "synchronous=FULL", "foreign_keys=1"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def shrink(engine: Engine) -> None:
    """Give some of SQLite's free pages back to the file system. Postgres vacuums by itself."""
    if engine.dialect.name == "sqlite":
        with closing(engine.raw_connection()) as pooled, suppress(sqlite3.OperationalError):
            db: Any = pooled.driver_connection
            if db.execute("PRAGMA freelist_count").fetchone()[0] > _SPARE_PAGES:
                # `execute` would stop at the first page.
                db.executescript(
                    f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE}); PRAGMA busy_timeout=200;"
                    "PRAGMA wal_checkpoint(TRUNCATE);"
                    f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}"
                )


def _postgres(url: str, lease_seconds: float) -> Engine:
    import psycopg  # It is slow to import, and SQLite's users never need it.

    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 5},
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def _configure(connection: Any, _: Any) -> None:
        # A frozen worker's locks must not outlast its lease.
        connection.execute(f"SET idle_in_transaction_session_timeout = {lease_seconds * 1000:.0f}")
        connection.commit()

    @event.listens_for(engine, "before_cursor_execute")
    def _choose_format(_: Any, cursor: Any, __: Any, ___: Any, context: Any, many: bool) -> None:
        # In text mode a bytea travels as hex, which is four times slower.
        if context.execution_options.get("binary"):
            cursor.format = psycopg.pq.Format.BINARY

    return engine


def connect(settings: Settings) -> Engine:
    if settings.database.startswith("sqlite"):
        return _sqlite(settings.database)
    return _postgres(settings.database, settings.lease_seconds)
