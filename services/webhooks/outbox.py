"""Attempting the deliveries that are due. Any number of workers may do so at once."""

import logging
import random
from typing import Any

from sqlalchemy import Row, delete, exists, select, update

from services.core import logs
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.tables import webhook_deliveries as deliveries
from services.storage.tables import webhooks
from services.webhooks.posting import Receipt, post

LONGEST_PAUSE = 3600
KEPT_SECONDS = 30 * 24 * 3600
GONE = 410

# As a subquery the clock is read once, so that Postgres can use an index.
_NOW = select(Now()).scalar_subquery()
_OTHER = deliveries.alias()
_WITH_WORK = select(webhooks.c.id).where(
    webhooks.c.enabled,
    exists().where(deliveries.c.webhook_id == webhooks.c.id, deliveries.c.due_at <= _NOW),
)

log = logging.getLogger(__name__)


def endpoints_with_work(backend: Backend) -> list[str]:
    with backend.read() as db:
        return list(db.scalars(_WITH_WORK))


def pause_after(attempts: int, retry_after: float = 0) -> float:
    """The pauses are about 1, 3, 9 and 27 s and so on, or what the receiver asks for."""
    usual = min(3.0 ** min(attempts - 1, 20), LONGEST_PAUSE) * random.uniform(0.8, 1)
    return max(usual, min(retry_after, LONGEST_PAUSE))


def _claim(backend: Backend, webhook_id: str) -> Row[Any] | None:
    """Put the next delivery off for as long as an attempt can take, in case this worker dies."""
    oldest = (
        select(_OTHER.c.id)
        .where(_OTHER.c.webhook_id == webhook_id, _OTHER.c.due_at <= _NOW)
        .order_by(_OTHER.c.due_at)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    lease = Now() + 2 * backend.settings.webhook_seconds
    claim = update(deliveries).where(deliveries.c.id == oldest.scalar_subquery())
    claim = claim.values(attempts=deliveries.c.attempts + 1, attempted_at=Now(), due_at=lease)
    with backend.write() as db:
        return db.execute(claim.returning(deliveries)).first()


def _record(backend: Backend, delivery: Row[Any], url: str, receipt: Receipt) -> None:
    this = update(deliveries).filter_by(id=delivery.id)
    this = this.values(response_status=receipt.response_status, error=receipt.error)
    # A failure counts only if no later attempt has begun, and no earlier one has succeeded.
    latest = this.filter_by(attempts=delivery.attempts, status="pending")
    with backend.write() as db:
        if receipt.error is None:
            db.execute(this.values(status="delivered", due_at=None))
        elif receipt.response_status == GONE:
            endpoint = update(webhooks).filter_by(id=delivery.webhook_id, url=url)
            db.execute(endpoint.values(enabled=False))
            db.execute(latest.values(status="failed", due_at=None))
        elif delivery.attempted_at >= delivery.expires_at:
            db.execute(latest.values(status="failed", due_at=None))
        else:
            pause = pause_after(delivery.attempts, receipt.retry_after)
            db.execute(latest.values(due_at=Now() + pause))


def send_next(backend: Backend, webhook_id: str) -> bool:
    """Attempt the delivery that has been due longest, and say whether one was delivered."""
    with backend.read() as db:
        endpoint = db.execute(select(webhooks).filter_by(id=webhook_id, enabled=True)).first()
    if endpoint is None or (delivery := _claim(backend, webhook_id)) is None:
        return False
    with logs.about(tenant=endpoint.tenant, webhook_id=webhook_id, delivery_id=delivery.id):
        try:
            receipt = post(
                backend.settings, endpoint.url, endpoint.secret, delivery.id, delivery.body
            )
        except Exception:
            log.exception("a webhook met a fault")
            receipt = Receipt("a fault in offball; the worker's log has the details")
        _record(backend, delivery, endpoint.url, receipt)
        if receipt.error:
            log.info("webhook not delivered", extra=logs.fields(error=receipt.error))
    return receipt.error is None


def forget_old(backend: Backend) -> None:
    old = deliveries.c.expires_at < _NOW - KEPT_SECONDS
    with backend.read() as db:
        if not db.scalar(select(exists().where(old))):
            return
    with backend.write() as db:
        db.execute(delete(deliveries).where(old))
