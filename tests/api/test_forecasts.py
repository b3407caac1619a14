import io
import json

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from PIL import Image

from models.simulation import simulate
from offball.client import JobError, OffballError
from testkit.uploads import simulated_files, upload

SECONDS = 90


def train(client, match_ids, **fields):
    fields = {"horizon": 16, "architecture": "pooled_ridge"} | fields
    return client.wait(client.run("train", match_ids=match_ids, **fields))


def get(client, path, **params):
    return client.request("GET", f"/v1{path}", params=params)


def live(client, **body):
    return client.request("POST", "/v1/forecast", json=body).json()


@pytest.fixture(scope="module")
def rugby(shared_service):
    """A tenant with a simulated rugby match, a forecaster and its forecasts."""
    with shared_service("sqlite").client() as client:
        match_id = upload(client, simulated_files("rugby", SECONDS), "rugby")
        trained = train(client, [match_id], name="first")
        job = client.run("forecast", match_id=match_id, forecaster_id=trained["forecaster_id"])
        yield client, match_id, trained, client.wait(job)


def window_at(time, team, frames=30):
    match = simulate("rugby", SECONDS)
    rows = slice(round(time * 10) + 1 - frames, round(time * 10) + 1)
    players = [
        {"id": player.id, "team": player.team, "positions": match.positions[rows, at].tolist()}
        for at, player in enumerate(match.players)
    ]
    direction = "+x" if team == "home" else "-x"
    ball = match.ball[rows].tolist()
    return {"attacking_team": team, "direction": direction, "ball": ball, "players": players}


def test_a_forecaster_is_registered_used_and_deleted(client, service):
    match_id = upload(client, simulated_files("rugby", SECONDS), "rugby")
    trained = train(client, [match_id])
    path = f"/forecasters/{trained['forecaster_id']}"
    assert trained["simulated"] and trained["data"]["split"] == "block"
    assert trained["test"]["rmse"] > trained["test"]["mae"] > 0
    assert [b["candidate"]["architecture"] for b in trained["baselines"]] == [
        "stand_still",
        "constant_velocity",
        "linear_regression",
    ]
    assert get(client, "/forecasters").json()["items"] == [get(client, path).json()]
    assert get(client, "/forecasters", sport="soccer").json()["total"] == 0
    weights = safetensors.numpy.load(get(client, f"{path}/weights").content)
    assert weights["linear"].shape == (17, 16)

    job = client.run(
        "forecast", match_id=match_id, forecaster_id=trained["forecaster_id"], stride=10
    )
    made = client.wait(job)
    assert made["trained_on_match"] and all(f["time"] % 1 == 0 for f in made["forecasts"])

    with service.client() as stranger:
        assert get(stranger, "/forecasters").json()["items"] == []
        with pytest.raises(OffballError, match="404"):
            live(stranger, forecaster_id=trained["forecaster_id"], window=window_at(20, "home"))
    client.request("DELETE", f"/v1{path}")
    with pytest.raises(OffballError, match="404"):
        get(client, path)
    assert len(get(client, f"/matches/{match_id}/forecasts").json()["forecasts"]) > 50


def test_stored_forecasts_have_a_path_and_an_interval(rugby):
    client, match_id, _, result = rugby
    stored = get(client, f"/matches/{match_id}/forecasts").json()["forecasts"]
    assert [{name: f[name] for name in result["forecasts"][0]} for f in stored] == result[
        "forecasts"
    ]
    assert {f["direction"] for f in stored} == {"+x", "-x"}
    ball = simulate("rugby", SECONDS).ball
    for forecast in stored[::25]:
        sign, path = int(f"{forecast['direction'][0]}1"), np.array(forecast["path"])
        assert forecast["origin"] == pytest.approx(ball[round(forecast["time"] * 10)], abs=0.01)
        assert sign * (path[:, 0] - forecast["origin"][0]) == pytest.approx(
            forecast["progress"], abs=0.01
        )
        assert (
            np.diff([forecast[name] for name in ("low", "progress", "high")], axis=0) >= 0
        ).all()
    some = get(client, f"/matches/{match_id}/forecasts", period=1, start=3, end=6, stride=5).json()
    assert some["forecasts"] == [f for f in stored if 3 <= f["time"] <= 6 and f["time"] % 0.5 == 0]
    assert some["forecasts"]


