"""Backup and restore, by the commands in docs/operations.md."""

import os
import subprocess
from pathlib import Path

from typer.testing import CliRunner

from offball.cli import app
from services.jobs import ledger
from services.storage.backend import Backend
from testkit.cluster import settings_from
from testkit.servers import Postgres, until
from testkit.uploads import simulated_files
from tests.in_process import in_process
from tests.manual import PATH, examples
from worker.consumer import drain

MAPS = {"kind": "maps", "model": "ppcf"}


def offball(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def test_a_backup_made_in_mid_job_restores_whole(backend, back_end, back_end_settings, tmp_path):
    variables = back_end_settings(back_end)
    with in_process(backend, "club") as http:
        upload = http.post("/v1/matches", data={"sport": "soccer"}, files=simulated_files()).json()
        drain(backend, "single")
        http.post("/v1/jobs", json=MAPS | {"match_id": upload["match_id"]})
        drain(backend, "single")
        body = MAPS | {"match_id": upload["match_id"], "frames": "events"}
        running = http.post("/v1/jobs", json=body).json()["id"]
        backend.settings = backend.settings.model_copy(update={"lease_seconds": 1})
        assert ledger.claim_next(backend, "single").job_id == running
        parts = ["", "/tracking", "/events", "/maps/ppcf?time=5", "/series/ppcf"]
        paths = [f"/v1/matches/{upload['match_id']}{part}" for part in parts]
        answers, key = [http.get(path).raise_for_status().content for path in paths], http.headers

    start, names = "offball backup", {"PATH": PATH}
    if back_end == "postgres":
        start, names["PATH"] = "pg_dump", f"{Path(Postgres.program('pg_dump')).parent}:{PATH}"
        names["OFFBALL_DATABASE_URL"] = backend.settings.database
        names["NEW_DATABASE_URL"] = variables["OFFBALL_DATABASE_URL"]
    [script] = [block for _, block in examples("docs/operations.md") if start in block]
    script = script.replace("NEW_DIR", "new").replace("DIR", ".")
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | names, check=True)

    restored = Backend(settings_from(tmp_path / "new", variables))
    with in_process(restored, "nobody") as http:
        assert [http.get(path, headers=key).content for path in paths] == answers
        until(lambda: ledger.requeue_lost(restored))
        drain(restored, "single")
        assert http.get(f"/v1/jobs/{running}", headers=key).json()["status"] == "succeeded"
    restored.engine.dispose()


def test_nothing_is_overwritten_and_no_bad_file_is_restored(tmp_path):
    data, file = tmp_path / "data", tmp_path / "backup"
    assert "cannot copy" in offball("backup", file, "--data-dir", data).output
    offball("migrate", "--data-dir", data)
    assert offball("backup", file, "--data-dir", data).exit_code == 0
    assert "exists" in offball("backup", file, "--data-dir", data).output
    assert "exists" in offball("restore", file, "--data-dir", data).output
    file.write_bytes(file.read_bytes()[:40_000])
    assert "cannot copy" in offball("restore", file, "--data-dir", tmp_path / "new").output
    assert list((tmp_path / "new").iterdir()) == []
