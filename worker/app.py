"""One of a worker's processes: a Celery worker that runs one queue's jobs, one at a time."""

import fcntl
import multiprocessing
import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from celery import signals
from celery.exceptions import SecurityWarning

from services.analyses.warm_up import warm_preparation
from services.core.queues import Queue, processes
from services.core.settings import Settings
from services.storage.backend import Backend
from services.storage.broker import TASK
from worker.consumer import drain

STOPS = (signal.SIGINT, signal.SIGTERM)


class Shutdown:
    """A worker's processes share this, to know whether it is stopping and whether a job runs."""

    def __init__(self) -> None:
        self._began = multiprocessing.RawValue("d", 0)
        self._busy = tempfile.TemporaryFile()  # noqa: SIM115 - its locks end with their processes

    def begin(self, *_: object, **__: object) -> None:
        self._began.value = self._began.value or time.monotonic()

    def seconds(self) -> float:
        """Return the seconds since the shutdown began, or else 0."""
        return float(self._began.value and time.monotonic() - self._began.value)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        fcntl.lockf(self._busy, fcntl.LOCK_SH)
        try:
            yield
        finally:
            fcntl.lockf(self._busy, fcntl.LOCK_UN)

    def await_jobs(self) -> None:
        fcntl.lockf(self._busy, fcntl.LOCK_EX)


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def serve(settings: Settings, name: str, queue: Queue, shutdown: Shutdown) -> None:
    for number in STOPS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    if queue == "single":
        warm_preparation()
    else:
        os.nice(settings.background_nice)
    backend = Backend(settings, name)

    def work() -> None:
        with shutdown.deferred():
            drain(backend, queue, shutdown.seconds)

    backend.broker.listen(queue, processes(settings, queue))
    backend.broker.celery.task(name=TASK)(work)
    signals.worker_shutting_down.connect(shutdown.begin, weak=False)
    # This makes Celery leave our logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # The warning is about pickled messages, and this worker accepts only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    backend.broker.celery.Worker(
        pool_cls="solo",
        quiet=True,
        redirect_stdouts=False,
        without_mingle=True,
        without_gossip=True,
    ).start()
