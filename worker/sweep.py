"""Making up for lost workers and lost messages. Any number of processes may sweep at once."""

import logging

from sqlalchemy.exc import DBAPIError

from services.backend import Backend
from services.jobs import ledger
from services.logs import fields

WAKE_UPS = 16

log = logging.getLogger(__name__)


def sweep(backend: Backend) -> None:
    try:
        for job_id in ledger.requeue_lost(backend):
            log.warning("a job lost its worker, and is queued again", extra=fields(job_id=job_id))
        for queue, count in ledger.overdue(backend).items():
            # While wake-ups wait, every worker is busy and will come to these jobs by itself.
            if backend.broker.backlog(queue) == 0:
                backend.broker.wake(queue, min(count, WAKE_UPS))
        backend.broker.prune()
    except DBAPIError as error:
        log.warning("the sweep could not reach the database: %s", error.orig)
