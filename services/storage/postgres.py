"""Connections to Postgres, direct or through a pooler, on which nothing waits for ever."""

from typing import Any

import psycopg
from sqlalchemy import Connection, Engine, create_engine, event, make_url

from services.core.settings import Settings

PING_SECONDS = 3
# The URL's own values win over these. They make the kernel drop a dead peer within 20 s.
_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}


class TimedConnection(psycopg.Connection[Any]):
    """Keepalives miss a proxy or a frozen server that holds a connection open and says nothing."""

    seconds: float | None = PING_SECONDS

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        options.setdefault("timeout", self.seconds)
        try:
            return super().wait(gen, *arguments, **options)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise psycopg.OperationalError(f"no answer within {self.seconds:g} s") from None


def lift_deadlines(db: Connection) -> None:
    """Let this transaction's statements, and the pauses between them, take any time."""
    connection: Any = db.connection.driver_connection
    connection.seconds = None
    db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def connect(settings: Settings) -> Engine:
    url = make_url(settings.database).set(drivername="postgresql+psycopg")
    engine = create_engine(
        url.set(query={**_OPTIONS, **url.query}), pool_pre_ping=True, hide_parameters=True
    )
    ping_seconds = min(PING_SECONDS, settings.database_seconds)

    @event.listens_for(engine, "do_connect")
    def _connect(_: Any, __: Any, arguments: Any, options: Any) -> TimedConnection:
        connection = TimedConnection.connect(*arguments, **options)
        connection.seconds = settings.database_seconds
        # A pooler makes up the process id that it announces, and would mix up prepared statements.
        announced = connection.info.backend_pid
        if connection.execute("SELECT pg_backend_pid()").fetchone() != (announced,):
            connection.prepare_threshold = None
        connection.rollback()
        return connection

    @event.listens_for(engine, "checkout")
    def _allow_statements(connection: TimedConnection, *_: Any) -> None:
        connection.seconds = settings.database_seconds

    @event.listens_for(engine, "checkin")
    def _allow_a_ping(connection: TimedConnection | None, _: Any) -> None:
        if connection:
            connection.seconds = ping_seconds

    @event.listens_for(engine, "before_cursor_execute")
    def _choose_format(_: Any, cursor: Any, __: Any, ___: Any, context: Any, many: bool) -> None:
        # In text mode a bytea travels as hex, which is four times slower.
        if context.execution_options.get("binary"):
            cursor.format = psycopg.pq.Format.BINARY

    return engine
