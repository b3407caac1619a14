"""The `clip` job: a window of play as an animated GIF or WebP."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from models.domain.types import MAX_PERIOD, InputError, Label, Schema
from models.space.map_models import ModelName
from services.analyses.maps import playback
from services.jobs import records
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.rendering.formats import MIN_WIDTH, ClipFormat
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span, Window

MAX_FRAMES_AT_960 = 400  # the encoders hold every frame in memory
SLACK = 1.0  # s read beyond each end, for the nearest frame and map


class ClipSpec(Schema):
    match_id: Label
    period: int = Field(default=1, ge=1, le=MAX_PERIOD)
    start: float = Field(ge=-1e9, le=1e9)
    end: float = Field(ge=-1e9, le=1e9)
    model: ModelName | None = Field(default=None, description="of the maps under the players")
    job: Label | None = Field(default=None, description="the model's newest, if left out")
    title: Label | None = Field(default=None, description="the match's name, if left out")
    format: ClipFormat = "gif"
    rate: Literal[5, 10, 20, 25] = Field(default=10, description="frames a second")
    width: int = Field(default=960, ge=MIN_WIDTH, le=1920, description="pixels")

    @model_validator(mode="after")
    def _is_a_window(self) -> Self:
        if self.end <= self.start:
            raise ValueError("end: must be after start")
        if self.job and not self.model:
            raise ValueError("job: needs `model`")
        return self

    @property
    def count(self) -> int:
        return math.floor((self.end - self.start) * self.rate + 1e-6) + 1


class ClipRequest(ClipSpec):
    kind: Literal["clip"]


class ClipResult(Result, ClipSpec):
    kind: Literal["clip"] = "clip"
    simulated: bool
    frames: int
    size: int = Field(description="bytes")
    url: str = Field(description="of the file")


def _plan(backend: Backend, tenant: str, request: ClipRequest) -> Plan:
    match = matches.get(backend, tenant, request.match_id)
    period = next((p for p in match.periods if p.period == request.period), None)
    if period is None:
        raise InputError(f"period: the match has no period {request.period}")
    start, end = max(request.start, period.start), min(request.end, period.end)
    if end <= start:
        raise InputError(f"start, end: the period runs from {period.start:g} to {period.end:g} s")
    job = request.model and records.finished(backend, match.id, "maps", request.model, request.job)
    filled = {"start": start, "end": end, "job": job.id if job else None}
    filled["title"] = request.title or match.name
    spec = ClipSpec(**request.model_dump(exclude={"kind"}) | filled)
    if spec.count > (most := int(MAX_FRAMES_AT_960 * (960 / spec.width) ** 2) + 1):
        raise InputError(
            f"start, end: {spec.count:,} frames are too many; the limit at this width is "
            f"{most:,}. Lower `rate` or `width`, or shorten the window"
        )
    return Plan(spec, [match.ingest_job, *([job.id] if job else [])], match.id, spec.model)


def _run(context: JobContext, spec: ClipSpec) -> ClipResult:
    from services.rendering.clips import clip

    backend, match = (
        context.backend,
        matches.for_job(context, spec.match_id),
    )
    window = Window(spec.period, spec.start - SLACK, spec.end + SLACK)
    frames = playback.read_frames(backend, match, window)
    maps = None
    if not len(frames):
        raise InputError("start, end: there is no frame in this window")
    if spec.model:
        job = records.finished(backend, match.id, "maps", spec.model, spec.job)
        maps = playback.stored_maps(backend, job, window)
    times = spec.start + np.arange(spec.count) / spec.rate
    data = clip(
        match,
        spec.title,
        frames,
        maps,
        spec.model,
        times,
        spec.format,
        spec.width,
        1000 // spec.rate,
        context.report,
    )
    context.store([Chunk("clip", Span(), data)])
    url = f"/v1/matches/{match.id}/clips/{context.claim.job_id}"
    return ClipResult(
        **dict(spec), simulated=match.simulated, frames=spec.count, size=len(data), url=url
    )


def stored(backend: Backend, job: records.Finished) -> tuple[bytes, ClipFormat]:
    with backend.read() as db:
        data = b"".join(chunks.read_blobs(db, job.id, "clip"))
    return data, ClipSpec.model_validate_json(job.spec).format


JOB_TYPE = JobType(ClipSpec, ClipResult, _run, ClipRequest, _plan)
