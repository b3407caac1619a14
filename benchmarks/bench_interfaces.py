"""What users wait for: from a cold start, and from a short clip to ten times a match's cells."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import data
from benchmarks.harness import Service, report, seconds, service
from offball.client import Client
from offball.embedded import COMMAND, embedded

CLIP = 250
SIZES = {
    "a 10 s clip": (CLIP, {"nx": 50, "ny": 32}),
    "a match": (data.WHOLE_MATCH, {"nx": 50, "ny": 32}),
    "a match, 10 × the cells": (data.WHOLE_MATCH, {"nx": 158, "ny": 101}),
}


def _upload(client: Client, frames: int) -> str:
    return client.wait(client.upload("soccer", *data.whole_match(frames)))["match_id"]


def _maps(client: Client, match: str, **fields: object) -> None:
    client.wait(client.run("maps", match_id=match, model="ppcf", **fields))


def _start(label: str, settings: dict[str, str]) -> None:
    began = time.perf_counter()
    with TemporaryDirectory() as folder, embedded(Path(folder), settings) as running:
        with Client(running.url, running.key) as client:
            client.get("/readyz")
            ready = time.perf_counter() - began
            _maps(client, _upload(client, CLIP))
        mapped = time.perf_counter() - began
    stopping = time.perf_counter() - began - mapped
    report(label, f"ready {ready:.1f} s, first maps {mapped:.1f} s, then {stopping:.1f} s to stop")


def _size(running: Service, label: str, frames: int, grid: dict[str, int]) -> None:
    client, running.peak_bytes, began = running.client, 0, time.perf_counter()
    match = _upload(client, frames)
    figures = {"upload": time.perf_counter() - began}
    figures["maps job"] = seconds(partial(_maps, client, match, grid=grid), 1)
    path, moments = f"/v1/matches/{match}", iter(range(1, 99))
    for form in ("json", "geojson", "png"):
        fetch = partial(client.get, f"{path}/maps/ppcf", format=form)
        figures[f"{form} map"] = seconds(lambda get=fetch: get(time=next(moments) / 5))
    figures["series"] = seconds(partial(client.series, match, "ppcf"), 1)
    for form in ("parquet", "csv"):
        figures[f"{form} export"] = seconds(partial(client.get, f"{path}/tracking", format=form), 1)
    shown = ", ".join(f"{name} {taken * 1e3:,.0f}" for name, taken in figures.items())
    report(f"{label} (ms)", f"{shown}; largest process {running.peak_bytes / 1e6:.0f} MB")


def main() -> None:
    data.whole_match(CLIP), data.whole_match(data.WHOLE_MATCH)
    with TemporaryDirectory() as cache:
        _start("offball serve, first ever start", {"NUMBA_CACHE_DIR": cache})
    _start("offball serve, later starts", {})
    with service() as running:
        for label, (frames, grid) in SIZES.items():
            _size(running, label, frames, grid)
        key = running.client.http.headers["Authorization"].split()[1]
        env = os.environ | {"OFFBALL_URL": running.client.url, "OFFBALL_KEY": key}
        for word in ("--help", "matches"):
            taken = seconds(partial(subprocess.check_output, [*COMMAND, word], env=env))
            report(f"offball {word}", f"{taken:.2f} s")
