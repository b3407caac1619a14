import numpy as np
import polars as pl
import pytest
import shapely

from testkit.data import conformance, shared
from testkit.servers import until
from testkit.uploads import simulated_files, upload

SCENES = ["soccer-build-up", "soccer-offside", "soccer-shot", "basketball-half-court"]


def evaluate(client, body, query=""):
    return client.request("POST", f"/v1/evaluate{query}", json=body).json()


@pytest.fixture
def mapped(client):
    """The path of a match that has maps."""
    match_id = upload(client, simulated_files(periods=2))
    client.wait(client.run("maps", match_id=match_id, model="ppcf"))
    return f"/v1/matches/{match_id}"


@pytest.mark.parametrize("name", [*SCENES, "ultimate-deep", "ultimate-marked"])
def test_ppcf_conforms(sqlite_client, name):
    case = conformance(name)
    body = {"sport": case["sport"], "scene": case["scene"], "model": "ppcf"}
    values = np.array(evaluate(sqlite_client, body)["values"])
    assert np.abs(values - case["expected"]["ppcf"]).max() <= 0.002


def test_a_stored_map_is_what_evaluate_gives_for_that_frame(client, mapped):
    stored = client.http.get(f"{mapped}/maps/ppcf?period=2&time=7").json()
    [row] = client.http.get(f"{mapped}/tracking?period=2&start=7&end=7&velocities=true").json()
    players = [
        player | {axis: row[f"{player['id']}_{axis}"] for axis in ("x", "y", "vx", "vy")}
        for player in client.http.get(mapped).json()["players"]
    ]
    scene = {
        "attacking_team": row["Possession"].lower(),
        "direction": "-x" if row["Possession"] == "Home" else "+x",
        "ball": {"x": row["ball_x"], "y": row["ball_y"]},
        "holder": row["Holder"],
        "players": [
            {k: p[k] for k in ("id", "team", "keeper", "x", "y", "vx", "vy")} for p in players
        ],
    }
    fresh = evaluate(client, {"sport": "soccer", "model": "ppcf", "scene": scene})
    # The export rounds velocities, which adds to the storage's 0.001.
    assert np.abs(np.array(stored["values"]) - fresh["values"]).max() < 0.002
    assert sum(p["share"] for p in stored["players"]) == pytest.approx(stored["team_value"])

    series = client.http.get(f"{mapped}/series/ppcf?period=2&start=7&end=7").json()
    assert series["team_value"] == [stored["team_value"]]
    shares = {p["id"]: p["share"][0] for p in series["players"] if p["share"] != [None]}
    assert shares == {p["id"]: p["share"] for p in stored["players"]}
    table = client.http.get(f"{mapped}/series/ppcf?period=2&start=7&end=7&format=csv").content
    [row] = pl.read_csv(table).rows(named=True)
    assert {name: row[f"{name}_share"] for name in shares} == shares and row["simulated"]
    assert all(row[f"{name}_defence_share"] is None for name in shares)


def test_maps_are_compressed_and_cached_until_a_newer_job(client, mapped):
    path = f"{mapped}/maps/ppcf?period=1&time=5"
    first = client.http.get(path)
    assert first.headers["content-encoding"] == "gzip"
    known = {"If-None-Match": first.headers["etag"]}
    assert client.http.get(path, headers=known).status_code == 304
    match_id = mapped.rpartition("/")[2]
    client.wait(client.run("maps", match_id=match_id, model="ppcf", grid={"nx": 3, "ny": 2}))
    assert np.shape(client.http.get(path, headers=known).json()["values"]) == (2, 3)
    assert client.http.get(f"{path}&job={first.json()['job_id']}").json() == first.json()


@pytest.mark.parametrize("shape", ["contours", "cells"])
def test_geojson_tiles_the_pitch_with_valid_polygons(client, mapped, shape):
    for time in range(0, 20, 4):
        path = f"{mapped}/maps/ppcf?period=1&time={time}&format=geojson&shape={shape}"
        collection = client.http.get(path).json()
        polygons = [shapely.geometry.shape(f["geometry"]) for f in collection["features"]]
        assert all(p.is_valid and p.exterior.is_ccw for p in polygons)
        assert not any(hole.is_ccw for p in polygons for hole in p.interiors)
        assert sum(shapely.area(polygons)) == pytest.approx(105 * 68)
        values = [f["properties"]["value"] for f in collection["features"]]
        mean = np.average(values, weights=shapely.area(polygons))
        assert mean == pytest.approx(collection["team_value"], abs=0.04)


def test_the_same_request_is_the_same_job_until_it_is_deleted(client):
    request = {"match_id": upload(client), "model": "ppcf"}
    job = client.run("maps", **request)
    assert client.run("maps", **request, params={"max_speed": 5})["id"] == job["id"]
    assert client.run("maps", **request, params={"max_speed": 6})["id"] != job["id"]
    assert client.wait(job)["params"]["keeper_factor"] == 3
    assert client.http.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert client.run("maps", **request)["id"] != job["id"]


def test_a_running_job_shows_progress_and_can_be_cancelled(client):
    match_id = upload(client, simulated_files(seconds=200))
    slow = {"grid": {"nx": 256, "ny": 256}, "params": {"control_rate_attack": 1}, "frames": "all"}
    path = f"/v1/jobs/{client.run('maps', match_id=match_id, model='ppcf', **slow)['id']}"
    until(lambda: 0 < client.http.get(path).json()["progress"] < 1)
    assert client.http.delete(path).json()["status"] == "cancelled"
    assert client.http.get(f"{path}/result").status_code == 409
    assert client.http.get(f"/v1/matches/{match_id}/maps/ppcf?time=0").status_code == 404


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"model": "xg"}, "model"),
        ({"grid": {"nx": 257, "ny": 2}}, "OFFBALL_MAX_GRID_SIDE"),
        ({"params": {"max_speed": -1}}, "params.max_speed"),
        ({"params": {"players": {"Nobody": {}}}}, "no player 'Nobody'"),
        ({"frames": {"rate": 0}}, "rate"),
    ],
)
def test_a_bad_job_is_refused_at_once(sqlite_client, fields, detail):
    body = {"kind": "maps", "match_id": upload(sqlite_client), "model": "ppcf"} | fields
    response = sqlite_client.http.post("/v1/jobs", json=body)
    assert response.status_code == 422 and detail in response.json()["detail"]


def test_koeln_against_bayern(client):
    folder = shared("data/soccer/koeln-bayern-20min")
    job = client.upload("soccer", sorted(folder.glob("*_tracking.csv.gz")), [folder / "events.csv"])
    match = client.wait(job)
    assert match["periods"][0]["home_direction"] == "+x"
    assert [p["id"] for p in match["players"] if p["keeper"]] == ["Home_1", "Away_1"]
    result = client.wait(client.run("maps", match_id=match["match_id"], model="ppcf"))
    assert 6000 <= result["frames"] <= 6350
    surface = client.http.get(f"/v1/matches/{match['match_id']}/maps/ppcf?time=300").json()
    left, right = surface["values"][16][0], surface["values"][16][-1]
    own, theirs = (left, right) if surface["attacking_team"] == "home" else (right, left)
    assert own > 0.9 > 0.1 > theirs
