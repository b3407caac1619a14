"""A worker: a Celery worker for each queue, forked from one process that has loaded the code."""

import fcntl
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO, Any

from celery import signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning
from celery.utils.log import get_multiprocessing_logger

from services.backend import Backend
from services.broker import TASK, Broker
from services.jobs.queues import Queue
from services.settings import Settings
from services.warm_up import warm_model, warm_preparation
from worker.shift import drain

STOPS = (signal.SIGINT, signal.SIGTERM)


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _drop_inherited_sockets() -> None:
    """A child that replaces a dead one inherits the broker's sockets. If it kept them open, the
    parent's event loop would spin on them for ever once the broker had restarted."""
    with Path(os.devnull).open() as nothing:
        for descriptor in Path("/dev/fd").iterdir():
            if int(descriptor.name) > 2 and descriptor.is_socket():
                os.dup2(nothing.fileno(), int(descriptor.name))


def _serve(
    settings: Settings, name: str, queue: Queue, slots: int, stopped_at: Any, busy: IO[bytes]
) -> None:
    for number in STOPS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    broker = Broker(settings)
    broker.listen(queue)

    @cache
    def backend() -> Backend:  # first called after the fork, so each child has its own
        return Backend(settings, name)

    def stopping_for() -> float:
        return float(stopped_at.value and time.monotonic() - stopped_at.value)

    def work() -> None:
        fcntl.lockf(busy, fcntl.LOCK_SH)
        try:
            drain(backend(), queue, stopping_for)
        finally:
            fcntl.lockf(busy, fcntl.LOCK_UN)

    def begin(**_: Any) -> None:
        _drop_inherited_sockets()
        if queue == "single":
            warm_preparation()
        else:
            os.nice(settings.background_nice)

    def stop(**_: Any) -> None:
        stopped_at.value = stopped_at.value or time.monotonic()

    broker.celery.task(name=TASK)(work)
    signals.worker_process_init.connect(begin, weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # so that Celery leaves ours alone
    get_multiprocessing_logger().propagate = True
    # The warning is about pickled messages, and this worker accepts only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    # This one asks for jobs to be cancelled when the broker is lost, but they do not need it.
    warnings.simplefilter("ignore", CPendingDeprecationWarning)
    broker.celery.Worker(
        concurrency=slots,
        quiet=True,
        redirect_stdouts=False,
        without_mingle=True,
        without_gossip=True,
    ).start()


def work(settings: Settings, name: str) -> None:
    """Take jobs until told to stop. If one queue's worker ends, all do, to be started again."""
    warm_model("ppcf", settings)  # which also sets numba up, once for all the children
    gc.freeze()  # or else the first collection in each child copies the pages that they share
    fork = multiprocessing.get_context("fork")
    stopped_at = fork.RawValue("d", 0)
    busy = tempfile.TemporaryFile()  # noqa: SIM115 - each process locks it while it works
    wanted: dict[Queue, int] = {
        "single": settings.concurrency,
        "batch": settings.batch_concurrency,
        "training": settings.training_concurrency,
    }
    children = [
        fork.Process(target=_serve, args=(settings, name, queue, slots, stopped_at, busy))
        for queue, slots in wanted.items()
        if slots
    ]
    if not children:
        sys.exit("offball: every queue's concurrency is 0, so the worker has nothing to do")
    for child in children:
        child.start()

    def stop(*_: Any) -> None:
        if not stopped_at.value:
            stopped_at.value = time.monotonic()
        # Celery takes seconds to leave. Once no job runs, it holds nothing that can be lost.
        fcntl.lockf(busy, fcntl.LOCK_EX)
        for child in children:
            child.kill()

    for number in STOPS:
        signal.signal(number, stop)
    wait([child.sentinel for child in children])
    stop()
    for child in children:
        child.join()
    sys.exit(max(abs(child.exitcode or 0) for child in children))
