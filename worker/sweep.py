"""Making up for lost workers and lost messages. Any number of processes may sweep at once."""

import logging

from sqlalchemy import exists, select
from sqlalchemy.exc import DBAPIError

from services.backend import Backend
from services.jobs import ledger
from services.limits import OPEN_ITEM
from services.logs import fields
from services.storage.database import Now
from services.storage.tables import schedules

WAKE_UPS = 16

_BATCHES_NEED_TENDING = select(
    exists().where(OPEN_ITEM) | exists().where(schedules.c.next_at <= Now())
)

log = logging.getLogger(__name__)


def sweep(backend: Backend) -> None:
    try:
        for job_id in ledger.requeue_lost(backend):
            log.warning("a job lost its worker, and is queued again", extra=fields(job_id=job_id))
        waiting = ledger.overdue(backend)
        with backend.read() as db:
            if db.scalar(_BATCHES_NEED_TENDING):
                waiting.setdefault("batch", 1)
        for queue, count in waiting.items():
            # While wake-ups wait, every worker is busy and will come to these jobs by itself.
            if backend.broker.backlog(queue) == 0:
                backend.broker.wake(queue, min(count, WAKE_UPS))
        backend.broker.prune()
    except DBAPIError as error:
        log.warning("the sweep could not reach the database: %s", error.orig)
