"""Accepting a request as a job."""

import hashlib
from typing import Any

import orjson
from sqlalchemy.exc import IntegrityError

from services.backend import Backend
from services.errors import NotFoundError
from services.jobs import ledger, records
from services.jobs.kind import VERSION
from services.jobs.kinds import KINDS
from services.jobs.records import Job
from services.storage.database import new_id


def submit(backend: Backend, tenant: str, request: Any) -> Job:
    """Asking again for the same thing gives the same job, unless that failed or was cancelled."""
    check = KINDS[request.kind].plan
    assert check is not None
    plan = check(backend, tenant, request)
    identity = [tenant, request.kind, plan.spec.model_dump(mode="json"), plan.inputs, VERSION]
    fingerprint = hashlib.sha256(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS)).hexdigest()
    job_id = new_id()
    try:
        with backend.write() as db:
            ledger.add(
                backend,
                db,
                id=job_id,
                tenant=tenant,
                kind=request.kind,
                match_id=plan.match_id,
                subject=plan.subject,
                spec=plan.spec.model_dump_json(),
                fingerprint=fingerprint,
            )
    except IntegrityError as error:
        if same := records.with_fingerprint(backend, fingerprint):
            return same
        raise NotFoundError("the match, or an equal job, has just been deleted") from error
    job = records.get(backend, tenant, job_id)
    backend.broker.publish(job_id)
    return job
