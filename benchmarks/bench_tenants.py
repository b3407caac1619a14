"""One tenant's waits while another loads the service, as multiples of its waits when it is quiet.

`python -m benchmarks.bench_tenants FRAMES BACK_END` runs it on a smaller match.
"""

import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from benchmarks.support import data
from benchmarks.support.harness import BACK_ENDS, Service, report, seconds, service
from offball.client import Client
from services.tenants import keys
from testkit.uploads import upload

LOAD_SECONDS = 2.5
EXPORTS = 20

Load = Callable[[httpx.Client], object]


def _fetch(path: str, http: httpx.Client) -> None:
    with http.stream("GET", path) as answer:
        answer.raise_for_status()
        for _ in answer.iter_raw():
            pass


def _send(path: Path, http: httpx.Client) -> None:
    with path.open("rb") as file:
        sent = http.post("/v1/matches", data={"sport": "soccer"}, files={"tracking": file})
    sent.raise_for_status()


def _repeat(url: str, key: str, load: Load, callers: int, began) -> None:
    """Keep so many calls going, for a minute at most."""
    deadline = time.monotonic() + 60
    headers = {"Authorization": key, "Accept-Encoding": "identity"}
    limits = httpx.Limits(max_connections=None)

    def call(_: int) -> None:
        while time.monotonic() < deadline:
            load(http)

    with (
        httpx.Client(base_url=url, headers=headers, timeout=60, limits=limits) as http,
        ThreadPoolExecutor(callers) as pool,
    ):
        calls = pool.map(call, range(callers))
        began.set()
        next(calls)


@contextmanager
def _requests(heavy: Client, load: Load, callers: int) -> Iterator[None]:
    """The load has a process of its own, so that it does not hold up the one that times."""
    spawn = multiprocessing.get_context("spawn")
    began = spawn.Event()
    arguments = (heavy.url, heavy.http.headers["Authorization"], load, callers, began)
    sender = spawn.Process(target=_repeat, args=arguments, daemon=True)
    sender.start()
    try:
        assert began.wait(60), "the load did not start"
        time.sleep(0.3)
        yield
        assert sender.is_alive(), "the load ended early"
    finally:
        sender.kill()
        sender.join()


@contextmanager
def _long_jobs(heavy: Client, match_id: str, frames: int) -> Iterator[None]:
    side = min(256, int((1.9e9 / frames) ** 0.5))
    asked = {"match_id": match_id, "frames": "all", "grid": {"nx": side, "ny": side}}
    jobs = [heavy.run("maps", model=model, **asked) for model in ("bimos", "pbcf")]
    try:
        while heavy.job(jobs[0], wait=0.1)["status"] == "queued":
            pass
        yield
        assert heavy.job(jobs[1])["status"] in ("queued", "running"), "the load ended early"
    finally:
        for job in jobs:
            heavy.dismiss(job)


def _waits(light: Client, match_id: str) -> tuple[float, float, float]:
    """Give a read's median and longest time, and the median of a small upload with its maps."""

    def read() -> None:
        light.get(f"/v1/matches/{match_id}/maps/ppcf", time=5)

    reads = []
    uploads = []
    deadline = time.monotonic() + LOAD_SECONDS
    while time.monotonic() < deadline:
        reads += [seconds(read, 1) for _ in range(10)]
        uploads.append(seconds(partial(_with_maps, light), 1))
    return statistics.median(reads), max(reads), statistics.median(uploads)


def _with_maps(client: Client, *files: list) -> str:
    match_id = client.wait(client.upload("soccer", *files))["match_id"] if files else upload(client)
    client.wait(client.run("maps", match_id=match_id, model="ppcf"))
    return match_id


def _measure(started: Service, frames: int) -> None:
    heavy = started.client
    tracking, events = data.whole_match(frames)
    whole = _with_maps(heavy, [tracking], [events])
    picture = partial(_fetch, f"/v1/matches/{whole}/maps/ppcf?time=5&format=png")
    export = partial(_fetch, f"/v1/matches/{whole}/tracking?velocities=true")
    picture(heavy.http)
    size = tracking.stat().st_size / 1e6
    loads = {
        "100 PNGs at once": _requests(heavy, picture, 100),
        "one export after another": _requests(heavy, export, 1),
        "two long maps jobs": _long_jobs(heavy, whole, frames),
        f"30 uploads of {size:.0f} MB at once": _requests(heavy, partial(_send, tracking), 30),
    }
    with Client(heavy.url, keys.create(started.backend, "light")) as light:
        small = _with_maps(light)
        quiet = _waits(light, small)
        report("quiet: read, longest read, upload", ", ".join(f"{t * 1e3:.0f} ms" for t in quiet))
        started.peak_bytes = 0
        with _requests(heavy, export, EXPORTS):
            time.sleep(LOAD_SECONDS)
        report(f"largest process, {EXPORTS} exports", f"{started.peak_bytes / 1e6:.0f} MB", "1,000")
        for name, load in loads.items():
            with load:
                read, longest, sent = _waits(light, small)
            ratios = f"read {read / quiet[0]:.1f}×, upload with maps {sent / quiet[2]:.1f}×"
            report(name, f"{ratios}; longest read {longest * 1e3:.0f} ms", "5× each")


def main(frames: int = data.WHOLE_MATCH, back_ends: list[str] = BACK_ENDS) -> None:
    for back_end in back_ends:
        print(f"### {back_end}")
        with service(back_end) as started:
            _measure(started, frames)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:] or BACK_ENDS)
