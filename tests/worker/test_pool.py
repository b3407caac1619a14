"""A real worker's processes, and what becomes of them."""

import signal
import time

import psutil
import pytest
from sqlalchemy import func, select

from offball.client import Client
from services.jobs.ledger import LIVE
from services.tenants import keys
from testkit.cluster import cluster, send_signal
from testkit.servers import until
from testkit.uploads import post_match, upload

ONE_QUEUE = {"OFFBALL_BATCH_CONCURRENCY": "0", "OFFBALL_TRAINING_CONCURRENCY": "0"}


def test_processes_that_are_killed_while_idle_are_replaced(tmp_path, back_end_settings, back_end):
    with cluster(tmp_path, back_end_settings(back_end) | ONE_QUEUE) as started:
        api, worker = started.api(), started.worker()
        started.await_start(1)
        with Client(api.url, keys.create(started.backend, "club")) as client:
            match_id = upload(client)
            time.sleep(0.5)  # for the process to be idle again
            before = worker.family()
            idle = [process for process in before if not process.children()]
            send_signal(idle, signal.SIGKILL)
            job = client.run("maps", match_id=match_id, model="ppcf")
            until(lambda: client.job(job)["status"] == "succeeded")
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
            post_match(client)
        return copy

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with cluster(tmp_path, ONE_QUEUE) as started:
        api, worker = started.api(), started.worker()
        started.await_start(1)
        with Client(api.url, keys.create(started.backend, "club")) as client:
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
