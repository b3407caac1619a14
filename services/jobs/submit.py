"""Accepting a request as a job."""

import hashlib
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, case, update
from sqlalchemy.exc import IntegrityError

from services.core.choices import choices_of
from services.core.errors import NotFoundError
from services.core.queues import Queue
from services.jobs import ledger, records, sizes
from services.jobs.job_type import VERSION, Plan
from services.jobs.records import Job
from services.jobs.registry import JOB_TYPES
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.tables import jobs
from services.tenants import limits


@dataclass(frozen=True)
class PlannedJob:
    """This job has been planned, and may or may not be in the ledger yet."""

    tenant: str
    kind: str
    plan: Plan
    fingerprint: str
    choices: str

    def add(
        self, backend: Backend, db: Connection, job_id: str, batch_id: str | None, asked_at: Any
    ) -> Queue:
        """Insert the job, or raise IntegrityError if it exists or its match no longer does."""
        queue = JOB_TYPES[self.kind].queue or (
            "batch" if batch_id else sizes.queue_for(db, self.tenant, self.plan)
        )
        ledger.add(
            backend,
            db,
            id=job_id,
            tenant=self.tenant,
            kind=self.kind,
            match_id=self.plan.match_id,
            subject=self.plan.subject,
            spec=self.plan.spec.model_dump_json(),
            fingerprint=self.fingerprint,
            queue=queue,
            batch_id=batch_id,
            asked_at=asked_at,
            choices=self.choices,
        )
        ledger.add_inputs(db, job_id, self.plan.inputs)
        return queue


def plan_job(backend: Backend, tenant: str, request: Any) -> PlannedJob:
    check = JOB_TYPES[request.kind].plan
    assert check is not None
    plan = check(backend, tenant, request)
    identity = [tenant, request.kind, plan.spec.model_dump(mode="json"), plan.inputs, VERSION]
    fingerprint = hashlib.sha256(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return PlannedJob(tenant, request.kind, plan, fingerprint, choices_of(request))


def _ask_again(backend: Backend, wanted: PlannedJob) -> Job | None:
    """Make the equal job current, if there is one. If live, it leaves its batch and that queue."""
    same = update(jobs).where(jobs.c.fingerprint == wanted.fingerprint)
    with backend.write() as db:
        if not db.execute(same.values(asked_at=Now(), choices=wanted.choices)).rowcount:
            return None
        own = sizes.queue_for(db, wanted.tenant, wanted.plan)
        queue = case((jobs.c.queue == "batch", own), else_=jobs.c.queue)
        adopt = same.where(ledger.LIVE).values(queue=queue, batch_id=None)
        adopted = db.scalar(adopt.returning(jobs.c.queue))
    if adopted:
        backend.broker.wake(adopted)
    return records.with_fingerprint(backend, wanted.fingerprint)


def submit(backend: Backend, tenant: str, request: Any) -> Job:
    """Asking again for the same thing gives the same job, unless that failed or was cancelled."""
    wanted = plan_job(backend, tenant, request)
    job_id = new_id()
    if same := _ask_again(backend, wanted):
        return same
    try:
        with backend.write() as db:
            limits.admit(db, backend.settings, tenant)
            queue = wanted.add(backend, db, job_id, None, Now())
    except IntegrityError as error:
        if same := _ask_again(backend, wanted):
            return same
        raise NotFoundError("the match, or an equal job, has just been deleted") from error
    job = records.get(backend, tenant, job_id)
    backend.broker.wake(queue)
    return job
