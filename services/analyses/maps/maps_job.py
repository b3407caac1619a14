"""The `maps` job: a model's map for a sample of a match's frames."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from models.domain.match import BallSource, Frames, Player
from models.domain.types import InputError, Label
from models.space.sampling import Rate, Sampling, most_frames, sample
from models.space.totals import Totals, totals
from services.analyses.maps.map_setup import MapChoice, MapSetup
from services.core.errors import LimitError
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.matches.matches import StoredMatch
from services.storage import chunks, map_codec
from services.storage.backend import Backend
from services.storage.chunks import Arrays, Chunk, Span

CHUNK_CELLS = 50_000  # so that reading one map unpacks little else
CHUNKS_AT_ONCE = 16  # so that NumPy's overhead for each call vanishes beside the kernel


class MapsRequest(MapChoice):
    kind: Literal["maps"]
    match_id: Label
    frames: Sampling = Rate(rate=5)


class MapsSpec(MapSetup):
    match_id: str
    sampling: Sampling = Field(description="the request's `frames`")


class MapsResult(Result, Totals, MapsSpec):
    kind: Literal["maps"] = "maps"
    simulated: bool
    ball: BallSource
    frames: int = Field(description="how many maps were stored")


def _why_no_maps(match: StoredMatch) -> str:
    if len({player.team for player in match.players}) < 2:
        return "maps need players of both teams, and this match has not got them"
    if match.ball == "none":
        return (
            "maps need a ball, and this match has none. Upload it with ball_x and ball_y, or "
            "with events that name their players, from which the ball is reconstructed"
        )
    return "no frame has a ball, a team in possession and both teams; see the match's quality"


def _plan(backend: Backend, tenant: str, request: MapsRequest) -> Plan:
    match, limits = matches.get(backend, tenant, request.match_id), backend.settings
    params = request.for_match(backend, tenant, match, request.model)
    setup = request.setup(match.sport, match.pitch, params, limits)
    if not match.playable_frames:
        raise InputError(f"match_id: {_why_no_maps(match)}")
    frames = most_frames(match, request.frames)
    if not frames:
        raise InputError("frames: the match has no events")
    if frames * setup.grid.cells > limits.max_job_cells:
        size = f"{frames:,} frames of {setup.grid.cells:,} cells are too many cells for one job"
        raise LimitError(f"frames, grid: {size}", limits.max_job_cells, "max_job_cells")
    spec = MapsSpec(**dict(setup), match_id=match.id, sampling=request.frames)
    return Plan(spec, [match.ingest_job], match.id, subject=spec.model)


def _compute(
    spec: MapsSpec, frames: Frames, players: list[Player], runs: list[tuple[slice, Span]]
) -> tuple[Arrays, list[Chunk]]:
    """The frames' values less their maps, and a chunk for each run of them."""
    maps = spec.compute(frames.scenes(players))
    encoded = map_codec.encode(maps.values, spec.grid.nx)
    series: Arrays = {
        "period": frames.period,
        "time": frames.time,
        "possession": frames.possession,
        "holder": frames.holder,
        "team_value": maps.team_value,
        "share": maps.share,
        "at_position": maps.at_position,
    }
    stored, offset = [], runs[0][0].start
    for part, span in runs:
        rows = slice(part.start - offset, part.stop - offset)
        arrays = {name: array[rows] for name, array in (series | encoded).items()}
        stored.append(Chunk("maps", span, map_codec.pack(arrays)))
    return series, stored


def _store_maps(context: JobContext, spec: MapsSpec) -> Arrays:
    """Compute and store the maps, and return each frame's other values."""
    match = matches.load(context.backend, matches.for_job(context, spec.match_id))
    players, rows = match.info.players, sample(match, spec.sampling)
    if not len(rows):
        raise InputError("frames: no event falls on a frame with a ball and both teams")
    size = max(1, min(64, CHUNK_CELLS // spec.grid.cells))
    runs = list(chunks.split(match.frames.period[rows], match.frames.time[rows], size))
    batches = [runs[at : at + CHUNKS_AT_ONCE] for at in range(0, len(runs), CHUNKS_AT_ONCE)]

    def compute(batch: list[tuple[slice, Span]]) -> tuple[Arrays, list[Chunk]]:
        frames = match.frames[rows[batch[0][0].start : batch[-1][0].stop]]
        return _compute(spec, frames, players, batch)

    series: list[Arrays] = []

    def stream() -> Iterator[Chunk]:
        for values, stored in context.mapper()(compute, batches):
            series.append(values)
            yield from stored

    context.store(stream())
    return {name: np.concatenate([values[name] for values in series]) for name in series[0]}


def _run(context: JobContext, spec: MapsSpec) -> MapsResult:
    match = matches.for_job(context, spec.match_id)
    series = _store_maps(context, spec)
    context.store(chunks.array_chunks("series", series, mapper=context.in_threads))
    return MapsResult(
        **dict(spec),
        simulated=match.simulated,
        ball=match.ball,
        frames=len(series["time"]),
        **dict(totals(match.players, series)),
    )


JOB_TYPE = JobType(MapsSpec, MapsResult, _run, MapsRequest, _plan)
