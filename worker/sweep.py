"""Making up for lost workers and lost messages. Any number of processes may sweep at once."""

import logging

from sqlalchemy.exc import DBAPIError

from services.backend import Backend
from services.jobs import ledger

log = logging.getLogger(__name__)


def sweep(backend: Backend) -> None:
    try:
        ledger.requeue_lost(backend)
        # While the broker is away, publishing would only lengthen each job's back-off.
        if backend.broker.reachable():
            for job_id in ledger.take_unpublished(backend):
                if not backend.broker.publish(job_id):
                    break
            backend.broker.prune()
    except DBAPIError as error:
        log.warning("the sweep could not reach the database: %s", error.orig)
