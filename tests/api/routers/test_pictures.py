import io
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from PIL import Image, ImageSequence

from models.sports import SPORTS
from offball import OffballError
from testkit.uploads import simulated_files, upload

AWKWARD = "$x^$ <svg/onload=a> & 北京 \u202e"


@pytest.fixture(scope="module")
def client(shared_service):
    with shared_service("sqlite").client() as client:
        yield client


@pytest.fixture(scope="module")
def match(client):
    match_id = upload(client, name=AWKWARD)
    client.wait(client.run("maps", match_id=match_id, model="ppcf"))
    return f"/v1/matches/{match_id}"


def pixels(response):
    assert response.headers["content-type"] == "image/png"
    return np.asarray(Image.open(io.BytesIO(response.content))).astype(int)


def count(image, colour):
    return (np.abs(image - tuple(bytes.fromhex(colour[1:]))).max(2) < 8).sum()


@pytest.mark.parametrize("sport", SPORTS)
@pytest.mark.parametrize("attacking", ["home", "away"])
def test_each_teams_colour_is_where_it_has_control(client, sport, attacking):
    x, y = SPORTS[sport].pitch.length / 4, SPORTS[sport].pitch.width / 4
    players = [
        {"id": "$", "team": "home", "x": -x, "y": y},
        {"id": "北", "team": "away", "x": x, "y": -y},
        {"id": " ", "team": "away", "x": None, "y": None},
    ]
    scene = {"attacking_team": attacking, "direction": "+x", "ball": {"x": 0, "y": 0}}
    body = {"sport": sport, "model": "ppcf", "params": {"offside": False}}
    body["scene"] = scene | {"players": players}
    image = pixels(client.request("POST", "/v1/evaluate?format=png&width=600", json=body))
    assert image.shape[1] == 600
    blueness = (image[..., 2] - image[..., 0])[:-60]  # less the colour bar
    home, away = (np.argwhere(side).mean(0) for side in (blueness > 80, blueness < -80))
    assert (home + 10 < away).all()  # above, and to the left


def test_names_stay_text_and_a_new_one_is_a_new_picture(client, match):
    svg = client.get(f"{match}/maps/ppcf", time=5, format="svg")
    assert svg.headers["content-type"] == "image/svg+xml"
    assert AWKWARD[:-2] in "".join(ElementTree.fromstring(svg.text).itertext())
    path = f"{match}/maps/ppcf?time=5&format=png&width=480"
    before = client.get(path)
    client.request("PATCH", match, json={"name": "Final"})
    after = client.http.get(path, headers={"If-None-Match": before.headers["etag"]})
    assert (pixels(after) != pixels(before)).any()


def test_a_picture_keeps_nothing_of_the_one_before(client, match):
    def drawn(time, repeat):  # `bands` changes no picture, but keeps a cache from answering
        query = {"time": time, "bands": repeat, "format": "png", "width": 481}
        return pixels(client.get(f"{match}/maps/ppcf", **query))

    first, other, again = drawn(2, 1), drawn(18, 1), drawn(2, 2)
    assert (first == again).all() and (first != other).any()


def test_a_reconstructed_ball_is_marked_in_a_sequence_and_in_playback(client, match):
    match_id, window = match.rpartition("/")[2], {"start": 2, "end": 15}
    job = client.run("ball", match_id=match_id, hide_tracked=True)
    client.wait(job)
    accent = client.get("/v1/legend").json()["accent"]
    assert count(pixels(client.get(f"{match}/sequence", **window)), accent) == 0
    assert count(pixels(client.get(f"{match}/sequence", **window, ball=job["id"])), accent) > 200
    assert not client.playback(match_id, **window).arrays["reconstructed"].any()
    rebuilt = client.playback(match_id, **window, ball=job["id"]).arrays
    assert rebuilt["reconstructed"].all() and (rebuilt["uncertainty"] > 0).all()


def test_playback_holds_the_tracking_and_the_stored_maps(client, match):
    match_id = match.rpartition("/")[2]
    found = client.playback(match_id, start=3, end=11, model="ppcf")
    table = client.tracking(match_id, start=3, end=11)
    assert found.arrays["time"].tolist() == table["Time [s]"].to_list()
    for at, player in enumerate(found.about["players"]):
        assert (
            found.arrays["positions"][:, at] == table[f"{player}_x", f"{player}_y"].to_numpy()
        ).all()
    for at in (0, 17, -1):
        one = client.map(match_id, time=found.arrays["map_time"][at])
        assert np.abs(found.maps[at] - one.values).max() < 1e-4
    assert client.playback(match_id, start=90, end=99, model="ppcf").maps.shape == (0, 32, 50)
    path = f"{match}/playback?start=3&end=11&model=ppcf"
    known = {"If-None-Match": client.get(path).headers["etag"]}
    assert client.http.get(path, headers=known).status_code == 304


