"""What goes wrong in a night. Each ends in a clear state, with nothing half stored."""

import multiprocessing
import os
import signal
import socket
import time
from pathlib import Path

import pytest
from pydantic import BaseModel
from sqlalchemy import event, func, select

from services.jobs import ledger, records, runner
from services.jobs.job_type import JobType, Result
from services.jobs.registry import JOB_TYPES
from services.storage import tables, uploads
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span
from services.storage.database import shrink
from services.tenants import limits
from testkit.servers import until
from testkit.uploads import simulated_files
from tests.in_process import in_process, lose_leases
from worker.consumer import drain

CHUNK = [Chunk("test", Span(), b"data")]
MAPS = {"kind": "maps", "model": "ppcf", "frames": "all"}
sqlite_only = pytest.mark.parametrize("back_end", ["sqlite"])


class Nothing(BaseModel):
    pass


def changed(backend, **settings):
    backend.settings = backend.settings.model_copy(update=settings)


def filled(backend):
    """The tables that have any of a match's or a job's data."""
    stores = ("matches", "jobs", "attempts", "chunks", "uploads", "job_inputs", "checkpoints")
    with backend.read() as db:
        return {
            n for n in stores if db.scalar(select(func.count()).select_from(getattr(tables, n)))
        }


def post(http, **fields):
    return http.post("/v1/matches", data={"sport": "soccer", **fields}, files=simulated_files())


@pytest.fixture
def http(backend):
    with in_process(backend, "club") as http:
        yield http


@pytest.fixture
def queued(backend, monkeypatch):
    """Queues a job that stores a chunk and then calls the function."""

    def add(then, match_id=None):
        def run(run, _):
            run.store(CHUNK)
            then(run)
            return Result()

        monkeypatch.setitem(JOB_TYPES, "test", JobType(Nothing, Result, run))
        with backend.write() as db:
            job = {"id": "j", "tenant": "club", "kind": "test", "match_id": match_id}
            ledger.add(backend, db, **job, spec="{}")
        return lambda: records.get(backend, "club", "j")

    return add


def for_ever(run):
    until(lambda: run.report(0.5))


def drain_in_a_child(backend):
    backend.engine.dispose()
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: drain(Backend(backend.settings), "single"))
    child.start()
    child.join()
    return child.exitcode


def test_a_job_that_always_kills_its_process_fails(backend, queued):
    job = queued(lambda _: os.kill(os.getpid(), signal.SIGKILL))
    for _ in range(3):
        assert drain_in_a_child(backend) == -signal.SIGKILL
        lose_leases(backend)
    assert job().status == "failed" and "lost in each of 3 attempts" in job().error
    assert filled(backend) == {"jobs"}


@pytest.mark.parametrize(
    ("work", "exit_code"), [(for_ever, 0), (lambda _: time.sleep(60), -signal.SIGKILL)]
)
def test_a_job_past_its_time_limit_fails_even_if_it_hangs(
    backend, queued, monkeypatch, work, exit_code
):
    changed(backend, job_seconds=0.2)
    monkeypatch.setattr(runner, "STUCK_SECONDS", 1 if exit_code else 30)
    job = queued(work)
    assert drain_in_a_child(backend) == exit_code
    assert job().status == "failed" and "0.2 s (OFFBALL_JOB_SECONDS)" in job().error
    assert filled(backend) == {"jobs"}


def test_a_stopping_worker_finishes_a_short_job_and_hands_back_a_long_one(backend, queued):
    stopping = []
    job = queued(lambda run: (stopping.append(100), for_ever(run)))
    drain(backend, "single", lambda: sum(stopping))
    assert (job().status, filled(backend)) == ("queued", {"jobs"})
    changed(backend, grace_seconds=1000)
    stopping.clear()
    JOB_TYPES["test"] = JobType(Nothing, Result, lambda *_: (stopping.append(100), Result())[1])
    drain(backend, "single", lambda: sum(stopping))
    assert job().status == "succeeded"


