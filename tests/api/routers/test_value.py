import json

import numpy as np
import pytest

from testkit.data import conformance, shared
from testkit.datasets.ufatrack import possession_files
from testkit.uploads import simulated_files, upload
from tests.services.readers.feeds.test_statsbomb import EVENTS, FRAMES

SCENES = ["soccer-build-up", "soccer-offside", "soccer-shot", "basketball-half-court"]
SCENE = {
    "attacking_team": "home",
    "direction": "+x",
    "ball": {"x": 0, "y": 0},
    "players": [
        {"id": team, "team": team, "x": x, "y": 0} for x, team in enumerate(("home", "away"))
    ],
}


def evaluate(client, **body):
    return client.http.post("/v1/evaluate", json={"sport": "soccer", "scene": SCENE} | body)


@pytest.mark.parametrize("name", SCENES)
def test_the_value_models_conform(sqlite_client, name):
    case, error = conformance(name), {}
    expected = {model: np.array(values) for model, values in case["expected"].items()}
    for model in ("obso", "pbcf", "bimos"):
        body = {"sport": case["sport"], "scene": case["scene"], "params": {"credit": "target"}}
        found = evaluate(sqlite_client, model=model, **body)
        error[model] = np.abs(found.json()["values"] - expected[model])
    assert error["pbcf"].max() <= 0.02 and error["pbcf"].mean() <= 0.002
    assert error["obso"].max() <= 0.002 * expected["obso"].max()
    score = expected["bimos"] / np.maximum(expected["pbcf"], 1e-9)
    assert (error["bimos"] <= 0.02 * score + 1e-4).all()


@pytest.mark.parametrize(
    ("body", "status", "detail"),
    [
        ({"sport": "rugby", "model": "obso", "params": {"score": None}}, 422, "calibrate"),
        ({"model": "bimos", "params": {"score": None}}, 422, "params.score"),
        ({"model": "obso", "component": "pass"}, 422, "component"),
        ({"model": "pbcf", "params": {"pass_speed": [[5, 9], [5, 9]]}}, 422, "each distance"),
        (
            {"model": "obso", "params": {"score": {"kind": "grid", "values": [[0], [0, 1]]}}},
            422,
            "rows",
        ),
        ({"model": "obso", "parameter_set": "nobody's"}, 404, "parameter_set"),
    ],
)
def test_a_model_says_what_it_lacks(sqlite_client, body, status, detail):
    response = evaluate(sqlite_client, **body)
    assert response.status_code == status and detail in response.json()["detail"]


def test_any_sport_takes_a_users_score_grid(sqlite_client):
    params = {"score": {"kind": "grid", "values": [[0.25]]}}
    whole, valued = (
        evaluate(sqlite_client, sport="ultimate", model=model, params=params).json()["team_value"]
        for model in ("pbcf", "bimos")
    )
    assert valued == pytest.approx(whole / 4, rel=1e-4)


@pytest.mark.parametrize("model", ["obso", "bimos", "pass"])
def test_totals_by_team_player_and_possession_agree(sqlite_client, model):
    client, match_id = sqlite_client, upload(sqlite_client, simulated_files(seconds=60, periods=2))
    result = client.wait(client.run("maps", match_id=match_id, model=model))
    series = client.http.get(f"/v1/matches/{match_id}/series/{model}").json()
    assert result["ball"] == series["ball"] == "tracked" and len(result["possessions"]) > 4
    for team in result["teams"]:
        players, spells = (
            [own for own in result[part] if own["team"] == team["team"]]
            for part in ("players", "possessions")
        )
        attacking = np.array(series["attacking_team"]) == team["team"]
        whole = pytest.approx(np.dot(series["team_value"], attacking * series["seconds"]), rel=1e-3)
        assert team["on_ball"]["sum"] + team["off_ball"]["sum"] == whole
        assert sum(spell["team_value"]["sum"] for spell in spells) == whole
        for part in ("on_ball", "off_ball"):
            own = pytest.approx(team[part]["sum"], rel=1e-3)
            assert sum(p[part]["sum"] for p in players) == own == sum(s[part] for s in spells)
        assert (team["on_ball"]["sum"] == 0) == (model == "pass")


