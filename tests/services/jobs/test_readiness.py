from sqlalchemy import update

from services.jobs import ledger
from services.jobs.readiness import obstacle
from services.storage.tables import jobs
from worker.sweep import sign_out, sweep


def test_the_service_is_ready_only_while_a_worker_takes_jobs(backend):
    def wait_long(job_id, queue):
        with backend.write() as db:
            ledger.add(backend, db, id=job_id, tenant="club", kind="maps", spec="{}", queue=queue)
            db.execute(update(jobs).filter_by(id=job_id).values(due_at=0))

    assert obstacle(backend) == "no worker is running"
    sweep(backend)
    wait_long("for a GPU host that is off", "training")
    assert obstacle(backend) is None
    wait_long("first", "single")
    wait_long("second", "single")
    assert "no worker takes them" in obstacle(backend)
    claim = ledger.claim_next(backend, "single")
    assert obstacle(backend) is None  # The worker is only busy.
    ledger.commit(backend, claim, "{}", [])
    assert obstacle(backend) is None  # It is between two jobs.
    sign_out(backend)
    assert obstacle(backend) == "no worker is running"
