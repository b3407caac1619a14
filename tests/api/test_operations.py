"""Limits, logs, metrics and the map cache."""

import json
import logging
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from services.core import logs
from services.tenants import keys, limits
from testkit.uploads import simulated_files
from tests.in_process import in_process
from worker.consumer import drain

MAPS = {"kind": "maps", "model": "ppcf", "grid": {"nx": 40, "ny": 26}}


@pytest.fixture
def http(backend):
    with in_process(backend, "club") as http:
        yield http


def post(http, **more):
    return http.post("/v1/matches", data={"sport": "soccer"}, files=simulated_files(), **more)


def stored_match(backend, http):
    match_id = post(http).json()["match_id"]
    drain(backend, "single")
    return match_id


def test_a_tenant_past_its_rate_is_told_how_long_to_wait(backend, http):
    limits.assign(backend, "club", rate=0.01)
    first, second = (http.get("/v1/usage") for _ in range(2))
    assert first.json()["limits"]["rate"] == 0.01
    assert second.status_code == 429 and 50 < int(second.headers["Retry-After"]) <= 100
    other = {"Authorization": f"Bearer {keys.create(backend, 'other')}"}
    assert http.get("/v1/usage", headers=other).status_code == 200
    limits.assign(backend, "club", rate=0)
    time.sleep(0.01)
    assert http.get("/v1/usage").status_code == 200


def test_a_full_queue_says_to_wait_and_full_storage_does_not(backend, http):
    body = MAPS | {"match_id": stored_match(backend, http)}
    limits.assign(backend, "club", queued_jobs=1)
    job = http.post("/v1/jobs", json=body).json()
    assert http.post("/v1/jobs", json=body).json()["id"] == job["id"]
    for refusal in (http.post("/v1/jobs", json=body | {"frames": "all"}), post(http)):
        assert refusal.status_code == 429 and refusal.headers["Retry-After"]

    limits.assign(backend, "club", storage_bytes=http.get("/v1/usage").json()["storage_bytes"])
    drain(backend, "single")
    assert "Delete matches" in http.get(f"/v1/jobs/{job['id']}").json()["error"]
    batch = http.post("/v1/batches", json={"analyses": [MAPS]})
    for refusal in (http.post("/v1/jobs", json=body), post(http), batch):
        assert refusal.status_code == 507 and "Retry-After" not in refusal.headers
    http.delete(f"/v1/matches/{body['match_id']}")
    assert post(http).status_code == 202


def test_log_lines_tie_a_job_to_its_request(backend, http, caplog):
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(logs.JsonFormatter())
    answer = post(http, headers={"X-Request-ID": "abc-1"})
    drain(backend, "single")
    lines = {line["message"]: line for line in map(json.loads, caplog.text.splitlines())}
    assert lines["request answered"]["request_id"] == answer.headers["X-Request-ID"] == "abc-1"
    committed = lines["job committed"]
    assert (committed["job_id"], committed["request_id"]) == (answer.json()["id"], "abc-1")
    assert http.headers["Authorization"].split()[1] not in caplog.text
    assert len(http.get("/nope", headers={"X-Request-ID": "a b"}).headers["X-Request-ID"]) == 24


def test_metrics_follow_the_queue_and_name_no_tenant(backend, http):
    def gauges():
        text = http.get("/metrics").text
        assert "club" not in text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return {(s.name.removeprefix("offball_"), *s.labels.values()): s.value for s in samples}

    post(http)
    time.sleep(0.05)
    waiting = gauges()
    assert waiting["jobs", "single", "queued"] == 1
    assert waiting["oldest_queued_job_seconds", "single"] >= 0.04
    assert waiting["http_request_seconds_count", "POST", "/v1/matches", "202"] >= 1
    drain(backend, "single")
    idle = gauges()
    assert idle["oldest_queued_job_seconds", "single"] == 0
    assert idle["recent_jobs", "ingest", "succeeded"] == 1


def test_a_map_follows_its_key_its_newest_job_and_its_match(backend, http):
    def compute(**more):
        job = http.post("/v1/jobs", json=MAPS | {"match_id": match_id} | more).json()
        drain(backend, "single")
        return job["id"]

    def twice(**headers):
        first, second = (http.get(path, headers=headers) for _ in range(2))
        assert (first.status_code, first.content) == (second.status_code, second.content)
        assert first.headers.keys() == second.headers.keys()
        return second

    match_id = stored_match(backend, http)
    path, older = f"/v1/matches/{match_id}/maps/ppcf?time=3", compute()
    assert twice().json()["job_id"] == older
    assert "content-encoding" not in twice(**{"Accept-Encoding": "identity"}).headers
    assert twice(**{"If-None-Match": twice().headers["ETag"]}).status_code == 304
    assert twice(Authorization=f"Bearer {keys.create(backend, 'other')}").status_code == 404
    key = keys.create(backend, "club", "read")
    assert twice(Authorization=f"Bearer {key}").status_code == 200
    keys.revoke(backend, key)
    assert twice(Authorization=f"Bearer {key}").status_code == 401
    newer = compute(frames="all")
    assert twice().json()["job_id"] == newer
    http.delete(f"/v1/jobs/{newer}")
    assert twice().json()["job_id"] == older
    http.delete(f"/v1/matches/{match_id}")
    assert twice().status_code == 404
