"""One of `offball worker`'s processes: a Celery worker that runs one queue's jobs, one at a time.

Celery's own pool will not do with the SQL broker, where a process that is killed while idle locks
the others out.
"""

import logging
import os
import socket
import threading
import time
import warnings
from contextlib import suppress
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from celery.worker.pidbox import Pidbox

import worker.consumer  # noqa: F401 - The first job need not wait for this import.
from services.analyses.warm_up import warm_model, warm_preparation
from services.core.queues import BACKGROUND, Queue, processes
from worker.shutdown import SHUTDOWN
from worker.tasks import process_backend

log = logging.getLogger(__name__)


def _answer_commands(consumer: Any) -> None:
    """Celery would answer `celery inspect` from its main thread, which is busy during a job."""
    box = Pidbox(consumer)
    while True:
        try:
            with consumer.app.connection_for_read() as connection:
                box.node.channel = connection.channel()
                box.node.listen(callback=box.node.handle_message)
                while True:
                    with suppress(TimeoutError):
                        connection.drain_events(timeout=30)
                    box.node.channel.client.ping()  # A silent connection fails here.
        except (Exception, SystemExit) as error:  # Only the supervisor stops this process.
            log.debug("could not listen for Celery's commands: %s", error)
            time.sleep(1)


def _start_answering(sender: Any, **_: Any) -> None:
    threading.Thread(target=_answer_commands, args=(sender,), daemon=True).start()


def serve(name: str, queue: Queue) -> None:
    backend = process_backend(name)
    if queue not in BACKGROUND:
        warm_model("ppcf", backend.settings)
        warm_preparation()
    backend.broker.listen(queue, processes(backend.settings, queue))
    backend.broker.celery.conf.offball_worker = name
    signals.worker_shutting_down.connect(SHUTDOWN.begin, weak=False)
    if backend.broker.in_redis:
        signals.worker_ready.connect(_start_answering)
    # This makes Celery leave our logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # The warning is about pickled messages, and this worker accepts only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    backend.broker.celery.Worker(
        hostname=f"{queue}-{name[:6]}-{os.getpid()}@{socket.gethostname()}",
        pool_cls="solo",
        quiet=True,
        redirect_stdouts=False,
        without_mingle=True,
        without_gossip=True,
    ).start()