@pytest.mark.parametrize(("form", "model"), [("gif", "ppcf"), ("webp", None)])
def test_a_clip_moves_and_is_cut_to_the_period(client, match, tmp_path, form, model):
    fields = {"start": -5, "end": 1, "rate": 5, "width": 480, "model": model}
    file = client.clip(match.rpartition("/")[2], tmp_path / f"a.{form}", **fields)
    with Image.open(file) as clip:
        assert (clip.format.lower(), clip.n_frames, clip.width) == (form, 6, 480)
        first = np.asarray(clip.convert("RGB"))
        clip.seek(5)
        assert (first != np.asarray(clip.convert("RGB")))[60:].any()
        assert clip.info["duration"] == 200


def pitches(client, match_id, folder, **fields):
    """Each frame of a clip, without its captions."""
    file = client.clip(match_id, folder / "a.gif", rate=5, width=480, **fields)
    with Image.open(file) as clip:
        return [np.asarray(one.convert("RGB"), int)[40:-50] for one in ImageSequence.Iterator(clip)]


def test_each_frame_of_a_clip_has_its_own_scale(client, match, tmp_path):
    match_id = match.rpartition("/")[2]
    client.wait(client.run("maps", match_id=match_id, model="bimos"))
    peaks = [client.map(match_id, model="bimos", time=time).values.max() for time in range(2, 9)]
    assert max(peaks) > 1.5 * min(peaks)
    for frame in pitches(client, match_id, tmp_path, start=2, end=8, model="bimos"):
        assert np.abs(frame - (0x27, 0x9F, 0x80)).max(2).min() < 25  # the top of the ramp


@pytest.mark.parametrize(("kind", "fields"), [("forecast", {}), ("ball", {"hide_tracked": True})])
def test_a_clip_draws_a_forecast_and_a_reconstructed_ball(client, match, tmp_path, kind, fields):
    match_id = match.rpartition("/")[2]
    job = client.run(kind, match_id=match_id, **fields)
    start = client.wait(job).get("forecasts", [{"time": 5}])[0]["time"]
    window = {"start": start, "end": start + 0.2}
    plain = pitches(client, match_id, tmp_path, **window)[0]
    marked = pitches(client, match_id, tmp_path, **window, **{kind: job["id"]})[0]
    assert count(plain, "#7a1fa2") == 0 < count(marked, "#7a1fa2")


def test_a_gap_is_empty_in_a_clip_and_is_listed_with_the_frames(client, tmp_path):
    [(role, (name, content)), _] = simulated_files()
    seen = ~pl.col("Time [s]").is_between(5, 12)
    table = pl.read_csv(content).with_columns(pl.when(seen).then(pl.col("^(Home|Away|ball)_.*$")))
    match_id = upload(client, [(role, (name, table.write_csv()))])
    first, *_, last = pitches(client, match_id, tmp_path, start=4.8, end=6.4)
    assert count(last, "#0b559f") == 0 < count(first, "#0b559f")
    frames = safetensors.numpy.load(client.get(f"/v1/matches/{match_id}/frames").content)
    assert frames["time"].tolist() == pytest.approx(table["Time [s]"].to_list())
    assert (frames["seen"] > 0).tolist() == table.select(seen).to_series().to_list()


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"start": 5, "end": 5}, "end: must be after start"),
        ({"start": 50, "end": 60}, "the period runs from 0 to 19.9 s"),
        ({"start": 0, "end": 5, "forecast": "x"}, "no forecast job 'x'"),
        ({"start": 0, "end": 5, "period": 2}, "no period 2"),
        ({"start": 0, "end": 20, "rate": 25, "width": 1920}, "frames are too many"),
        ({"start": 0, "end": 5, "model": "obso"}, "no finished obso maps job"),
    ],
)
def test_a_clip_that_cannot_be_made_is_refused_at_once(client, match, fields, detail):
    with pytest.raises(OffballError, match=detail):
        client.run("clip", match_id=match.rpartition("/")[2], **fields)


def test_a_sequence_of_no_frames_is_refused(client, match):
    with pytest.raises(OffballError, match="no frame in this window"):
        client.get(f"{match}/sequence", start=50, end=60)
