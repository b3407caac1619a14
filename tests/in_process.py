"""The API in the test's own process, for tests that decide when each job runs."""

import warnings
from contextlib import contextmanager

from sqlalchemy import update

from api.app import create_app
from services.jobs import ledger
from services.storage.tables import jobs
from services.tenants import keys

with warnings.catch_warnings(action="ignore"):  # Starlette would rather have httpx2
    from fastapi.testclient import TestClient


@contextmanager
def in_process(backend, tenant, role="write"):
    """A client with a new key. Nothing runs its jobs but `worker.consumer.drain`."""
    app = create_app(backend.settings)
    app.state.backend = backend
    headers = {"Authorization": f"Bearer {keys.create(backend, tenant, role)}"}
    with TestClient(app, headers=headers) as http:
        yield http


def lose_leases(backend):
    """As if every worker had been silent for a lease, and the sweep had then run."""
    with backend.write() as db:
        db.execute(update(jobs).filter_by(status="running").values(due_at=0))
    ledger.requeue_lost(backend)
