"""What every worker does beside its jobs: it sweeps, and sends webhooks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from services.jobs import scratch
from services.storage.backend import Backend
from worker.sweep import sign_out, sweep
from worker.webhook_sender import sending_webhooks

_LAST_SWEEP_SECONDS = 3

log = logging.getLogger(__name__)


def _sweep_until(stop: Event, backend: Backend) -> None:
    while not stop.is_set():
        try:
            sweep(backend)
        except Exception:  # Nothing would start this thread again.
            log.exception("the sweep met a fault")
        stop.wait(backend.settings.sweep_seconds)


@contextmanager
def keeping_up(backend: Backend) -> Iterator[None]:
    """The block must outlast the worker's jobs, as their temporary folders are removed after it."""
    stop = Event()
    sweeper = Thread(target=_sweep_until, args=(stop, backend), daemon=True)
    sweeper.start()
    try:
        with sending_webhooks(backend):
            yield
    finally:
        stop.set()
        sweeper.join(_LAST_SWEEP_SECONDS)
        scratch.clear(backend.worker)
        sign_out(backend)
