"""A cold start, and the same steps through curl, the client and the command line."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import data
from benchmarks.support.harness import report, seconds, service
from offball.client import Client
from offball.embedded import COMMAND, embedded

SIZES = {"a 10 s clip": 250, "a match": data.WHOLE_MATCH}


def _by_client(client: Client, tracking: Path, events: Path) -> None:
    match = client.wait(client.upload("soccer", tracking, events))["match_id"]
    client.wait(client.run("maps", match_id=match, model="ppcf"))
    client.get(f"/v1/matches/{match}/maps/ppcf", time=2, format="geojson")


def _by_curl(client: Client, tracking: Path, events: Path) -> None:
    def curl(path: str, *options: str) -> dict:
        key = f"Authorization: {client.http.headers['Authorization']}"
        command = ["curl", "-sf", "-H", key, f"{client.url}/v1{path}", *options]
        return json.loads(subprocess.check_output(command))

    job = curl("/matches", "-Fsport=soccer", f"-Ftracking=@{tracking}", f"-Fevents=@{events}")
    match = curl(f"/jobs/{job['id']}?wait=300")["match_id"]
    job = curl("/jobs", "-d", json.dumps({"kind": "maps", "match_id": match, "model": "ppcf"}))
    curl(f"/jobs/{job['id']}?wait=300")
    curl(f"/matches/{match}/maps/ppcf?time=2&format=geojson")


def _offball(client: Client, *words: object) -> str:
    key = client.http.headers["Authorization"].split()[1]
    env = os.environ | {"OFFBALL_URL": client.url, "OFFBALL_KEY": key}
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


def _by_command(client: Client, tracking: Path, events: Path) -> None:
    match = _offball(client, "upload", tracking, "--events", events, "--sport=soccer").strip()
    _offball(client, "submit", "maps", f"match_id={match}", "model=ppcf")
    _offball(client, "fetch", f"matches/{match}/maps/ppcf", "time=2", "format=geojson")


WAYS: dict[str, Callable[[Client, Path, Path], None]] = {
    "curl": _by_curl,
    "client": _by_client,
    "command line": _by_command,
}


def _start(label: str, settings: dict[str, str]) -> None:
    files, began = data.untuned_match(min(SIZES.values())), time.perf_counter()
    with TemporaryDirectory() as folder, embedded(Path(folder), settings) as running:
        with Client(running.url, running.key) as client:
            client.get("/readyz")
            ready = time.perf_counter() - began
            _by_client(client, *files)
        mapped = time.perf_counter() - began
    stopping = time.perf_counter() - began - mapped
    report(label, f"ready {ready:.1f} s, first map {mapped:.1f} s, then {stopping:.1f} s to stop")


def main() -> None:
    with TemporaryDirectory() as cache:
        _start("offball serve, first ever start", {"NUMBA_CACHE_DIR": cache})
    _start("offball serve, later starts", {})
    with service() as running:
        for label, frames in SIZES.items():
            given = (running.client, *data.untuned_match(frames))
            times = (f"{name} {seconds(partial(way, *given)):.2f} s" for name, way in WAYS.items())
            report(f"upload, maps and GeoJSON: {label}", ", ".join(times))
        for word in ("--help", "matches"):
            report(f"offball {word}", f"{seconds(partial(_offball, running.client, word)):.2f} s")
