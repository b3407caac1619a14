"""The default forecaster beside PPCF: a whole match as a job, and one live call."""

from collections.abc import Callable
from typing import Any

import numpy as np
import orjson

from benchmarks.support import data
from benchmarks.support.harness import report, seconds, service
from offball.client import Client

HORIZONS = (16, 128)
MOMENT = 5000  # a frame of Köln against Bayern, in open play
CALLS = 200


def _bodies(forecaster_id: str, horizon: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A scene, and the whole window that ends in it with every player, at 12.5 Hz."""
    match = data.koeln()
    frames = match.frames[MOMENT - horizon * 5 // 4 : MOMENT + 1]
    ball, tracks = (a.astype(np.float64).round(2) for a in (frames.ball, frames.positions))
    players = [{"id": player.id, "team": player.team} for player in match.info.players]
    attack = {"attacking_team": "home", "direction": "+x"}
    scene = attack | {
        "ball": dict(zip("xy", ball[-1].tolist(), strict=True)),
        "players": [
            player | {"x": x, "y": y}
            for player, (x, y) in zip(players, tracks[-1].tolist(), strict=True)
        ],
    }
    window = attack | {
        "rate": 12.5,
        "ball": ball.tolist(),
        "players": [p | {"positions": tracks[:, at].tolist()} for at, p in enumerate(players)],
    }
    return (
        {"sport": "soccer", "model": "ppcf", "scene": scene},
        {"forecaster_id": forecaster_id, "window": window},
    )


def _caller(client: Client, path: str, body: dict[str, Any]) -> Callable[[], object]:
    content, headers = orjson.dumps(body), {"Content-Type": "application/json"}
    return lambda: client.request("POST", path, content=content, headers=headers)


def _job(client: Client, kind: str, **fields: Any) -> float:
    def run() -> None:
        job = client.job(client.run(kind, **fields), wait=300)
        assert job["status"] == "succeeded", job
        done.append(job)

    times, done = [], []
    for _ in range(3):
        times.append(seconds(run, 1))
        client.dismiss(done.pop())
    return float(np.median(times))


def main() -> None:
    with service() as running:
        client = running.client
        whole, short = (
            client.wait(client.upload("soccer", [tracking], [events]))["match_id"]
            for tracking, events in (data.whole_match(), data.whole_match(30_000))
        )
        maps = _job(client, "maps", match_id=whole, model="ppcf", frames="all")
        for horizon in HORIZONS:
            # How long it has trained makes no difference to what a forecast costs.
            trained = client.run("train", match_ids=[short], horizon=horizon, max_epochs=1)
            forecaster_id = client.wait(trained)["forecaster_id"]
            job = _job(client, "forecast", match_id=whole, forecaster_id=forecaster_id)
            figure = f"{job:.2f} s, {job / maps:.2f} × PPCF's {maps:.2f} s"
            report(f"forecast every window of a match, {horizon} frames", figure, "1 ×")

            scene, window = _bodies(forecaster_id, horizon)
            evaluate = seconds(_caller(client, "/v1/evaluate", scene), CALLS)
            for sent, frames in (("whole tracks", 0), ("the 1.3 s that it reads", 17)):
                for player in window["window"]["players"]:
                    player["positions"] = player["positions"][-frames:]
                live = seconds(_caller(client, "/v1/forecast", window), CALLS)
                figure = f"{live * 1e3:.1f} ms, {live / evaluate:.1f} × /v1/evaluate"
                report(f"one live forecast, {horizon} frames, {sent}", figure, "3 ×")
            live = seconds(_caller(client, "/v1/forecast", window | {"futures": True}), CALLS)
            figure = f"{live * 1e3:.1f} ms, {live / evaluate:.1f} × /v1/evaluate"
            report(f"the same with six futures, {horizon} frames", figure, "3 ×")
