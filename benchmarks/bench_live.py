"""Live streams: a frame's delay, twenty matches at once, and memory over a whole match."""

import asyncio
import statistics
import time
from dataclasses import replace

import numpy as np
import orjson
import psutil
import uvloop
from websockets.asyncio.client import connect

from benchmarks.support import data, harness
from benchmarks.support.harness import report
from offball.client import Client
from services.live import replay
from testkit.live import bare_frames, next_of, socket_to
from testkit.reading import read

RATE = 25
MATCHES = 20
LOAD_SECONDS = 12
MODELS = ["ppcf", "threat"]


def _frames(count: int) -> tuple[list[dict], list[dict]]:
    """Köln's frames and events at 25 Hz."""
    match = read(*(path.read_bytes() for path in data.whole_match(2 * count)))
    first = replace(match, frames=match.frames[:count], events=match.events.filter(period=1))
    return bare_frames(first), replay.events(first)


def _opened(client: Client, models: list[str]) -> str:
    return client.request("POST", "/v1/live", json={"sport": "soccer", "models": models}).json()[
        "id"
    ]


def _delay(client: Client, frames: list[dict], where: str) -> None:
    """Each is timed from a dictionary to a parsed answer, in turns."""
    live, posted = [], []
    with socket_to(client, _opened(client, ["ppcf"])) as socket:
        for frame in frames[:500]:
            began = time.perf_counter()
            socket.send(orjson.dumps(frame))
            next_of(socket, "frame")
            live.append(time.perf_counter() - began)
            scene = {
                "attacking_team": "home",
                "direction": "+x",
                "ball": frame["ball"] or {"x": 0, "y": 0},
            }
            began = time.perf_counter()
            client.evaluate("soccer", scene | {"players": frame["players"]})
            posted.append(time.perf_counter() - began)
    ours, theirs = statistics.median(live), statistics.median(posted)
    figure = f"{ours * 1e3:.2f} ms, {ours / theirs:.2f} of /v1/evaluate's {theirs * 1e3:.2f} ms"
    report(f"{where}: a frame to its answer, median", figure, "at most 1")


async def _match(
    client: Client, stream_id: str, texts: list[list[bytes]], start: asyncio.Future, offset: float
) -> list[float]:
    """Give each answer's delay, to the sender and to a watcher, from when its frame was due."""
    address = f"ws{client.url.removeprefix('http')}/v1/live/{stream_id}"
    headers = {"Authorization": client.http.headers["Authorization"]}
    delays: list[float] = []

    async def listen(socket, began: float) -> None:
        async for text in socket:
            if (message := orjson.loads(text))["type"] == "frame":
                if message["time"]:
                    delays.append(time.monotonic() - began - message["time"])
                if round(message["time"] * RATE) == len(texts) - 1:
                    return

    async with (
        connect(address, additional_headers=headers) as sender,
        connect(address, additional_headers=headers) as watcher,
    ):
        await sender.send(texts[0][0])  # The first frame sets the stream up, before the clock runs.
        began = await start + offset
        listening = asyncio.gather(listen(sender, began), listen(watcher, began))
        for at, own in enumerate(texts[1:], 1):
            await asyncio.sleep(began + at / RATE - time.monotonic())
            for text in own:
                await sender.send(text)
        await asyncio.wait_for(listening, 60)
    return delays


async def _twenty(
    client: Client, api: psutil.Process, frames: list[dict], events: list[dict], where: str
) -> None:
    texts = [[orjson.dumps(frame)] for frame in frames[: LOAD_SECONDS * RATE]]
    for event in events:
        if 0 < (at := round(event["start_time"] * RATE)) < len(texts):
            texts[at].append(orjson.dumps({"event": event}))
    start = asyncio.get_running_loop().create_future()
    # Real matches do not kick off in the same millisecond.
    offsets = np.random.default_rng(0).uniform(0, 2, MATCHES)
    ids = [_opened(client, MODELS) for _ in range(MATCHES)]
    playing = asyncio.gather(
        *(_match(client, own, texts, start, at) for own, at in zip(ids, offsets, strict=True))
    )
    await asyncio.sleep(1.5)
    before = sum(api.cpu_times()[:2])
    start.set_result(time.monotonic())
    delays = np.concatenate(await playing)
    frames_sent = MATCHES * (len(texts) - 1)
    timely = (delays < 1 / RATE).sum() / (2 * frames_sent)
    figure = f"{timely:.2%}; median {np.median(delays) * 1e3:.1f} ms"
    report(f"{where}: {MATCHES} matches, answers before the next frame", figure, "99%")
    cost = (sum(api.cpu_times()[:2]) - before) / frames_sent
    report(f"{where}: the API's CPU for a frame", f"{cost * 1e3:.2f} ms")


def _memory(client: Client, api: psutil.Process, frames: list[dict]) -> None:
    bodies = [orjson.dumps({"ball": f["ball"], "players": f["players"]})[1:] for f in frames]
    sizes, half, began = [], 45 * 60 * RATE, time.perf_counter()
    with client.live("soccer", models=MODELS) as stream:
        for first in range(0, 2 * half, 250):
            lines = (
                b'{"period":%d,"time":%.2f,%s'
                % (1 + at // half, at % half / RATE, bodies[at % len(bodies)])
                for at in range(first, first + 250)
            )
            stream.send(b"\n".join(lines))
            if (first + 250) % (15 * 60 * RATE) == 0:
                stream.flush()
                sizes.append(api.memory_info().rss / 1e6)
    report(
        "The API's MB after each 15 of 90 minutes",
        " ".join(f"{size:.0f}" for size in sizes),
        "level",
    )
    report("Frames a second, in batches", f"{2 * half / (time.perf_counter() - began):,.0f}")


def main() -> None:
    frames, events = _frames(1500)
    for back_end in harness.BACK_ENDS:
        with harness.service(back_end) as service:
            family = psutil.Process().children(recursive=True)
            api = next(own for own in family if "API" in own.cmdline())
            _delay(service.client, frames, back_end)
            while api.cpu_percent(0.5) > 10:  # It is still loading its kernels.
                pass
            uvloop.run(_twenty(service.client, api, frames, events, back_end))
            if back_end == "sqlite":
                _memory(service.client, api, frames)
