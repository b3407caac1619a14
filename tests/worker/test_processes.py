"""A real worker's processes, and what becomes of them."""

import json
import signal
import time

import psutil
import pytest
from sqlalchemy import func, select

from services.core.queues import QUEUES
from services.jobs.ledger import LIVE
from testkit.cluster import cluster, send_signal
from testkit.outages import proxy
from testkit.servers import until
from testkit.uploads import simulated_files
from tests.in_process import in_process

ONE_QUEUE = {"OFFBALL_BATCH_CONCURRENCY": "0", "OFFBALL_TRAINING_CONCURRENCY": "0"}
NAMES = [f"offball.{queue}" for queue in QUEUES]
MAPS = {"kind": "maps", "model": "ppcf"}
LONG = {"model": "pbcf", "frames": "all", "grid": {"nx": 256, "ny": 256}}


def post(http, seconds=20):
    files = simulated_files("soccer", seconds)
    return http.post("/v1/matches", data={"sport": "soccer"}, files=files)


def reaches(http, accepted, status):
    def job():
        found = http.get(f"/v1/jobs/{accepted.raise_for_status().json()['id']}").json()
        assert found["status"] != "failed", found["error"]
        return found["status"] == status and found

    return until(job, 120)


def succeeded(http, accepted):
    return reaches(http, accepted, "succeeded")


def test_processes_that_are_killed_while_idle_are_replaced(tmp_path, back_end_settings, back_end):
    with cluster(tmp_path, back_end_settings(back_end) | ONE_QUEUE) as started:
        worker = started.worker()
        with in_process(started.backend, "club") as http:
            match_id = succeeded(http, post(http))["match_id"]
            time.sleep(0.5)  # for the process to be idle again
            before = worker.family()
            idle = [process for process in before if not process.children()]
            send_signal(idle, signal.SIGKILL)
            succeeded(http, http.post("/v1/jobs", json=MAPS | {"match_id": match_id}))
        assert set(before) & set(worker.family()) == set(before) - set(idle)


def test_a_killed_process_leaves_no_copy_of_its_upload(tmp_path, monkeypatch):
    def caught_with_a_copy():
        family = worker.family()
        send_signal(family, signal.SIGSTOP)
        time.sleep(0.05)
        copy = next(temporary.glob("offball-*"), None)
        if copy:
            psutil.Process(int(copy.name.split("-")[2])).kill()
        send_signal(family, signal.SIGCONT)
        if not copy and not started.scalar(select(func.count()).where(LIVE)):
            post(http)
        return copy

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with cluster(tmp_path, ONE_QUEUE) as started:
        worker = started.worker()
        with in_process(started.backend, "club") as http:
            copy = until(caught_with_a_copy, 120)
        until(lambda: not copy.exists())


@pytest.mark.parametrize(
    "variables", [{"OFFBALL_BROKER_URL": "pigeon://"}, ONE_QUEUE | {"OFFBALL_CONCURRENCY": "0"}]
)
def test_a_worker_that_can_take_no_jobs_ends(tmp_path, variables):
    with cluster(tmp_path, variables) as started:
        worker = started.worker()
        assert worker.process.wait(120) == 1
        assert "the worker could not start" in worker.log.read_text()


@pytest.mark.parametrize("command", ["offball", "celery"])
def test_celery_names_the_job_that_either_kind_of_worker_runs(tmp_path, back_end_settings, command):
    variables = back_end_settings("postgres") | {"OFFBALL_GRACE_SECONDS": "0"}
    variables |= {"OFFBALL_THREADS": "1", "OFFBALL_CONCURRENCY": "1"}
    with cluster(tmp_path, variables) as started, in_process(started.backend, "club") as http:
        if command == "celery":
            worker = started.celery_worker("-c", "1", "--without-mingle", "-Q", ",".join(NAMES))
        else:
            worker = started.worker()
        match_id = succeeded(http, post(http, 400))["match_id"]
        assert http.get("/readyz").status_code == 200
        accepted = http.post("/v1/jobs", json=MAPS | LONG | {"match_id": match_id})
        job = reaches(http, accepted, "running")
        nodes = json.loads(started.celery("inspect", "active", "--json").stdout)
        expected = {"job_id": job["id"], "kind": "maps", "tenant": "club", "match_id": match_id}
        assert [task["kwargs"] for tasks in nodes.values() for task in tasks] == [expected]
        worker.process.terminate()
        assert worker.process.wait(60) == 0
        assert http.get(f"/v1/jobs/{job['id']}").json()["status"] == "queued"
        assert http.get("/readyz").json()["detail"] == "no worker is running"


def test_an_idle_worker_leaves_a_connection_to_redis_that_went_silent(tmp_path, back_end_settings):
    variables = back_end_settings("postgres") | {"OFFBALL_CONCURRENCY": "1"}
    with (
        proxy(variables["OFFBALL_BROKER_URL"]) as broker,
        cluster(tmp_path, variables | {"OFFBALL_BROKER_URL": broker.url}) as started,
        in_process(started.backend, "club") as http,
    ):
        worker = started.worker()
        succeeded(http, post(http))
        family = worker.family()
        broker.silent = True
        time.sleep(1.5)  # The worker asks for a wake-up every second.
        broker.silent = False
        succeeded(http, post(http))
        assert worker.family()[:2] == family[:2]
