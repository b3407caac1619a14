from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, insert, select, text

from services.jobs import ledger
from services.matches import matches
from services.storage import tables
from testkit.servers import until

WAITING = text(
    "SELECT count(*) FROM pg_stat_activity "
    "WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


@pytest.mark.parametrize("back_end", ["postgres"])
def test_a_match_is_deleted_while_its_ingest_commits(backend):
    def publish(db):
        deleting.append(pool.submit(matches.remove, backend, "club", "m"))
        with backend.read() as watcher:
            until(lambda: watcher.scalar(WAITING))
        ledger.cancel_readers(db, "m")

    job = {"tenant": "club", "match_id": "m", "spec": "{}"}
    match = {"id": "m", "tenant": "club", "sport": "soccer", "provider": "common", "created_at": 0}
    with backend.write() as db:
        db.execute(insert(tables.matches), match)
        ledger.add(backend, db, **job, id="ingest", kind="ingest")
        ledger.add(backend, db, **job, id="reader", kind="maps", queue="batch")
        ledger.add_inputs(db, "reader", ["ingest"])
    deleting = []
    with ThreadPoolExecutor(1) as pool:
        assert ledger.commit(backend, ledger.claim_next(backend, "single"), "{}", [publish])
        deleting[0].result()
    with backend.read() as db:
        assert not db.scalar(select(func.count()).select_from(tables.jobs))