def test_a_filled_ball_is_forecast_as_it_was_tracked(rugby):
    client, _, trained, _ = rugby
    (_, (name, tracking)), events = simulated_files("rugby", 20)
    table, gap = pl.read_csv(tracking), pl.col("Time [s]").is_between(10, 12)
    sent = table.with_columns(pl.when(~gap).then(pl.col("^ball_.*$"))).write_csv()
    files = [("tracking", (name, sent)), events]
    ids = [
        upload(client, files, "rugby", options=json.dumps({"fill_ball": f})) for f in (False, True)
    ]
    assert [client.match(one)["ball"] for one in ids] == ["tracked", "reconstructed"]
    plain, filled = (
        client.wait(client.run("forecast", match_id=one, forecaster_id=trained["forecaster_id"]))
        for one in ids
    )
    assert (filled["ball"], filled["forecasts"]) == ("tracked", plain["forecasts"])


@pytest.mark.parametrize("team", ["home", "away"])
def test_a_live_forecast_is_the_stored_one(rugby, team):
    client, match_id, trained, _ = rugby
    stored = get(client, f"/matches/{match_id}/forecasts", start=5).json()["forecasts"]
    wanted = next(f for f in stored if f["team"] == team)
    window = window_at(wanted["time"], team)
    window["players"].reverse()
    got = live(client, forecaster_id=trained["forecaster_id"], window=window)
    for name in ("origin", "progress", "path", "low", "high"):
        np.testing.assert_allclose(got[name], wanted[name], atol=0.021)
    assert (got["team"], got["direction"]) == (team, wanted["direction"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ball": [[0, 0]] * 30, "rate": 25}, "needs the last 39"),
        ({"ball": [[0, 0]] * 20}, "more positions than the ball"),
        ({"players": []}, "needs players"),
        ({"ball": [[0, 0], None]}, "window.ball.1"),
    ],
)
def test_a_bad_window_is_explained(rugby, change, message):
    client, _, trained, _ = rugby
    with pytest.raises(OffballError, match=f"422.*{message}"):
        live(client, forecaster_id=trained["forecaster_id"], window=window_at(20, "home") | change)


def test_one_that_does_not_beat_linear_regression_is_never_the_default(sqlite_client):
    client = sqlite_client
    match_id = upload(client, simulated_files("rugby", SECONDS), "rugby")
    with pytest.raises(OffballError, match="POST a train job"):
        client.run("forecast", match_id=match_id)
    still = train(client, [match_id], architecture="stand_still")
    assert not still["beats_linear"]
    with pytest.raises(OffballError, match="beats linear regression"):
        client.run("forecast", match_id=match_id)
    good = train(client, [match_id])
    train(client, [match_id], architecture="constant_velocity")
    assert good["beats_linear"]
    made = client.wait(client.run("forecast", match_id=match_id, stride=50))
    assert made["forecaster_id"] == good["forecaster_id"]
    # Nor is one that has seen only simulated play, unless the match is simulated too.
    with pytest.raises(OffballError, match="real matches"):
        live(client, sport="rugby", window=window_at(20, "home"))
    named = live(client, forecaster_id=still["forecaster_id"], window=window_at(20, "home"))
    assert (named["progress"], named["path"]) == ([0] * 16, None)


def test_what_cannot_be_trained_says_what_to_do(rugby):
    client, match_id, trained, _ = rugby
    with pytest.raises(JobError, match=r"longer than any possession.*shorter horizon"):
        train(client, [match_id], horizon=1024)
    with pytest.raises(JobError, match=r"too little play.*add matches"):
        train(client, [match_id], horizon=128)
    soccer = upload(client)
    with pytest.raises(OffballError, match="one sport"):
        train(client, [match_id, soccer])
    with pytest.raises(OffballError, match="trained on rugby"):
        client.run("forecast", match_id=soccer, forecaster_id=trained["forecaster_id"])


def test_a_search_and_its_report(rugby):
    pytest.importorskip("torch")
    client, match_id, trained, _ = rugby
    search = {"architectures": ["dlinear", "default"], "candidates": 2, "widths": [16]}
    found = train(client, [match_id], architecture=None, search=search, max_epochs=5)
    assert len(found["trials"]) == 8
    assert found["validation_mse"] == min(trial["validation_mse"] for trial in found["trials"])

    job = client.run("report", report="forecast", match_ids=[match_id])
    report = client.wait(job)
    (part,) = report["horizons"]
    assert set(report["forecaster_ids"]) == {trained["forecaster_id"], found["forecaster_id"]}
    assert report["simulated"] and len(part["models"]) == 3 + 2 + 1 + 2
    assert 0 < part["mann_whitney"]["p_value"] <= 1
    assert len(part["importance"]["features"]) == 61 and len(part["importance"]["players"]) == 15
    assert "NaN" not in json.dumps(report)
    for plot in ("errors", "gains", "importance"):
        picture = get(client, f"/jobs/{job['id']}/forecast-plots/{plot}", width=600)
        assert Image.open(io.BytesIO(picture.content)).width == 600
    with pytest.raises(OffballError, match="not a forecast report"):
        get(client, f"/jobs/{found['forecaster_id']}/forecast-plots/errors")
