"""Live streams on a running service, mostly by the plain WebSocket protocol."""

import json
import time

import httpx
import numpy as np
import pytest
from polars.testing import assert_frame_equal
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from offball.client import OffballError
from services.live import replay
from services.matches import exports
from services.tenants import keys, limits
from testkit.live import bare_frames, next_of, simulated_match, socket_to


@pytest.fixture(scope="module")
def frames():
    return bare_frames(simulated_match())


@pytest.fixture
def local(shared_service):
    return shared_service("sqlite")


def opened(client, **fields):
    return client.request("POST", "/v1/live", json={"sport": "soccer"} | fields).json()["id"]


def refusal(client, stream_id):
    with pytest.raises(InvalidStatus) as refused:
        socket_to(client, stream_id)
    return refused.value.response.status_code


def test_a_plain_sender_gets_answers_and_a_match_equal_to_an_upload(client, frames):
    stream_id = opened(client, models=["ppcf", "threat"], name="Final")
    with socket_to(client, stream_id) as sender, socket_to(client, stream_id) as watcher:
        for frame in frames[:30]:
            sender.send(json.dumps(frame))
            answer = next_of(sender, "frame")
            assert answer == next_of(watcher, "frame") and answer["time"] == frame["time"]
        assert answer["attacking_team"] in ("home", "away") and answer["in_play"] is True
        assert all(0 < answer["team_value"][model] < 1 for model in ("ppcf", "threat"))
        moved = frames[3] | {"ball": {"x": 0, "y": 0}}
        # There is a gap that is filled late, a repeat that differs, and no wait for the answers.
        for part in (frames[40:60], frames[30:40], moved, *frames[50:]):
            sender.send(json.dumps(part))
        job = client.request("POST", f"/v1/live/{stream_id}/end").json()
        assert next_of(watcher, "ended")["job_id"] == job["id"]
    assert client.request("POST", f"/v1/live/{stream_id}/end").json()["id"] == job["id"]
    live = client.wait(job)["match_id"]
    assert client.match(live)["name"] == "Final"

    match = simulated_match()
    table = exports.tracking_table(match.frames, match.info.players, False)
    table = table.drop("Possession", "Holder", "In Play")
    uploaded = client.wait(client.upload("soccer", table))["match_id"]
    found, expected = (client.tracking(own, velocities=True) for own in (live, uploaded))
    assert_frame_equal(found, expected, abs_tol=0.011)


def test_a_sender_resumes_and_half_time_is_analysed(client, frames):
    with client.live("soccer", simulated=True) as stream:
        stream.send(frames[:100])
        stream.send([{"event": event} for event in replay.events(simulated_match())[:2]])
        half = client.wait(stream.snapshot())
    assert (half["frames"], half["events"], half["simulated"]) == (100, 2, True)
    with socket_to(client, stream.id) as again:
        stored = next_of(again, "hello")["stream"]
        assert (stored["frames"], stored["time"]) == (100, frames[99]["time"])
        again.send(json.dumps(frames[90:150]))
        assert next_of(again, "frame")["time"] == frames[100]["time"]
        ack = next_of(again, "ack")
        assert (ack["messages"], ack["frames"], ack["time"]) == (1, 150, frames[149]["time"])
    kept = client.get(f"/v1/live/{stream.id}/frames").text.splitlines()
    assert list(map(json.loads, kept)) == frames[:150]
    assert [own["id"] for own in client.items("/v1/live", status="open")] == [stream.id]
    whole = client.wait(client.request("POST", f"/v1/live/{stream.id}/end").json())
    assert (whole["match_id"], whole["frames"]) == (half["match_id"], 150)


def test_a_connection_gets_what_it_subscribes_to(sqlite_client, frames):
    with sqlite_client.live("soccer", models=["ppcf"]) as stream:
        stream.subscribe(maps={"rate": 0})
        assert stream.receive(timeout=60)["detail"].startswith("maps.rate")
        paced = {"passes": {"rate": 5}, "totals": {}, "forecast": {}, "maps": {"rate": 2}}
        stream.subscribe(positions=True, alert=1e-4, **paced)
        stream.send(frames)
        stream.end()
        found = {}
        for message in stream:
            found.setdefault(message["type"], []).append(message)
    assert "error" not in found and len(found["frame"]) == len(frames)
    assert np.diff([own["time"] for own in found["map"]]) == pytest.approx(0.5, abs=0.11)

    surface = found["map"][10]
    [frame] = (own for own in found["frame"] if own["time"] == surface["time"])
    scene = {name: frame[name] for name in ("attacking_team", "direction", "ball", "holder")}
    scene["players"] = [{k: v for k, v in p.items() if k != "error"} for p in frame["players"]]
    evaluated = sqlite_client.evaluate("soccer", scene)
    assert np.array(surface["values"]) == pytest.approx(evaluated.values, abs=0.01)
    assert frame["team_value"]["ppcf"] == pytest.approx(evaluated.team_value, abs=1e-3)

    options = next(own["options"] for own in found["passes"] if own["holder"])
    assert sum(option["selection"] for option in options) == pytest.approx(1, abs=1e-3)
    forecast = found["forecast"][0]
    [then] = (own for own in found["frame"] if own["time"] == forecast["time"])
    assert forecast["origin"] == pytest.approx(list(then["ball"].values()), abs=0.02)
    assert 1 <= len(found["alert"]) <= 8 and found["alert"][0]["threat"] >= 1e-4
    for team in found["totals"][-1]["teams"]:
        counted = [
            f for f in found["frame"][1:] if f["in_play"] and f["attacking_team"] == team["team"]
        ]
        total = sum(f["team_value"]["ppcf"] for f in counted) * (
            frames[1]["time"] - frames[0]["time"]
        )
        assert team["team_value"]["ppcf"]["sum"] == pytest.approx(total, rel=1e-4)


