"""An endpoint's deliveries as their owner sees them: listing, testing and sending again."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, insert, select, update
from sqlalchemy.exc import IntegrityError

from services.core.errors import ConflictError, NotFoundError
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.paging import Page, Paging
from services.storage.tables import webhook_deliveries as deliveries
from services.webhooks import endpoints
from services.webhooks.events import RETRY_SECONDS, WebhookEvent, WebhookPing, delivery_row

DeliveryStatus = Literal["pending", "delivered", "failed"]


class Delivery(BaseModel):
    id: str = Field(description="the `webhook-id` header of every attempt")
    type: str
    status: DeliveryStatus = Field(description="`failed`: no further attempt will be made")
    attempts: int
    response_status: int | None = Field(description="the HTTP status of the last answer")
    error: str | None = Field(description="why the last attempt failed")
    created_at: datetime
    attempted_at: datetime | None = Field(description="when the last attempt began")
    due_at: datetime | None = Field(description="when the next attempt is due")
    event: WebhookEvent


def _delivery(row: Row[Any]) -> Delivery:
    return Delivery(**row._asdict(), event=WebhookEvent.model_validate_json(row.body))


def _get(db: Connection, webhook_id: str, delivery_id: str) -> Delivery:
    query = select(deliveries).filter_by(id=delivery_id, webhook_id=webhook_id)
    if row := db.execute(query).first():
        return _delivery(row)
    raise NotFoundError.of("delivery", delivery_id)


def _require_enabled(db: Connection, tenant: str, webhook_id: str) -> None:
    if not endpoints.own(db, tenant, webhook_id).enabled:
        raise ConflictError(f"webhook {webhook_id} is disabled; PUT it with `enabled` first")


def list_page(
    backend: Backend, tenant: str, webhook_id: str, paging: Paging, **equal: str | None
) -> Page[Delivery]:
    """List the newest first. `equal` filters by column."""
    with backend.read() as db:
        query = select(deliveries).filter_by(webhook_id=endpoints.own(db, tenant, webhook_id).id)
        query = query.order_by(deliveries.c.created_at.desc(), deliveries.c.id)
        return paging.fetch(db, query, _delivery, **equal)


def ping(backend: Backend, tenant: str, webhook_id: str) -> Delivery:
    """Queue a test event, which gets one attempt so that its outcome is soon known."""
    with backend.write() as db:
        _require_enabled(db, tenant, webhook_id)
        now = db.execute(select(Now())).scalar_one()
        row = delivery_row(webhook_id, "ping", WebhookPing(id=webhook_id), now)
        try:
            db.execute(insert(deliveries).values(row | {"expires_at": now}))
        except IntegrityError as error:
            raise NotFoundError.of("webhook", webhook_id) from error
        return _get(db, webhook_id, row["id"])


def retry(backend: Backend, tenant: str, webhook_id: str, delivery_id: str) -> Delivery:
    """Send a delivery again now, with the same id and a new day of retries."""
    again = update(deliveries).filter_by(id=delivery_id, webhook_id=webhook_id)
    with backend.write() as db:
        _require_enabled(db, tenant, webhook_id)
        db.execute(again.values(status="pending", due_at=Now(), expires_at=Now() + RETRY_SECONDS))
        return _get(db, webhook_id, delivery_id)
