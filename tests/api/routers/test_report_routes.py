import json

import av
import numpy as np
import pytest
from lxml import etree
from PIL import Image

import offball
from offball import OffballError
from testkit.uploads import post_match, simulated_files, upload

NAMES = {"team_names": {"home": "Reds", "away": "Blues"}}
FILES = simulated_files(seconds=45, periods=2)


@pytest.fixture(scope="module")
def owner(shared_service):
    with shared_service("sqlite").client() as client:
        yield client


@pytest.fixture(scope="module")
def match_id(owner):
    fields = {"options": json.dumps(NAMES), "video_starts": '{"1": "0:42"}', "report": "true"}
    read = owner.wait(post_match(owner, FILES, **fields))
    owner.get(f"/v1/batches/{read['batch_id']}", wait=120)
    return read["match_id"]


def test_an_upload_asks_for_the_report_and_the_library_writes_the_same(owner, match_id, tmp_path):
    for _, (name, content) in FILES:
        (tmp_path / name).write_bytes(content)
    own = offball.load(tmp_path / "tracking.csv", tmp_path / "events.csv", sport="soccer", **NAMES)
    own.video_starts = {1: 42}
    answer = owner.get(f"/v1/matches/{match_id}/report")
    assert answer.headers["content-type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    assert answer.content == own.report(tmp_path / "own.html").read_bytes()
    assert owner.report(match_id, tmp_path / "served.pdf").read_bytes().startswith(b"%PDF")
    for table in ("moments", "passes", "runs"):
        served = owner.playlist(match_id, table, tmp_path / "a.xml", limit=3, lead=1, lag=9)
        rows = getattr(own, table)().head(3)
        assert (
            served.read_bytes()
            == own.playlist(rows, tmp_path / "b.xml", lead=1, lag=9).read_bytes()
        )
        assert len(etree.parse(served).xpath("//instance")) == 3


def test_any_condition_chooses_a_playlists_runs(owner, match_id, tmp_path):
    runs = owner.table(f"/v1/matches/{match_id}/runs")
    file = owner.playlist(match_id, "runs", tmp_path / "a.xml", where="distance>15")
    assert (
        0 < len(etree.parse(file).xpath("//instance")) == (runs["distance"] > 15).sum() < len(runs)
    )
    with pytest.raises(OffballError, match="path is a list"):
        owner.playlist(match_id, "runs", file, where="path>1")


def test_video_starts_are_corrected_one_period_at_a_time(client):
    match_id = upload(client, simulated_files(seconds=5, periods=2), video_starts='{"1": 7}')
    assert client.set_video_starts(match_id, {2: "1:00:00.5"}) == {1: 7, 2: 3600.5}
    client.request("PATCH", f"/v1/matches/{match_id}", json={"name": "Cup"})
    assert client.set_video_starts(match_id, {1: None}) == {2: 3600.5}
    with pytest.raises(OffballError, match="no period 3"):
        client.set_video_starts(match_id, {2: 1, 3: 5})
    assert client.match(match_id)["video_starts"] == {"2": 3600.5}


def test_a_corrected_start_outdates_what_a_client_has_cached(owner, match_id):
    paths = [f"/v1/matches/{match_id}/{name}?format=sportscode" for name in ("passes", "runs")]
    paths += [f"/v1/matches/{match_id}/report", "/v1/team-report?squad=reds"]
    before = [owner.get(path) for path in paths]

    def again():
        tags = [{"If-None-Match": answer.headers["etag"]} for answer in before]
        return [owner.http.get(path, headers=tag) for path, tag in zip(paths, tags, strict=True)]

    assert {answer.status_code for answer in again()} == {304}
    owner.set_video_starts(match_id, {1: 100, 2: 200})
    for old, new in zip(before, again(), strict=True):
        assert new.status_code == 200 and new.content != old.content
    owner.set_video_starts(match_id, {1: 42, 2: None})


def test_scouting_says_which_matches_have_no_analysis(owner, match_id, tmp_path):
    other = upload(owner, options=json.dumps({"team_names": {"away": "REDS"}}))
    assert "1 more left out" in owner.get("/v1/team-report", squad="Reds").text
    for query, status in (
        ({"match_id": other}, 409),
        ({"match_id": "x"}, 404),
        ({"tag": "x"}, 422),
    ):
        assert (
            owner.http.get("/v1/team-report", params=query | {"squad": "Reds"}).status_code
            == status
        )
    text = owner.team_report("Reds", tmp_path / "a.html", [match_id, other]).read_text("utf-8")
    assert "2 matches" in text and "left out" not in text


def test_an_mp4_is_the_clip_in_a_form_that_browsers_play(owner, match_id, tmp_path):
    window = {"start": 3, "end": 3.4, "width": 481}
    file = owner.clip(match_id, tmp_path / "clip.mp4", **window)
    data = file.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(file) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, video.duration) == ("h264", "yuv420p", 500_000)
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    still = Image.open(owner.clip(match_id, tmp_path / "clip.webp", **window)).convert("RGB")
    height, width, _ = frames[0].shape
    assert (len(frames), width) == (5, 480)
    assert np.abs(np.asarray(still, float)[:height, :width] - frames[0]).mean() < 3
