"""Who is connected, in every process. A connection's row lapses unless its process renews it."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, exc, exists, func, insert, select, update

from services.core.errors import BusyError
from services.live import streams
from services.live.streams import Stream, StreamSpec
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.tables import stream_connections as connections
from services.tenants import limits
from services.tenants.keys import Caller
from services.tenants.limits import Usage

LEASE = 6.0  # s
FORGOTTEN = 3600.0  # s after its lease, until which a process that was cut off can renew a row
OUTAGES = (exc.DBAPIError, exc.TimeoutError)

_ALIVE = connections.c.due_at > Now()


@dataclass(frozen=True)
class Admission:
    connection_id: str
    stream: Stream
    spec: StreamSpec
    usage: Usage
    writes: bool


def admit(backend: Backend, caller: Caller, stream_id: str) -> Admission:
    tenant, connection_id = caller.tenant, new_id()
    with backend.write() as db:
        streams.lock_tenant(db, tenant)
        stream, spec = streams.find(db, tenant, stream_id)
        usage = limits.usage(db, backend.settings, tenant)
        count = db.scalar(select(func.count()).where(connections.c.tenant == tenant, _ALIVE)) or 0
        if count >= usage.limits.live_connections:
            cause = f"this tenant has {count:,} live connections, which is its limit"
            raise BusyError(cause, LEASE)
        db.execute(delete(connections).where(connections.c.due_at < Now() - FORGOTTEN))
        writes = caller.role == "write" and stream.status == "open"
        row = {"id": connection_id, "stream_id": stream_id, "tenant": tenant, "writes": writes}
        db.execute(insert(connections).values(**row, due_at=Now() + LEASE))
    return Admission(connection_id, stream, spec, usage, writes)


def report(db: Connection, alive: list[str], finished: list[str], gone: list[str]) -> None:
    """`finished` will send no more, and all that they sent is stored."""
    if alive:
        db.execute(
            update(connections).where(connections.c.id.in_(alive)).values(due_at=Now() + LEASE)
        )
    if finished:
        db.execute(update(connections).where(connections.c.id.in_(finished)).values(writes=False))
    if gone:
        db.execute(delete(connections).where(connections.c.id.in_(gone)))


def has_writers(db: Connection, stream_id: str) -> bool:
    writing = (connections.c.stream_id == stream_id) & connections.c.writes & _ALIVE
    return bool(db.scalar(select(exists().where(writing))))
