"""The one Celery task, which a wake-up starts, and what `celery inspect active` says of it."""

import os
from functools import cache
from typing import Any

from celery import Task, shared_task
from celery.worker import control

from services.core.settings import Settings
from services.jobs.ledger import Claim
from services.storage.backend import Backend
from services.storage.broker import TASK, queue_named
from worker.shutdown import SHUTDOWN

_celerys_active = control.active


@cache
def process_backend(worker: str) -> Backend:
    return Backend(Settings(), worker)


def _work(task: Task) -> None:
    from worker.consumer import drain  # It loads the models, which a pool's parent never needs.

    backend = process_backend(task.app.conf.offball_worker)
    queue = queue_named(task.request.delivery_info["routing_key"])

    def note(claim: Claim) -> None:
        job = {"job_id": claim.job_id, "kind": claim.kind, "tenant": claim.tenant}
        backend.broker.note_job(
            f"{backend.worker}.{os.getpid()}", job | {"match_id": claim.match_id}
        )

    with SHUTDOWN.job_lock:
        drain(backend, queue, SHUTDOWN.seconds, note)


def _active(state: Any, safe: bool = False, **_: Any) -> list[dict[str, Any]]:
    """List the running tasks. A wake-up has no arguments, so its job is shown in their place."""
    backend = process_backend(state.app.conf.offball_worker)
    return [
        task | {"kwargs": backend.broker.noted_job(f"{backend.worker}.{task['worker_pid']}")}
        for task in _celerys_active(state, safe)
    ]


shared_task(name=TASK, bind=True)(_work)
control.inspect_command(name="active", alias="dump_active")(_active)
