"""A simulated match behind a simulated camera, through the service and the library."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import offball
from models.simulation import simulate
from services.core.queues import QUEUES
from services.matches import exports, formats, matches
from services.storage import chunks
from testkit.reading import read
from tests.in_process import in_process
from worker.consumer import drain

FORMAT_2 = (
    "period", "time", "positions", "velocities", "ball", "possession", "holder", "keepers",
    "home_direction", "restart",
)  # fmt: skip


@pytest.fixture(scope="module")
def table():
    recording = simulate("soccer", 40)
    hidden = np.abs(recording.positions[..., :1] - recording.ball[:, None, :1]) > 15
    filmed = replace(recording, positions=np.where(hidden, np.nan, recording.positions))
    return exports.tracking_table(filmed, recording.players, simulated=True)


@pytest.fixture
def back_end():
    return "sqlite"


@pytest.fixture
def served(backend, table):
    with in_process(backend, "club") as http:
        files = {"tracking": table.write_csv()}
        job = http.post("/v1/matches", data={"sport": "soccer"}, files=files).json()
        work(backend)
        yield http, job["match_id"]


def work(backend):
    for queue in QUEUES:
        drain(backend, queue)


def test_exports_and_maps_say_who_was_seen(backend, served, table):
    http, match_id = served
    path = f"/v1/matches/{match_id}"
    plain, full = (
        pl.read_parquet(http.get(f"{path}/tracking?format=parquet&estimated={flag}").content)
        for flag in ("false", "true")
    )
    xs = [name for name in table.columns if name.endswith("_x") and name != "ball_x"]
    assert plain[xs].equals(table[xs]) and "Home_7_seen" not in plain.columns
    assert full["Home_7_seen"].equals(table["Home_7_x"].is_not_null())
    assert full["Home_7_error"].is_null().equals(full["Home_7_seen"])
    assert full["Home_7_x"].null_count() == 0 < table["Home_7_x"].null_count()
    assert offball.load(table, sport="soccer").tracking(estimated=True).equals(full)
    # An export's estimates do not come back as sightings.
    assert offball.load(full, sport="soccer").tracking()[xs].equals(table[xs])

    http.post("/v1/jobs", json={"kind": "maps", "match_id": match_id, "model": "ppcf"})
    work(backend)
    found = http.get(f"{path}/maps/ppcf?period=1&time=20").json()
    row = full.row(round(found["time"] * 10), named=True)
    players = found["players"] + found["defenders"]
    estimated = [player["id"] for player in players if player["error"]]
    assert estimated and estimated == [p["id"] for p in players if not row[f"{p['id']}_seen"]]
    assert found["coverage"]["estimated"] == len(estimated)
    assert found["coverage"]["seen"] == len(players) - len(estimated)
    assert "estimated" in http.get(f"{path}/maps/ppcf?period=1&time=20&format=svg").text

    plain, full = (
        offball.results.Playback.of(
            http.get(f"{path}/playback?period=1&start=0&end=30&estimated={flag}").content
        ).arrays
        for flag in ("false", "true")
    )
    hidden = full["position_error"] > 0
    assert (
        np.isnan(plain["positions"][hidden]).all() and np.isfinite(full["positions"][hidden]).all()
    )


def test_a_released_match_gains_estimates_and_reads_as_it_did(backend, served, table):
    http, match_id = served
    match = matches.get(backend, "club", match_id)
    today = matches.frames(backend, match)
    before = http.get(f"/v1/matches/{match_id}/tracking?velocities=true").json()
    old = {name: getattr(today.seen_only(), name) for name in FORMAT_2}
    with backend.write() as db:
        stored = chunks.array_chunks("frames", old, formats.STORED_FRAMES)
        chunks.rewrite(db, match.ingest_job, list(stored))
    np.testing.assert_equal(vars(matches.frames(backend, match)), vars(today))
    np.testing.assert_equal(today.positions, read(table.write_csv()).frames.positions)
    assert http.get(f"/v1/matches/{match_id}/tracking?velocities=true").json() == before