def test_a_bad_message_names_its_field_and_the_stream_goes_on(sqlite_client, frames):
    first = frames[0]
    player = first["players"][0]
    event = {"team": "Reds", "type": "pass", "period": 1, "start_time": 0}
    with socket_to(sqlite_client, opened(sqlite_client)) as socket:
        for bad, named in (
            (first | {"players": [player | {"x": "left"}]}, "players[0].x"),
            (first | {"players": [player | {"team": "red"}]}, "players[0].team"),
            (first | {"players": [player, player]}, "players: two"),
            (first | {"time": float("nan")}, "time"),
            (first | {"period": 0}, "period"),
            (first | {"bal": None}, "bal"),
            (first | {"holder": "nobody"}, "holder"),
            ({"event": event}, "event.team"),
            ("{", "not valid JSON"),
        ):
            socket.send(bad if isinstance(bad, str) else json.dumps(bad))
            assert named in next_of(socket, "error")["detail"]
        socket.send(json.dumps([first, {"period": 1}, frames[1]]))
        assert [next_of(socket, "frame")["time"] for _ in range(2)] == [
            f["time"] for f in frames[:2]
        ]
        assert next_of(socket, "error")["item"] == 1


def test_keys_and_tenants_hold_on_the_socket(local, frames):
    owner, reader = local.client("live-keys"), local.client("live-keys", "read")
    stream_id = opened(owner)
    assert refusal(local.client(), stream_id) == 404
    address = f"ws{local.url.removeprefix('http')}/v1/live/{stream_id}"
    key = keys.create(local.backend, "live-keys", "read")
    for unsigned in (address, f"{address}?key={key}"):
        with pytest.raises(InvalidStatus, match="401"):
            connect(unsigned)
    with connect(address, subprotocols=["offball", "bearer.wrong"]) as browser:
        assert next_of(browser, "error")["status"] == 401
    with (
        connect(address, subprotocols=["offball", f"bearer.{key}"]) as browser,
        socket_to(reader, stream_id) as watcher,
    ):
        assert browser.subprotocol == "offball"
        watcher.send(json.dumps(frames[0]))
        assert next_of(watcher, "error")["status"] == 403
        keys.revoke(local.backend, key)
        assert next_of(browser, "error")["status"] == 401
        with pytest.raises(ConnectionClosed):
            browser.recv(60)
    assert owner.get(f"/v1/live/{stream_id}").json()["frames"] == 0
    assert httpx.get(f"{local.url}/v1/live").status_code == 401


def test_a_tenants_limits_hold(local, frames):
    client = local.client("live-limits")
    given = {"live_streams": 1, "live_connections": 1, "live_message_bytes": 5000}
    limits.assign(local.backend, "live-limits", **given)
    stream_id = opened(client)
    assert client.http.post("/v1/live", json={"sport": "soccer"}).status_code == 429
    with socket_to(client, stream_id) as socket:
        assert refusal(client, stream_id) == 429
        socket.send(json.dumps(frames[:10]))
        assert next_of(socket, "error")["status"] == 413
        socket.send(json.dumps(frames[0]))
        assert next_of(socket, "frame")["time"] == frames[0]["time"]
        client.request("DELETE", f"/v1/live/{stream_id}")
        assert next_of(socket, "error")["status"] == 404


def test_frames_on_other_axes_are_reported_kept_and_read_once_corrected(sqlite_client, frames):
    def from_corner(point):
        return point | {"x": point["x"] + 52.5, "y": point["y"] + 34}

    with sqlite_client.live("soccer") as stream:
        for frame in frames[:50]:
            points = {
                "ball": from_corner(frame["ball"]),
                "players": list(map(from_corner, frame["players"])),
            }
            stream.send(frame | points)
        with pytest.raises(OffballError, match=r"options\.origin"):
            sqlite_client.wait(stream.end())
        assert "options.origin" in stream.errors[0]["detail"]
    body = {"options": {"origin": "corner"}}
    job = sqlite_client.request("POST", f"/v1/live/{stream.id}/end", json=body).json()
    assert sqlite_client.wait(job)["frames"] == 50


def test_a_sender_past_the_frame_rate_is_slowed_and_loses_nothing(local, frames):
    client = local.client("live-rate")
    limits.assign(local.backend, "live-rate", live_frame_rate=50)
    with client.live("soccer") as stream:
        began = time.monotonic()
        for first in range(0, 200, 20):
            stream.send(frames[first : first + 20])
        stream.flush(120)
        # The first two seconds' worth is a burst, and the last message is taken on credit.
        assert time.monotonic() - began >= (200 - 100 - 20) / 50
    assert client.get(f"/v1/live/{stream.id}").json()["frames"] == 200
