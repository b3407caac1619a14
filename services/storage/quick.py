"""One-row lookups from the event loop, for the few that every request makes.

A thread and SQLAlchemy would cost ten times the query. No answer is older than its question.
"""

import asyncio
import sqlite3
from functools import cache
from typing import Any

from sqlalchemy import Dialect, Select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import OperationalError

from services.storage.backend import Backend

Found = tuple[Any, ...] | None

_NAMED = sqlite.dialect(paramstyle="named")


@cache
def _sql(query: Select[Any], dialect: Dialect) -> str:
    return str(query.compile(dialect=dialect))


class QuickReader:
    def __init__(self, backend: Backend) -> None:
        self._engine = backend.engine
        self._in_sqlite = backend.engine.dialect.name == "sqlite"
        self._dialect = _NAMED if self._in_sqlite else backend.engine.dialect
        self._connection: Any = None
        self._turn = asyncio.Lock()
        self._unsent: dict[tuple[Any, ...], asyncio.Task[Found]] = {}

    async def row(self, query: Select[Any], **values: object) -> Found:
        """The query's only parameters must be `values`."""
        sql = _sql(query, self._dialect)
        if self._in_sqlite:
            return self._from_sqlite(sql, values)
        # Equal lookups that wait for the connection together share one trip to the database.
        key = (sql, *values.values())
        if key not in self._unsent:
            self._unsent[key] = asyncio.create_task(self._in_turn(key, values))
        return await asyncio.shield(self._unsent[key])

    def _from_sqlite(self, sql: str, values: dict[str, object]) -> Found:
        """With a write-ahead log, a reader waits for nobody."""
        self._connection = self._connection or self._engine.raw_connection()
        try:
            rows = self._connection.driver_connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            raise OperationalError(sql, None, error) from error
        return rows[0] if rows else None

    async def _in_turn(self, key: tuple[Any, ...], values: dict[str, object]) -> Found:
        async with self._turn:
            del self._unsent[key]
            try:
                return await self._from_postgres(key[0], values)
            except OperationalError:  # the connection may date from before a restart
                return await self._from_postgres(key[0], values)

    async def _from_postgres(self, sql: str, values: dict[str, object]) -> Found:
        import psycopg  # slow to import, and SQLite's users never need it

        try:
            if self._connection is None or self._connection.closed:
                options = self._engine.dialect.create_connect_args(self._engine.url)[1]
                self._connection = await psycopg.AsyncConnection.connect(
                    **{"connect_timeout": 5, **options}, autocommit=True
                )
            cursor = await self._connection.execute(sql, values, binary=True)
            found: Found = await cursor.fetchone()
        except psycopg.OperationalError as error:
            raise OperationalError(sql, None, error) from error
        return found
