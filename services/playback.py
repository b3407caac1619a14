"""A window of positions and maps, as arrays for a front end or a picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import safetensors.numpy

from models.match import Frames
from models.pitch import Grid
from models.types import Flags, Floats
from services import matches
from services.backend import Backend
from services.errors import check_response_size
from services.jobs.records import Finished
from services.kinds.maps import MapsSpec
from services.matches import StoredMatch
from services.storage import chunks, map_codec
from services.storage.chunks import Arrays, Window


@dataclass(frozen=True)
class Tracks:
    frames: Frames
    reconstructed: Flags  # the frame's ball
    uncertainty: Floats  # of the ball, in metres

    def arrays(self) -> Arrays:
        arrays = {name: array for name, array in vars(self.frames).items() if name != "period"}
        # Not every browser reads float16.
        arrays["velocities"] = self.frames.velocities.astype(np.float32)
        return arrays | {"reconstructed": self.reconstructed, "uncertainty": self.uncertainty}


@dataclass(frozen=True)
class MapWindow:
    grid: Grid
    series: Arrays  # time, possession, team_value, share and at_position, for each map
    values: Floats  # maps × rows × columns


def tracks(backend: Backend, match: StoredMatch, window: Window, ball: Finished | None) -> Tracks:
    frames = matches.frames(backend, match, window)
    flags = np.full(len(frames), match.ball == "reconstructed")
    return Tracks(frames, flags, np.zeros(len(frames), np.float32))


def stored_maps(backend: Backend, job: Finished, window: Window) -> MapWindow:
    grid = MapsSpec.model_validate_json(job.spec).grid
    with backend.read() as db:
        series = chunks.read_arrays(db, job.id, "series", window)
        check_response_size(len(series["time"]) * grid.cells, backend.settings)
        blobs = chunks.read_blobs(db, job.id, "maps", window)
    parts = [np.zeros((0, grid.cells), np.float32)]
    for part in map(chunks.unpack, blobs):
        if (inside := window.holds(part["period"], part["time"])).any():
            parts.append(
                map_codec.decode(part["planes"][:, inside], part["peaks"][inside], grid.nx)
            )
    return MapWindow(grid, series, np.concatenate(parts).reshape(-1, grid.ny, grid.nx))


def quantised(values: Floats) -> Arrays:
    """values = levels × step, which loses nothing of a stored map."""
    step = values.max((1, 2)) / np.float32(map_codec.LEVELS)
    levels = values / np.maximum(step, 1e-30)[:, None, None] + np.float32(0.5)
    return {"levels": levels.astype(np.uint16), "step": step}


def encode(arrays: Arrays, **about: Any) -> bytes:
    """Safetensors, with each of `about` as JSON in its metadata."""
    metadata = {name: orjson.dumps(value, default=dict).decode() for name, value in about.items()}
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.numpy.save(contiguous, metadata)


def window_bytes(
    backend: Backend,
    match: StoredMatch,
    window: Window,
    job: Finished | None,
    ball: Finished | None,
) -> bytes:
    moves = tracks(backend, match, window, ball)
    check_response_size(4 * moves.frames.positions[..., 0].size, backend.settings)
    arrays, grid = moves.arrays(), None
    if job:
        maps = stored_maps(backend, job, window)
        named = ("time", "possession", "team_value", "share", "at_position")
        arrays |= {f"map_{name}": maps.series[name] for name in named}
        arrays |= {f"map_{name}": array for name, array in quantised(maps.values).items()}
        grid = maps.grid
    return encode(
        arrays,
        period=window.period,
        players=[player.id for player in match.players],
        grid=grid,
        job_id=job and job.id,
        simulated=match.simulated,
    )
