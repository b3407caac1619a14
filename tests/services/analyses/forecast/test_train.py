import io
import json

import pytest

from models.forecast.settings import NETWORKS
from services.analyses.forecast.train_job import TrainRequest
from services.jobs import records
from services.jobs.job_type import JobContext
from services.jobs.submit import submit
from services.matches import intake
from testkit.uploads import simulated_files, upload
from tests.in_process import lose_leases
from worker.consumer import drain

pytest.importorskip("torch")

FILES = ("rugby", 90)


def test_a_lost_worker_resumes_from_its_checkpoint(backend, monkeypatch):
    from models.forecast.search import Trial

    files = [
        intake.Upload(role, name, io.BytesIO(data))
        for role, (name, data) in simulated_files(*FILES)
    ]
    ingest = intake.accept(backend, "club", intake.NewMatch(sport="rugby"), files)
    drain(backend, "single")
    asked = {"match_ids": [ingest.match_id], "horizon": 16, "architecture": "lstm", "max_epochs": 6}
    whole = submit(backend, "club", TrainRequest(kind="train", name="a", **asked)).id
    drain(backend, "training")
    broken = submit(backend, "club", TrainRequest(kind="train", name="b", **asked)).id

    epochs, epoch, checkpoint = [], Trial.epoch, JobContext.checkpoint

    def dies_after_one(run, name, data):
        checkpoint(run, name, data)
        if run.claim.attempt == 1:
            raise SystemExit

    monkeypatch.setattr(Trial, "epoch", lambda *arguments: epochs.append(epoch(*arguments)))
    monkeypatch.setattr(JobContext, "checkpoint", dies_after_one)
    with pytest.raises(SystemExit):
        drain(backend, "training")
    lose_leases(backend)
    drain(backend, "training")

    assert (len(epochs), records.get(backend, "club", broken).attempt) == (6, 2)
    first, second = (json.loads(records.result(backend, "club", job)) for job in (whole, broken))
    assert first["trials"] == second["trials"]


def test_a_search_shows_progress_holds_up_no_other_job_and_can_be_cancelled(sqlite_client):
    client = sqlite_client
    match_id = upload(client, simulated_files(*FILES), "rugby")
    # The first shows progress soon, and the rest would take many minutes.
    search = {"architectures": ["dlinear", *NETWORKS], "candidates": 8}
    job = client.run("train", match_ids=[match_id], horizon=16, search=search)
    while (seen := client.job(job, wait=0.1))["progress"] <= 0.05:
        assert seen["status"] in ("queued", "running")
    client.wait(client.run("maps", match_id=match_id, model="ppcf", frames="events"))
    client.dismiss(job)
    assert client.job(job)["status"] == "cancelled"
    after = client.run("train", match_ids=[match_id], horizon=16, architecture="stand_still")
    assert [f["forecaster_id"] for f in client.items("/v1/forecasters")] in ([], [after["id"]])
    assert client.wait(after)["architecture"] == "stand_still"
