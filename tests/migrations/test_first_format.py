"""A database that the first format version wrote opens whole.

first_format.json.gz has that version's rows for a few simulated matches and jobs, and the answers
that it gave for them. It is never made again.
"""

import base64
import gzip
import json
from pathlib import Path

import pytest
from sqlalchemy import MetaData, insert

from migrations import schema
from services.storage.backend import Backend
from services.tenants import limits
from testkit.cluster import settings_from
from tests.in_process import in_process
from worker.consumer import drain

FIRST = json.loads(gzip.decompress(Path(__file__).with_name("first_format.json.gz").read_bytes()))


def assert_within(old, new, place):
    """Fields may have been added since, but none lost or changed."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert name in new, f"{place}.{name}"
            assert_within(value, new[name], f"{place}.{name}")
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_within(*pair, place)
    else:
        assert new == (pytest.approx(old, abs=1e-4) if isinstance(old, float) else old), place


@pytest.fixture
def migrated(tmp_path, back_end_settings, back_end):
    backend, tables = Backend(settings_from(tmp_path, back_end_settings(back_end))), MetaData()
    schema.upgrade(backend, "0001")
    with backend.write() as db:
        tables.reflect(db)
        for name, rows in FIRST["tables"].items():
            for row in rows:
                blob = {"data": base64.b64decode(row["data"])} if "data" in row else {}
                db.execute(insert(tables.tables[name]), row | blob)
    schema.upgrade(backend)
    yield backend
    backend.engine.dispose()


def test_every_answer_is_as_it_was_and_waiting_jobs_run(migrated):
    with in_process(migrated, "club") as http:
        for path, answer in FIRST["answers"].items():
            assert_within(answer, http.get(path).raise_for_status().json(), path)
        drain(migrated, "single")
        jobs = http.get("/v1/jobs").json()["items"]
        assert sorted(job["status"] for job in jobs) == ["failed"] + 5 * ["succeeded"]
        assert not any(job["outdated"] for job in jobs)
        found = {match["name"]: match for match in http.get("/v1/matches").json()["items"]}
        assert found.keys() == {"older", "newer", "unread"}
        assert found["older"]["external_id"] == f"7#{found['older']['id']}"
    stored = [row["data"] for name in ("chunks", "uploads") for row in FIRST["tables"][name]]
    with migrated.read() as db:
        counted = limits.usage(db, migrated.settings, "club").storage_bytes
    assert counted >= sum(len(base64.b64decode(data)) for data in stored)
