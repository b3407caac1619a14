"""What a changed match or a killed process leaves is freed, and nothing else is."""

import os
import tempfile
from pathlib import Path

import pytest
from sqlalchemy import func, select, update

from services.jobs import retention, scratch
from services.storage import tables
from testkit.uploads import simulated_files
from tests.in_process import in_process
from worker.consumer import drain
from worker.sweep import sweep


@pytest.fixture
def http(backend):
    with in_process(backend, "club") as http:
        yield http


def upload_with_maps(backend, http, seed):
    fields = {"sport": "soccer", "external_id": "final", "replace": "true"}
    read = http.post("/v1/matches", data=fields, files=simulated_files(seed=seed)).json()
    drain(backend, "single")
    asked = {"kind": "maps", "model": "ppcf", "match_id": read["match_id"]}
    maps = http.post("/v1/jobs", json=asked).json()
    drain(backend, "single")
    return read["id"], maps["id"], read["match_id"]


def holders(backend, table):
    with backend.read() as db:
        return set(db.scalars(select(table.c.job_id)))


def pass_days(backend, days):
    earlier = tables.jobs.c.finished_at - days * 86_400
    with backend.write() as db:
        db.execute(update(tables.jobs).values(finished_at=earlier))
    while not retention.free_expired(backend):
        pass


def test_outdated_maps_go_after_a_week_and_the_rest_as_the_operator_says(backend, http):
    old_upload, old_maps, _ = upload_with_maps(backend, http, 0)
    pass_days(backend, 100)  # The life counts from the change, not from the job.
    upload, maps, match_id = upload_with_maps(backend, http, 1)
    pass_days(backend, 6)
    assert holders(backend, tables.chunks) == {old_maps, upload, maps}

    before = http.get("/v1/usage").json()["storage_bytes"]
    size = select(func.sum(func.length(tables.chunks.c.data))).filter_by(job_id=old_maps)
    with backend.read() as db:
        freed = db.scalar(size)
    pass_days(backend, 2)
    assert holders(backend, tables.chunks) == {upload, maps}
    assert http.get("/v1/usage").json()["storage_bytes"] == before - freed
    assert http.get(f"/v1/jobs/{old_maps}/result").json()["model"] == "ppcf"
    assert holders(backend, tables.uploads) == {old_upload, upload}

    backend.settings = backend.settings.model_copy(update={"retention_days": 30})
    pass_days(backend, 21)
    assert http.get("/v1/jobs").json()["total"] == 4
    pass_days(backend, 2)
    assert {job["id"] for job in http.get("/v1/jobs").json()["items"]} == {upload, maps}
    assert holders(backend, tables.uploads) == {upload}
    assert http.get(f"/v1/matches/{match_id}/maps/ppcf?time=5").status_code == 200


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_the_sweep_removes_only_the_folders_that_no_process_holds(backend, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    backend.broker.backlog("single")  # This makes the broker's tables, as a worker's start does.
    (other := temporary / "offball-not-ours").mkdir()
    (left := temporary / "offball-gone-1-abc").mkdir()
    (left / "offball.lock").touch()
    with scratch.folder("alive") as held:
        for folder in (left, Path(held)):
            os.utime(folder / "offball.lock", (0, 0))
        sweep(backend)
        assert set(temporary.iterdir()) == {other, Path(held)}
