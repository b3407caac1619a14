"""The threads that send webhooks, beside the sweep and apart from the processes that run jobs.

Each endpoint has threads of its own, so a slow receiver delays only its own deliveries.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from sqlalchemy.exc import SQLAlchemyError

from services.storage.backend import Backend
from services.webhooks import outbox

POLL_SECONDS = 0.25
THREADS_PER_ENDPOINT = 4

log = logging.getLogger(__name__)


def _drain(backend: Backend, webhook_id: str, stop: Event) -> None:
    """A failure ends the thread, so a receiver that is down gets one attempt for each poll."""
    try:
        while not stop.is_set() and outbox.send_next(backend, webhook_id):
            pass
    except SQLAlchemyError as error:
        log.warning("a webhook lost the database: %s", getattr(error, "orig", error))


def _poll(backend: Backend, stop: Event) -> None:
    threads: list[Thread] = []
    while not stop.wait(POLL_SECONDS):
        threads = [thread for thread in threads if thread.is_alive()]
        try:
            for webhook_id in outbox.endpoints_with_work(backend):
                if sum(thread.name == webhook_id for thread in threads) < THREADS_PER_ENDPOINT:
                    arguments = (backend, webhook_id, stop)
                    threads.append(Thread(None, _drain, webhook_id, arguments, daemon=True))
                    threads[-1].start()
        except Exception as error:  # Nothing would start this thread again.
            log.warning("could not look for webhooks: %s", getattr(error, "orig", error))
            stop.wait(backend.settings.sweep_seconds)


@contextmanager
def sending_webhooks(backend: Backend) -> Iterator[None]:
    """Send until the block ends. An attempt that is cut short is made again by any worker."""
    stop = Event()
    Thread(target=_poll, args=(backend, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()
