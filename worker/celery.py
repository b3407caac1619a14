"""The application that `celery -A worker …` finds, for operators who run Celery's own commands."""

import os
import signal
import sys
from contextlib import ExitStack, suppress
from typing import Any

from celery import signals

from services.core import logs
from services.core.settings import Settings
from services.storage.broker import Broker
from services.storage.database import new_id
from worker.shutdown import SHUTDOWN
from worker.tasks import process_backend
from worker.upkeep import keeping_up

_broker = Broker(Settings())
if not _broker.in_redis:
    sys.exit("offball: Celery's own commands need Redis in OFFBALL_BROKER_URL")

app = _broker.celery
app.conf.update(
    imports=[__name__],
    offball_worker=new_id(),  # The pool's processes are given the parent's settings.
    worker_enable_remote_control=True,
    worker_pool_start_method="spawn",
    worker_proc_alive_timeout=60,
    worker_disable_prefetch=True,  # A busy worker leaves the wake-ups to those that are idle.
)
_upkeep = ExitStack()


def _configure_logs(**_: Any) -> None:
    logs.configure(Settings())


def _prepare_process(**_: Any) -> None:
    signal.signal(signal.SIGUSR2, SHUTDOWN.begin)


def _start(sender: Any, **_: Any) -> None:
    def announce_shutdown(**_: Any) -> None:
        """Without this, a process would go on taking jobs until its queue is empty."""
        SHUTDOWN.begin()
        for pid in set(sender.pool.info.get("processes", ())) - {os.getpid()}:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGUSR2)

    signals.worker_shutting_down.connect(announce_shutdown, weak=False)
    _upkeep.enter_context(keeping_up(process_backend(app.conf.offball_worker)))


def _stop(**_: Any) -> None:
    _upkeep.close()


signals.setup_logging.connect(_configure_logs)
signals.worker_process_init.connect(_prepare_process)
signals.worker_ready.connect(_start)
signals.worker_shutdown.connect(_stop)
