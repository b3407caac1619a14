"""What each tenant may use: requests a second, queued jobs, stored bytes and live streams."""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, func, insert, select, update

from services.core.errors import BusyError, NotFoundError, StorageError
from services.core.settings import Settings
from services.storage.backend import Backend
from services.storage.tables import batch_items, jobs, keys, streams, tenant_limits

RETRY_SECONDS = 10


class Limits(BaseModel):
    rate: float = Field(description="requests a second, to each API process")
    queued_jobs: int
    storage_bytes: int
    live_streams: int = Field(description="that are open at once")
    live_connections: int
    live_message_bytes: int
    live_frame_rate: float = Field(description="frames a second in all, to each API process")


class Usage(BaseModel):
    tenant: str
    queued_jobs: int = Field(description="single requests and trainings that wait for a worker")
    batch_items: int = Field(description="that have not ended")
    storage_bytes: int = Field(description="of uploads, results and live streams")
    live_streams: int = Field(description="that are open")
    limits: Limits


def _own(value: Any, table: Any, *where: Any) -> Any:
    query = select(value).select_from(table).where(table.c.tenant == bindparam("tenant"), *where)
    return query.scalar_subquery()


OPEN_STATUSES = ("waiting", "started")
OPEN_ITEM = batch_items.c.status.in_(OPEN_STATUSES)
_USAGE = select(
    _own(func.count(), jobs, jobs.c.status == "queued", jobs.c.queue != "batch"),
    _own(func.count(), batch_items, OPEN_ITEM),
    _own(func.coalesce(func.sum(jobs.c.bytes), 0), jobs)
    + _own(func.coalesce(func.sum(streams.c.bytes), 0), streams),
    _own(func.count(), streams, streams.c.status == "open"),
    *(_own(tenant_limits.c[name], tenant_limits) for name in Limits.model_fields),
)


def usage(db: Connection, settings: Settings, tenant: str) -> Usage:
    queued, items, stored, live, *own = db.execute(_USAGE, {"tenant": tenant}).one()
    limits = {
        name: value or getattr(settings, f"tenant_{name}")
        for name, value in zip(Limits.model_fields, own, strict=True)
    }
    return Usage(
        tenant=tenant,
        queued_jobs=queued,
        batch_items=items,
        storage_bytes=stored,
        live_streams=live,
        limits=Limits(**limits),
    )


def check_storage(used: Usage, more: int = 0) -> None:
    if used.storage_bytes + more >= used.limits.storage_bytes:
        sent = f", and this would add {more:,}" if more else ""
        raise StorageError(
            f"this tenant stores {used.storage_bytes:,} bytes{sent}; the limit is "
            f"{used.limits.storage_bytes:,}. Delete matches or results to make room"
        )


def check_queue(used: Usage) -> None:
    if used.queued_jobs >= used.limits.queued_jobs:
        cause = f"this tenant has {used.queued_jobs:,} jobs queued, which is its limit"
        raise BusyError(cause, RETRY_SECONDS)


def admit(db: Connection, settings: Settings, tenant: str, upload_bytes: int = 0) -> None:
    """Refuse one more job if the tenant has no room for it."""
    used = usage(db, settings, tenant)
    check_storage(used, upload_bytes)
    check_queue(used)


def assign(backend: Backend, tenant: str, **limits: float) -> None:
    """Give the tenant limits of its own. One of 0 follows the settings again."""
    change = update(tenant_limits).filter_by(tenant=tenant).values(tenant=tenant, **limits)
    with backend.write() as db:
        if db.scalar(select(keys.c.id).filter_by(tenant=tenant).limit(1)) is None:
            raise NotFoundError(f"there is no tenant {tenant!r}; `offball keys list` shows them")
        if not db.execute(change).rowcount:
            db.execute(insert(tenant_limits).values(tenant=tenant, **limits))
