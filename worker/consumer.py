"""What a worker's process does when it is woken: take its queue's work until there is none."""

import logging
from collections.abc import Callable

from sqlalchemy.exc import DBAPIError

from services.batches import schedules
from services.batches.advance import advance
from services.core.queues import Queue
from services.jobs import ledger
from services.jobs.runner import run_claim
from services.storage.backend import Backend

log = logging.getLogger(__name__)


def _advance_batches(backend: Backend) -> bool:
    schedules.fire_due(backend)
    return advance(backend)


def drain(
    backend: Backend,
    queue: Queue,
    stopping_for: Callable[[], float] = lambda: 0,
    on_claim: Callable[[ledger.Claim], None] = lambda _: None,
) -> None:
    """`stopping_for` gives the seconds since the worker was told to stop, or else 0."""

    def must_stop() -> bool:
        return stopping_for() > backend.settings.grace_seconds

    try:
        while not stopping_for():
            moved = queue == "batch" and _advance_batches(backend)
            if claim := ledger.claim_next(backend, queue):
                on_claim(claim)
                run_claim(backend, claim, must_stop)
            elif not moved:
                return
    except DBAPIError as error:
        log.warning("the worker could not reach the database: %s", error.orig)
