"""The Celery worker, whose one task runs a job."""

import warnings
from functools import cache

from celery import signals
from celery.exceptions import SecurityWarning

from services.backend import Backend
from services.broker import TASK, Broker
from services.jobs.runner import run_job
from services.settings import Settings
from services.warm_up import warm_models, warm_preparation


def work(settings: Settings) -> None:
    """Take jobs until told to stop."""
    celery = Broker(settings).celery

    @cache
    def backend() -> Backend:  # first called after the fork, so each child has its own
        return Backend(settings)

    def run(job_id: str) -> None:
        run_job(backend(), job_id)

    celery.task(name=TASK)(run)
    signals.worker_process_init.connect(lambda **_: warm_preparation(), weak=False)
    # The warning is about pickled messages, and this worker accepts only JSON.
    warnings.simplefilter("ignore", SecurityWarning)
    warm_models(settings)
    celery.Worker(
        concurrency=settings.concurrency,
        loglevel="WARNING",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
    ).start()
