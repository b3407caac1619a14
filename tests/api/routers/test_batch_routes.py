"""Batches and schedules through a running service."""

import json

import pytest

from testkit.servers import until
from testkit.uploads import post_match, simulated_files, upload

MAPS = {"kind": "maps", "model": "ppcf", "grid": {"nx": 8, "ny": 6}}


def ended(client, batch):
    batch = client.request("GET", f"/v1/batches/{batch['id']}", params={"wait": 100}).json()
    assert batch["status"] != "running" and batch["progress"] == 1 and batch["finished_at"]
    return batch


def run(client, **body):
    return ended(client, client.request("POST", "/v1/batches", json=body).json())


def items(client, batch, **only):
    return client.request("GET", f"/v1/batches/{batch['id']}/items", params=only).json()["items"]


def test_a_batch_runs_past_a_bad_match_and_then_skips_what_is_up_to_date(client):
    reading = [post_match(client, simulated_files(seed=seed))["match_id"] for seed in (0, 1)]
    body = {"matches": {"ids": [*reading, "nope"]}, "analyses": [MAPS, MAPS | {"frames": "events"}]}
    first = run(client, **body)
    assert (first["status"], first["matches"]) == ("failed", 3)
    assert (first["counts"]["succeeded"], first["counts"]["failed"]) == (4, 2)
    assert {item["error"] for item in items(client, first, status="failed")} == {
        "there is no match 'nope'"
    }
    one, two = (
        client.request("GET", f"/v1/jobs/{item['job_id']}").json()
        for item in items(client, first, match_id=reading[0])
    )
    assert one["finished_at"] <= two["started_at"]
    assert client.run(**MAPS, match_id=reading[0])["id"] == one["id"]

    second = run(client, analyses=body["analyses"])
    assert (second["status"], second["counts"]["skipped"]) == ("succeeded", 4)
    retried = ended(client, client.request("POST", f"/v1/batches/{first['id']}/retry").json())
    assert retried["counts"] == first["counts"]
    assert client.http.delete(f"/v1/batches/{first['id']}").status_code == 204
    assert [b["id"] for b in client.request("GET", "/v1/batches").json()["items"]] == [second["id"]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "name at least one"),
        ({"analyses": [MAPS]}, "no match meets"),
        ({"analyses": [{"kind": "ingest"}]}, "analyses: step 0: kind: must be one of"),
        ({"analyses": [MAPS, MAPS | {"modle": 1}]}, "analyses: step 1: modle: Extra"),
        ({"analyses": [MAPS | {"match_id": "a"}]}, "leave them out"),
        ({"analyses": [MAPS | {"ball": {"job_of": "ball"}}]}, "no earlier step"),
        ({"reports": [{"report": "nope"}]}, "reports: step 0"),
        ({"analyses": [MAPS], "matches": {"date_from": "May"}}, "matches.date_from"),
    ],
)
def test_a_batch_that_cannot_run_is_refused_with_the_cause(sqlite_client, body, cause):
    answer = sqlite_client.http.post("/v1/batches", json=body)
    assert answer.status_code == 422 and cause in answer.json()["detail"]


def test_a_schedule_fires_until_it_is_paused(client):
    upload(client)
    body = {"cron": "* * * * * *", "timezone": "Europe/Berlin", "batch": {"analyses": [MAPS]}}
    path = client.request("POST", "/v1/schedules", json=body).headers["Location"]
    batch_id = until(lambda: client.request("GET", path).json()["last_batch_id"])
    paused = client.request("PUT", path, json=body | {"paused": True}).json()
    assert (paused["next_at"], paused["timezone"]) == (None, "Europe/Berlin")
    batch = ended(client, {"id": batch_id})
    assert (batch["status"], batch["schedule_id"]) == ("succeeded", paused["id"])
    assert client.request("GET", "/v1/schedules").json()["total"] == 1
    client.request("DELETE", path)
    assert client.http.get(path).status_code == 404


@pytest.mark.parametrize(
    "timetable",
    [
        {"cron": "61 * * * *"},
        {"cron": "0 0 30 2 *"},
        {"cron": "nightly"},
        {"timezone": "Mars/Olympus"},
        {"timezone": "Europe"},
        {"timezone": "x" * 5000},
    ],
)
def test_a_bad_timetable_is_refused(sqlite_client, timetable):
    body = {"cron": "0 3 * * *", "batch": {"analyses": [MAPS]}} | timetable
    answer = sqlite_client.http.post("/v1/schedules", json=body)
    assert answer.status_code == 422 and answer.json()["detail"].startswith(*timetable)


def test_an_upload_names_its_analyses_and_reports_follow_them(sqlite_client):
    client = sqlite_client
    read = client.wait(post_match(client, analyses=json.dumps([MAPS]), tags="cup"))
    assert ended(client, {"id": read["batch_id"]})["counts"]["succeeded"] == 1
    report = {"report": "high_control", "grid": MAPS["grid"]}
    batch = run(client, matches={"tags": ["cup"]}, analyses=[MAPS], reports=[report])
    assert (batch["counts"]["skipped"], batch["counts"]["succeeded"]) == (1, 1)
    result = client.request("GET", f"/v1/jobs/{batch['reports'][0]['job_id']}/result").json()
    assert result["report"] == "high_control"