def test_a_calibrated_set_serves_its_own_tenants_jobs(service, client):
    ids = [upload(client, simulated_files("ultimate", 300, seed), "ultimate") for seed in range(2)]
    start = {"score": {"kind": "grid", "values": [[0.25]]}}
    job = client.run("calibrate", name="ours", match_ids=ids, folds=2, params=start)
    fitted = client.wait(job)
    # No place foretells a simulated score better than a constant does.
    assert fitted["skipped"].keys() == {"shots"} and fitted["simulated"]
    assert fitted["params"]["pbcf"]["score"] == start["score"]
    for model in ("ppcf", "pass"):
        before, after = (fitted["passes"][when]["models"][model] for when in ("before", "after"))
        assert after["log_loss"] < before["log_loss"]

    request = {"match_id": ids[0], "model": "bimos", "frames": "events", "parameter_set": "ours"}
    changes = {"ball_speed": 9, "players": {"Home_2": {"reaction_time": 1}}}
    used = client.wait(client.run("maps", **request, params=changes))["params"]
    assert used == fitted["params"]["pbcf"] | {"ball_speed": 9, "players": used["players"]}
    assert used["max_speed"] != fitted["params"]["ppcf"]["max_speed"]
    paces = {(own["squad"], own["player"]): own["pace"] for own in fitted["top_speeds"]}
    assert used["players"]["Home_2"] == {
        "max_speed": pytest.approx(used["max_speed"] * paces[f"{ids[0]} home", "2"], abs=1e-3),
        "reaction_time": 1,
    }

    short = upload(client, simulated_files("ultimate", 8), "ultimate")
    for model, control in (("pbcf", "pbcf"), ("wuppcf", "ppcf")):
        choice = {"model": model, "parameter_set": "ours"}
        timed = client.wait(client.run("timing", match_id=short, **choice))
        held = client.wait(client.run("report", report="high_control", match_ids=[short], **choice))
        assert timed["params"] == held["matches"][short]["params"] == fitted["params"][control]

    body = {"sport": "ultimate", "model": "bimos", "parameter_set": job["id"]}
    spelt_out = body | {"parameter_set": None, "params": fitted["params"]["pbcf"]}
    assert evaluate(client, **body).json() == evaluate(client, **spelt_out).json()
    assert "is for ultimate" in evaluate(client, **body | {"sport": "soccer"}).json()["detail"]
    with service.client() as stranger:
        assert evaluate(stranger, **body).status_code == 404


def test_calibration_says_when_there_is_too_little(sqlite_client):
    job = sqlite_client.run("calibrate", name="few", match_ids=[upload(sqlite_client)])
    ended = sqlite_client.http.get(f"/v1/jobs/{job['id']}?wait=30").json()
    assert ended["status"] == "failed" and "a fit needs 10 of each" in ended["error"]


def test_a_fit_that_loses_to_a_constant_is_not_stored(sqlite_client):
    paths = possession_files(shared("data/ultimate/ufatrack"))
    files = [("tracking", (path.name, path.read_bytes())) for path in paths]
    match_id = upload(sqlite_client, files, "ultimate", provider="ufatrack")
    choices = {"match_ids": [match_id], "fit": ["shots"], "params": {"score": None}}
    job = sqlite_client.run("calibrate", name="worse", **choices)
    result = sqlite_client.wait(job)
    assert result["params"] == result["start"] and "for a constant" in result["skipped"]["shots"]
    assert result["shots"]["before"] is None


def test_the_evaluation_follows_teams_by_name_and_matches_by_date(sqlite_client):
    files = [("events", ("e", json.dumps(EVENTS))), ("meta", ("f", json.dumps(FRAMES)))]
    ids = [
        upload(sqlite_client, files, provider="statsbomb", date=f"2022-01-0{day}")
        for day in (3, 1, 2)
    ]
    result = sqlite_client.wait(sqlite_client.run("report", report="evaluation", match_ids=ids))
    assert [match["match_id"] for match in result["matches"]] == [ids[1], ids[2], ids[0]]
    table = result["next_match"]
    assert table["pairs"] == 4 and table["pearson"]["obso"]["obso"] == pytest.approx(1)
    red, blue = result["teams"][:2]
    assert (red["shots"], blue["team_name"], blue["shots"], blue["goals"]) == (0, "Blue", 1, 1)
    assert result["shots"]["attempts"] == result["passes"]["attempts"] == 3
    loss = result["shots"]["models"]["obso"]["log_loss"]
    assert loss == pytest.approx(-np.log(blue["obso_at_shots"]), rel=1e-4)
