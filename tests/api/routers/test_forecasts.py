import io
import json

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from PIL import Image

import offball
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
    part = {"period": 1, "start": 3, "end": 6, "stride": 5, "players": False}
    some = get(client, f"/matches/{match_id}/forecasts", **part).json()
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
    stored = get(client, f"/matches/{match_id}/forecasts", start=5, end=65).json()["forecasts"]
    wanted = next(f for f in stored if f["team"] == team)
    window = window_at(wanted["time"], team)
    window["players"].reverse()
    got = live(client, forecaster_id=trained["forecaster_id"], window=window)
    for name in ("origin", "progress", "path", "low", "high"):
        np.testing.assert_allclose(got[name], wanted[name], atol=0.021)
    assert (got["team"], got["direction"]) == (team, wanted["direction"])
    assert len(got["players"]) == 30
    for own, kept in zip(got["players"][::-1], wanted["players"], strict=True):
        assert (own["id"], own["team"]) == (kept["id"], kept["team"])
        np.testing.assert_allclose(own["path"], kept["path"], atol=0.11)


def test_each_players_path_is_their_own_and_beats_standing_still(rugby):
    client, match_id, _, _ = rugby
    made = client.forecasts(match_id, end=80, stride=10)
    match = simulate("rugby", SECONDS)
    now = np.rint(made.time * 10).astype(int)
    paths = np.stack([made.players[player.id] for player in match.players], 1)
    assert np.abs(paths[:, :, 0] - match.positions[now + 1]).mean() < 0.1
    real = match.positions[now + 16]
    assert np.abs(paths[:, :, -1] - real).mean() < 0.6 * np.abs(match.positions[now] - real).mean()


def test_futures_are_refused_where_there_are_none(rugby):
    client, match_id, trained, _ = rugby
    named = {"forecaster_id": trained["forecaster_id"], "futures": True}
    with pytest.raises(OffballError, match=r"422.*futures: this forecaster gives only"):
        client.run("forecast", match_id=match_id, **named)
    with pytest.raises(OffballError, match=r"422.*futures: this forecaster gives only"):
        client.forecast(window_at(20, "home"), **named)
    with pytest.raises(OffballError, match=r"422.*futures: job .* has none"):
        client.forecasts(match_id, futures=True)


def test_soccer_needs_no_training_and_the_library_agrees(sqlite_client, tmp_path):
    client = sqlite_client
    files = simulated_files("soccer", 30)
    match_id = upload(client, files, "soccer")
    job = client.run("forecast", match_id=match_id, stride=10, futures=True)
    result = client.wait(job)
    assert (result["forecaster_id"], result["trained_on_match"]) == ("soccer", False)
    assert get(client, "/forecasters/soccer").json()["created_at"] is None
    with pytest.raises(OffballError, match=r"409.*ships with offball"):
        client.request("DELETE", "/v1/forecasters/soccer")

    served = client.forecasts(match_id, start=5, end=25)
    assert served.future_players["Home_2"].shape == (len(served.time), 6, 32, 2)
    weights = tmp_path / "weights.safetensors"
    weights.write_bytes(get(client, "/forecasters/soccer/weights").content)
    for _, (name, data) in files:
        (tmp_path / name).write_bytes(data)
    match = offball.load(*(tmp_path / name for _, (name, _) in files), sport="soccer")
    for forecaster in (None, weights):
        own = match.forecasts(forecaster, start=5, end=25, stride=10, futures=True)
        np.testing.assert_array_equal(own.time, served.time)
        for name in ("progress", "low", "high", "ball", "chances", "future_ball"):
            np.testing.assert_allclose(getattr(own, name), getattr(served, name), atol=0.11)
        for name in ("players", "future_players"):
            assert getattr(own, name).keys() == getattr(served, name).keys()
            for player, paths in getattr(own, name).items():
                np.testing.assert_allclose(paths, getattr(served, name)[player], atol=0.11)
    assert match.forecasts(start=500).progress.shape == (0, 32)
    assert client.forecasts(match_id, start=500).progress.shape == (0, 32)
    with pytest.raises(OffballError, match="is not a file from GET"):
        match.forecasts(tmp_path / files[0][1][0])

    end = served.time[0]
    window = {"period": 1, "start": end - 3, "end": end, "forecast": job["id"], "format": "svg"}
    path = f"/matches/{match_id}/sequence"
    assert get(client, path, **window).content != get(client, path, **window, future=2).content

    ball_alone = {"attacking_team": "home", "direction": "+x", "ball": [[x, 0] for x in range(32)]}
    alone = client.forecast(ball_alone, sport="soccer", futures=True)
    assert (alone["forecaster_id"], alone["players"]) == ("soccer-ball", None)
    assert sum(future["chance"] for future in alone["futures"]) == pytest.approx(1, abs=1e-3)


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
    found = train(
        client, [match_id], architecture=None, search=search, max_epochs=5, epoch_windows=128
    )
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