def test_a_match_deleted_while_its_job_runs_leaves_nothing(backend, http, queued):
    match_id = post(http).json()["match_id"]
    drain(backend, "single")
    http.post("/v1/jobs", json=MAPS | {"match_id": match_id})
    report = {"kind": "report", "report": "high_control", "match_ids": [match_id]}
    http.post("/v1/jobs", json=report).raise_for_status()

    def delete_and_go_on(run):
        assert http.delete(f"/v1/matches/{match_id}").status_code == 204
        run.store(CHUNK)

    queued(delete_and_go_on, match_id)
    drain(backend, "single")
    assert http.get("/v1/jobs/j").status_code == 404
    assert filled(backend) == set() and http.get("/v1/usage").json()["storage_bytes"] == 0


@sqlite_only
def test_the_file_shrinks_once_a_match_is_deleted(backend, http):
    def size():
        return sum(file.stat().st_size for file in backend.settings.data_dir.glob("offball.db*"))

    empty, match_id = size(), post(http).json()["match_id"]
    drain(backend, "single")
    http.post("/v1/jobs", json=MAPS | {"match_id": match_id, "grid": {"nx": 200, "ny": 128}})
    drain(backend, "single")
    assert size() > empty + 10**6
    http.delete(f"/v1/matches/{match_id}")
    shrink(backend.engine)
    assert size() <= empty + 10**5


@sqlite_only
def test_a_full_database_refuses_an_upload_and_fails_a_job(backend, http):
    match_id = post(http).json()["match_id"]
    drain(backend, "single")
    job = http.post("/v1/jobs", json=MAPS | {"match_id": match_id}).json()
    before = http.get("/v1/usage").json()["storage_bytes"]

    def fill(connection, *_):  # SQLite then fails as it does on a full disk
        connection.connection.driver_connection.execute("PRAGMA max_page_count=1")

    event.listen(backend.engine, "begin", fill)
    refusal = post(http)
    assert refusal.status_code == 507 and "disk is full" in refusal.json()["detail"]
    drain(backend, "single")
    assert http.get(f"/v1/jobs/{job['id']}").json()["error"] == "the database's disk is full"
    assert http.get("/v1/usage").json()["storage_bytes"] == before
    assert http.get("/v1/jobs").json()["total"] == 2
    with backend.read() as db:
        assert not db.scalar(select(func.count()).where(tables.chunks.c.job_id == job["id"]))


@sqlite_only
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_worker_with_a_full_disk_fails_the_upload(backend, http, monkeypatch):
    fetch = uploads.fetch
    monkeypatch.setattr(uploads, "fetch", lambda *given: fetch(*given[:-1], Path("/dev/full")))
    job = post(http).json()
    drain(backend, "single")
    assert http.get(f"/v1/jobs/{job['id']}").json()["error"] == "the worker's disk is full"
    assert http.get("/v1/matches").json()["items"] == [] and "uploads" not in filled(backend)


def test_a_client_that_hangs_up_in_mid_upload_leaves_nothing(service):
    def refusals():
        name = 'offball_http_request_seconds_count{method="POST",route="/v1/matches",status="400"}'
        return [line for line in client.http.get("/metrics").text.splitlines() if name in line]

    with service.client("hangs up") as client:
        request = client.http.build_request(
            "POST", "/v1/matches", data={"sport": "soccer"}, files=simulated_files()
        )
        head = b"".join(b"%s: %s\r\n" % header for header in request.headers.raw)
        before = refusals()
        with socket.create_connection((request.url.host, request.url.port)) as connection:
            connection.sendall(
                b"POST /v1/matches HTTP/1.1\r\n%s\r\n" % head + request.read()[:-100]
            )
        until(lambda: refusals() != before)
        assert client.http.get("/v1/jobs").json()["total"] == 0
    with service.backend.read() as db:
        assert limits.usage(db, service.backend.settings, "hangs up").storage_bytes == 0
        assert not db.scalar(select(func.count()).where(tables.matches.c.tenant == "hangs up"))


@pytest.mark.parametrize("back_end", ["postgres"])
def test_an_upload_holds_one_connection_so_many_cannot_starve_the_pool(backend, http):
    held = []
    event.listen(
        backend.engine, "checkout", lambda *_: held.append(backend.engine.pool.checkedout())
    )
    assert post(http).status_code == 202
    assert max(held) == 1
