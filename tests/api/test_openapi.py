"""Generated requests, valid and not, against every operation of the OpenAPI document."""

import os
from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from testkit.receivers import receiver
from testkit.uploads import simulated_files, upload

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))  # for each operation, valid and invalid
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
WINDOW = {"period": 1, "start": 10, "end": 12, "time": 11}
JOB_OF_ROUTE = {"get_clip": "clip", "get_forecast_plot": "report"}


@pytest.fixture(scope="module")
def client(shared_service):
    with shared_service("sqlite").client() as client:
        yield client
        for match in client.matches():  # and so any generated job that still runs
            client.delete_match(match["id"])
        for collection in ("schedules", "batches", "webhooks"):
            for item in list(client.items(f"/v1/{collection}")):
                client.http.delete(f"/v1/{collection}/{item['id']}")


@pytest.fixture(scope="module")
def schema(client):
    return schemathesis.openapi.from_dict(client.get("/openapi.json").json())


@pytest.fixture(scope="module")
def hook_url():
    with receiver() as server:
        yield server.url


@pytest.fixture(scope="module")
def real(client, hook_url):
    """Ids of things that exist, since a made-up id gets no further than a 404."""
    match, jobs = upload(client, simulated_files(seconds=90, periods=2)), {}
    one, many = {"match_id": match}, {"match_ids": [match]}

    def run(kind, **fields):
        jobs[kind] = client.run(kind, **fields)["id"]
        client.wait(jobs[kind])

    run("maps", **one, model="ppcf")
    run("analysis", **one)
    run("timing", **one)
    run("ball", **one)
    run("clip", **one, start=0, end=0.2, width=480)
    run("train", **many, horizon=16, architecture="pooled_ridge")
    run("forecast", **one, forecaster_id=jobs["train"], stride=50)
    run("report", **many, report="forecast")
    batch = {"matches": {"ids": [match]}, "analyses": [{"kind": "ball"}]}
    schedule = {"cron": "0 3 * * *", "paused": True, "batch": batch}
    webhook = client.request("POST", "/v1/webhooks", json={"url": hook_url}).json()["id"]
    return jobs, one | many | {
        "url": hook_url,
        "webhook_id": webhook,
        "delivery_id": client.request("POST", f"/v1/webhooks/{webhook}/ping").json()["id"],
        "batch_id": client.request("POST", "/v1/batches", json=batch).json()["id"],
        "schedule_id": client.request("POST", "/v1/schedules", json=schedule).json()["id"],
        "forecaster_id": jobs["train"],
        "model": "ppcf",
        "run_id": 0,
        "pass_id": 0,
    }


def aim(case, real, tame):
    """Point a request at real things. A `tame` one also asks for a time that they have."""
    jobs, ids = real
    ids = ids | {
        "job_id": jobs[JOB_OF_ROUTE.get(case.operation.definition.raw["operationId"], "maps")]
    }
    if case.method not in ("DELETE", "PUT"):  # which would spoil them for the rest
        case.path_parameters = {k: ids.get(k, v) for k, v in (case.path_parameters or {}).items()}
    if isinstance(case.body, dict):
        # A generated URL must never be looked up or called.
        case.body |= {k: ids[k] for k in ("match_id", "match_ids", "url") if k in case.body}
    query = {k: v for k, v in (case.query or {}).items() if k != "wait"}
    if tame:
        query = {
            k: WINDOW.get(k, v) for k, v in query.items() if k not in ("job", "ball", "forecast")
        }
    case.query = query | ({"width": 480} if tame and "width" in query else {})
    case.headers = {}


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_no_answer_is_a_fault_or_outside_the_document(client, schema, real, mode):
    failures, statuses = {}, []
    key = {"Authorization": client.http.headers["authorization"]}
    for operation in (result.ok() for result in schema.get_all_operations()):

        @seed(int(os.environ.get("FUZZ_SEED", 0)))
        @settings(
            max_examples=EXAMPLES,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(case=operation.as_strategy(generation_mode=mode))
        def check(case):
            aim(case, real, tame=len(statuses) % 3 > 0)
            response = case.call(client.url, headers=key, timeout=120)
            statuses.append(response.status_code)
            try:
                case.validate_response(response, checks=CHECKS)
            except FailureGroup as group:
                sent = f"{response.request.url} {str(case.body)[:300]}"
                failures[case.operation.label] = f"{sent}\n{group.message[:700]}"

        with suppress(Unsatisfiable, SkipTest):  # an operation with nothing to get wrong
            check()
    assert not failures, "\n\n".join(f"{label}: {why}" for label, why in failures.items())
    assert statuses.count(200 if mode.is_positive else 422) > 20


def test_every_kind_of_result_is_in_the_document(client, schema, real):
    for job in client.jobs(status="succeeded"):
        case = schema["/v1/jobs/{job_id}/result"]["GET"].Case(path_parameters={"job_id": job["id"]})
        case.validate_response(client.get(case.formatted_path), checks=CHECKS)


def test_the_checks_notice_an_answer_that_breaks_the_document(client):
    document = client.get("/openapi.json").json()
    document["components"]["schemas"]["Legend"]["required"].append("absent")
    case = schemathesis.openapi.from_dict(document)["/v1/legend"]["GET"].Case()
    with pytest.raises(FailureGroup):
        case.validate_response(client.get("/v1/legend"), checks=CHECKS)
