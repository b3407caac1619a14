"""The URLs at which a tenant wants webhooks."""

import base64
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any

import orjson
from pydantic import BaseModel, Field, HttpUrl, field_validator
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from models.domain.types import Label, Schema
from services.core.errors import ConflictError, NotFoundError
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.paging import Page, Paging
from services.storage.tables import webhooks
from services.webhooks.addresses import allowed_addresses
from services.webhooks.events import WebhookEventType

MAX_WEBHOOKS = 10  # The limit is for each tenant.
LOOKUP_SECONDS = 2

_lookups = ThreadPoolExecutor(4, "lookup")


class NewWebhook(Schema):
    url: HttpUrl
    name: Label | None = None
    events: list[WebhookEventType] | None = Field(
        default=None, min_length=1, max_length=50, description="every type, if left out"
    )
    enabled: bool = True

    @field_validator("url")
    @classmethod
    def _has_no_password(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError("may hold no user name or password; check the signature instead")
        return url


class Webhook(BaseModel):
    id: str
    url: str
    name: str | None
    events: list[WebhookEventType] | None = Field(description="null means every type")
    enabled: bool = Field(description="an answer of 410 sets it to false")
    created_at: datetime


class CreatedWebhook(Webhook):
    secret: str = Field(description="verifies the signatures, and is shown only this once")


def _webhook(row: Row[Any]) -> Webhook:
    return Webhook(**row._asdict() | {"events": row.events and orjson.loads(row.events)})


def _checked_columns(backend: Backend, new: NewWebhook) -> dict[str, Any]:
    """A host that does not resolve now is accepted, as each delivery checks it again."""
    lookup = _lookups.submit(allowed_addresses, str(new.url.host).strip("[]"), backend.settings)
    with suppress(OSError, UnicodeError):  # A TimeoutError is an OSError.
        lookup.result(LOOKUP_SECONDS)
    lookup.cancel()
    events = new.events and orjson.dumps(sorted(set(new.events))).decode()
    return {"url": str(new.url), "name": new.name, "events": events, "enabled": new.enabled}


def own(db: Connection, tenant: str, webhook_id: str) -> Row[Any]:
    if row := db.execute(select(webhooks).filter_by(id=webhook_id, tenant=tenant)).first():
        return row
    raise NotFoundError.of("webhook", webhook_id)


def get(backend: Backend, tenant: str, webhook_id: str) -> Webhook:
    with backend.read() as db:
        return _webhook(own(db, tenant, webhook_id))


def list_page(backend: Backend, tenant: str, paging: Paging) -> Page[Webhook]:
    query = select(webhooks).filter_by(tenant=tenant).order_by(webhooks.c.created_at.desc(), "id")
    with backend.read() as db:
        return paging.fetch(db, query, _webhook)


def create(backend: Backend, tenant: str, new: NewWebhook) -> CreatedWebhook:
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    row = _checked_columns(backend, new) | {"id": new_id(), "tenant": tenant, "secret": secret}
    with backend.write() as db:
        db.execute(insert(webhooks).values(**row, created_at=Now()))
        count = db.execute(select(func.count()).where(webhooks.c.tenant == tenant)).scalar_one()
        if count > MAX_WEBHOOKS:
            raise ConflictError(f"a tenant may have {MAX_WEBHOOKS} webhooks; delete one first")
        return CreatedWebhook(**dict(_webhook(own(db, tenant, row["id"]))), secret=secret)


def replace(backend: Backend, tenant: str, webhook_id: str, new: NewWebhook) -> Webhook:
    get(backend, tenant, webhook_id)
    columns = _checked_columns(backend, new)
    with backend.write() as db:
        db.execute(update(webhooks).filter_by(id=webhook_id).values(columns))
    return get(backend, tenant, webhook_id)


def remove(backend: Backend, tenant: str, webhook_id: str) -> None:
    with backend.write() as db:
        if not db.execute(delete(webhooks).filter_by(id=webhook_id, tenant=tenant)).rowcount:
            raise NotFoundError.of("webhook", webhook_id)
