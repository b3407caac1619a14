"""What webhooks say, and queueing them in the transaction that makes it true."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

import orjson
from pydantic import BaseModel, Field
from sqlalchemy import Connection, insert, select

from services.storage.database import Now, new_id
from services.storage.tables import webhook_deliveries, webhooks

RETRY_SECONDS = 24 * 3600

EndStatus = Literal["succeeded", "failed", "cancelled"]
WebhookEventType = Literal[
    "job.succeeded",
    "job.failed",
    "job.cancelled",
    "batch.succeeded",
    "batch.failed",
    "batch.cancelled",
    "schedule.succeeded",
    "schedule.failed",
    "schedule.cancelled",
]


class JobEnd(BaseModel, from_attributes=True):
    id: str
    status: EndStatus
    kind: str
    match_id: str | None
    subject: str | None
    batch_id: str | None = Field(description="the batch that alone asked for the job")
    error: str | None


class BatchEnd(BaseModel, from_attributes=True):
    id: str
    status: EndStatus
    name: str | None
    schedule_id: str | None
    counts: dict[str, int] = Field(description="of its items, by status")


class ScheduleEnd(BaseModel):
    """One firing of a schedule has ended."""

    id: str
    status: EndStatus
    batch_id: str | None = Field(description="null if it started no batch")
    error: str | None = Field(description="why it started no batch")


class WebhookPing(BaseModel):
    id: str = Field(description="the endpoint's")


class WebhookEvent(BaseModel):
    """This is the body of a webhook."""

    type: Literal[WebhookEventType, "ping"]
    timestamp: datetime = Field(description="when it happened")
    data: JobEnd | BatchEnd | ScheduleEnd | WebhookPing


_TOPICS = {JobEnd: "job", BatchEnd: "batch", ScheduleEnd: "schedule"}
# The lock stops a deletion of the endpoint from failing the caller's transaction.
_ENDPOINTS = select(webhooks.c.id, webhooks.c.events, Now().label("now")).with_for_update(
    read=True, key_share=True
)


def delivery_row(webhook_id: str, event_type: str, data: BaseModel, now: float) -> dict[str, Any]:
    when = datetime.fromtimestamp(now, UTC)
    event = WebhookEvent.model_validate({"type": event_type, "timestamp": when, "data": data})
    return {
        "id": f"msg_{new_id()}",
        "webhook_id": webhook_id,
        "type": event_type,
        "body": event.model_dump_json(),
        "status": "pending",
        "created_at": now,
        "due_at": now,
        "expires_at": now + RETRY_SECONDS,
    }


def announce(db: Connection, tenant: str, ends: Iterable[JobEnd | BatchEnd | ScheduleEnd]) -> None:
    """Queue a delivery of each end for each of the tenant's endpoints that wants it."""
    endpoints = db.execute(_ENDPOINTS.where(webhooks.c.tenant == tenant, webhooks.c.enabled)).all()
    rows = []
    for end in ends if endpoints else ():
        event_type = f"{_TOPICS[type(end)]}.{end.status}"
        for endpoint in endpoints:
            if endpoint.events is None or event_type in orjson.loads(endpoint.events):
                rows.append(delivery_row(endpoint.id, event_type, end, endpoint.now))
    if rows:
        db.execute(insert(webhook_deliveries), rows)
