"""The result asked for last is the current one, and every answer says whose it is."""

import json
import random

import polars as pl
import pytest

from testkit.uploads import simulated_files
from tests.in_process import in_process
from worker.consumer import drain

MAPS = {"kind": "maps", "model": "pbcf", "grid": {"nx": 8, "ny": 6}}
CHOICES = [{}, {"component": "pass"}, {"frames": "events"}]
on_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


class Club:
    """A tenant with one match, whose jobs run only when the test says so."""

    def __init__(self, backend, http):
        self.backend = backend
        self.http = http
        files = list(simulated_files(periods=2))
        self.match_id = http.post("/v1/matches", data={"sport": "soccer"}, files=files).json()[
            "match_id"
        ]
        self.work()

    def work(self):
        for queue in ("single", "batch"):
            drain(self.backend, queue)

    def post(self, path, **body):
        response = self.http.post(f"/v1/{path}", json=body)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def run(self, **request):
        job_id = self.post("jobs", match_id=self.match_id, **request)
        self.work()
        return job_id

    def get(self, path, headers=None, **query):
        return self.http.get(f"/v1/matches/{self.match_id}/{path}", params=query, headers=headers)

    def current_choices(self):
        choices = self.get("series/pbcf").json()["choices"]
        return {name: value for name, value in choices.items() if name not in MAPS}


@pytest.fixture
def club(backend):
    with in_process(backend, "club") as http:
        yield Club(backend, http)


def test_maps_follow_any_order_of_requests(club):
    for choices in [*CHOICES, *random.Random(0).choices(CHOICES, k=6)]:
        job_id = club.run(**MAPS, **choices)
        for path, query in (("maps/pbcf", {"time": 5}), ("series/pbcf", {})):
            found = club.get(path, **query).json()
            assert (found["job_id"], found["component"]) == (job_id, choices.get("component"))
            assert found["sampling"] == choices.get("frames", {"rate": 5})
        headers = club.get("series/pbcf", format="csv").headers
        assert headers["Offball-Job"] == job_id
        assert json.loads(headers["Offball-Choices"]) | {"kind": "maps"} == MAPS | choices


def test_a_batch_changes_what_is_current_only_by_computing(club):
    whole, part, at_events = CHOICES
    club.run(**MAPS, **whole)
    club.run(**MAPS, **part)
    club.post("batches", analyses=[MAPS | whole])
    club.work()
    assert club.current_choices() == part

    club.post("batches", analyses=[MAPS | {"frames": "all"}, MAPS | at_events])
    club.work()
    assert club.current_choices() == at_events

    # This batch runs after the single request, but was asked for before it.
    club.post("batches", analyses=[MAPS | {"frames": {"rate": 2}}])
    club.run(**MAPS, **whole)
    assert club.current_choices() == whole


@on_sqlite
def test_runs_and_parameter_sets_follow_the_last_request(club):
    for shift in (0.5, 0.3, 0.5):
        job_id = club.run(kind="timing", max_shift=shift)
        page = club.get("runs").json()
        assert (page["job_id"], page["choices"]) == (job_id, {"max_shift": shift})

    files = list(simulated_files(seconds=320))
    long = club.http.post("/v1/matches", data={"sport": "soccer"}, files=files).json()["match_id"]
    club.work()
    for reaction in (0.5, 1.5, 0.5):
        fields = {"name": "league", "fit": ["speeds"], "params": {"reaction_attack": reaction}}
        club.post("jobs", kind="calibrate", match_ids=[long], **fields)
        club.work()
        job_id = club.run(kind="maps", model="ppcf", frames="events", parameter_set="league")
        used = club.http.get(f"/v1/jobs/{job_id}/result").json()["params"]
        assert used["reaction_attack"] == reaction


@on_sqlite
def test_an_etag_ends_with_the_ball_job_that_it_shows(club):
    query = {"start": 1, "end": 2, "ball": club.run(kind="ball", hide_tracked=True)}
    paths = ("tracking", "playback", "sequence")
    held = {path: {"If-None-Match": club.get(path, **query).headers["ETag"]} for path in paths}
    assert {club.get(path, held[path], **query).status_code for path in paths} == {304}
    club.http.delete(f"/v1/jobs/{query['ball']}")
    assert {club.get(path, held[path], **query).status_code for path in paths} == {404}


@on_sqlite
def test_a_map_far_from_the_time_is_refused_or_says_so(club):
    club.run(**MAPS, frames={"rate": 5})
    refused = club.get("maps/pbcf", period=2, time=2705)
    assert refused.status_code == 422 and "outside period 2" in refused.json()["detail"]
    near = club.get("maps/pbcf", time=5.05).json()
    assert (near["time"], near["note"]) == (5, None)
    last = club.get("series/pbcf", period=1).json()["time"][-1]
    far = club.get("maps/pbcf", time=last + 6).json()
    assert (far["time"], far["note"]) == (last, "6 s earlier than asked for")


@on_sqlite
def test_forecasts_and_forecasters_follow_the_last_request(club):
    files = list(simulated_files(seconds=320))
    sent = club.http.post("/v1/matches", data={"sport": "soccer"}, files=files)
    club.work()
    train = {
        "kind": "train",
        "match_ids": [sent.json()["match_id"]],
        "architecture": "pooled_ridge",
    }
    for horizon in (16, 32, 16):
        forecaster = club.post("jobs", **train, horizon=horizon)
        drain(club.backend, "training")
        assert club.http.get("/v1/forecasters").json()["items"][0]["forecaster_id"] == forecaster
        job_id = club.run(kind="forecast", forecaster_id=forecaster)
        assert club.get("forecasts").json()["job_id"] == job_id
    assert pl.read_csv(club.http.get("/v1/forecasters?format=csv").content)["horizon"][0] == 16
    assert len(pl.read_parquet(club.http.get("/v1/forecasters?format=parquet").content)) == 2
