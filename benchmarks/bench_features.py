"""Every feature through the client, from a short clip to ten times a match's frames or cells."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.support import data
from benchmarks.support.harness import report, seconds, service
from offball import JobError
from offball.client import Client

SIZES = {"a 10 s clip": 250, "a match": data.WHOLE_MATCH, "10 × the frames": 10 * data.WHOLE_MATCH}
FINE_GRID = {"nx": 158, "ny": 101}
# Ten matches' frames are past the default limits.
LIMITS = {"OFFBALL_MAX_FRAMES": "2000000", "OFFBALL_MAX_RESPONSE_VALUES": "100000000"}


def _features(client: Client, frames: int) -> Iterator[tuple[str, float | None]]:
    """Seconds for each, or None where the input is too short for it."""
    files, done = data.untuned_match(frames), {}

    def job(kind: str, **fields: object) -> float | None:
        def work() -> None:
            done[kind] = client.job(client.run(kind, **fields), wait=300)

        taken = seconds(work, 1)
        if done[kind]["status"] != "succeeded" and frames > min(SIZES.values()):
            raise JobError(done[kind]["error"])
        return None if done[kind]["error"] else taken

    def read(get: Callable[..., object], *arguments: object, **query: object) -> float:
        moments = itertools.count(1, 0.4)  # so that no answer comes from a cache
        return seconds(lambda: get(*arguments, time=next(moments), **query))

    yield "upload", seconds(lambda: done.update(client.wait(client.upload("soccer", *files))), 1)
    match = done["match_id"]
    one, many, path = {"match_id": match}, {"match_ids": [match]}, f"/v1/matches/{match}"
    for model in ("ppcf", "wuppcf", "obso", "pbcf", "bimos", "pass"):
        yield f"{model} job", job("maps", **one, model=model)
    yield "timing job", job("timing", **one)
    yield "ball job", job("ball", **one, hide_tracked=True)
    yield "clip job, 4 s", job("clip", **one, start=0, end=4, model="ppcf")
    yield "calibrate job", job("calibrate", **many, name="set")
    for name in ("evaluation", "run_values", "run_habits", "high_control"):
        yield f"{name} report", job("report", **many, report=name)
    yield "train job, pooled_ridge", (trained := job("train", **many, architecture="pooled_ridge"))
    yield "forecast job", trained and job("forecast", **one, forecaster_id=done["train"]["id"])
    for form in ("json", "geojson", "png"):
        yield f"a map as {form}", read(client.get, f"{path}/maps/ppcf", format=form)
    yield "playback, 4 s", seconds(partial(client.playback, match, model="ppcf", start=0, end=4), 1)
    yield "every player's series", seconds(partial(client.series, match, "ppcf"), 1)
    for form in ("parquet", "csv"):
        export = partial(client.get, f"{path}/tracking", format=form)
        yield f"tracking as {form}", seconds(export, 1)
    if frames <= data.WHOLE_MATCH:
        yield "ppcf job, 10 × the cells", job("maps", **one, model="ppcf", grid=FINE_GRID)
        for form in ("json", "geojson", "png"):
            yield f"such a map as {form}", read(client.get, f"{path}/maps/ppcf", format=form)
    client.delete_match(match)


def main() -> None:
    columns, memory = [], []
    with service(settings=LIMITS) as running:
        dict(_features(running.client, 10_000))  # so that no size pays for an import
        for frames in SIZES.values():
            running.peak_bytes = 0
            columns.append(dict(_features(running.client, frames)))
            memory.append(running.peak_bytes)
    report("milliseconds", "".join(f"{name:>17}" for name in SIZES))
    for name in columns[0]:
        cells = (f"{own[name] * 1e3:,.0f}" if own.get(name) else "–" for own in columns)
        report(name, "".join(f"{cell:>17}" for cell in cells))
    report("largest process, MB", "".join(f"{peak / 1e6:>17,.0f}" for peak in memory))
