"""The `clip` job: a window of play as an animated GIF or WebP, or an MP4 video."""

from typing import Literal, Self

from pydantic import Field, model_validator

from models.domain.types import Label
from services.analyses.forecast import forecasts
from services.analyses.maps import playback
from services.analyses.maps.clip_choice import ClipChoice
from services.jobs import records
from services.jobs.job_type import JobContext, JobType, Plan, Result
from services.matches import matches
from services.rendering.formats import ClipFormat
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span

SECONDS_PER_PICTURE = 0.02  # This rough time chooses the job's queue.


class ClipSpec(ClipChoice):
    match_id: Label
    job: Label | None = Field(default=None, description="the model's newest, if left out")
    ball: Label | None = Field(default=None, description="a `ball` job, whose ball is shown")
    forecast: Label | None = Field(default=None, description="a `forecast` job, which is drawn")

    @model_validator(mode="after")
    def _job_has_a_model(self) -> Self:
        if self.job and not self.model:
            raise ValueError("job: needs `model`")
        return self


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
    clip = request.within(match, match.name)
    job = request.model and records.finished(backend, match.id, "maps", request.model, request.job)
    spec = ClipSpec(**clip.model_dump(exclude={"kind"}) | {"job": job.id if job else None})
    for kind, named in (("ball", spec.ball), ("forecast", spec.forecast)):
        if named:
            records.finished(backend, match.id, kind, None, named)
    inputs = [match.ingest_job, *filter(None, [spec.job, spec.ball, spec.forecast])]
    return Plan(spec, inputs, match.id, spec.model, spec.count * SECONDS_PER_PICTURE)


def _run(context: JobContext, spec: ClipSpec) -> ClipResult:
    backend = context.backend
    match = matches.for_job(context, spec.match_id)
    maps = None
    if spec.model:
        job = records.finished(backend, match.id, "maps", spec.model, spec.job)
        maps = playback.stored_maps(backend, job, spec.window)
    ahead = {}
    if spec.forecast:
        job = records.finished(backend, match.id, "forecast", None, spec.forecast)
        found = forecasts.stored(backend, match, job, spec.window, 1, players=True).forecasts
        ahead = {forecast.time or 0: forecast.drawn() for forecast in found}
    frames = playback.read_frames(backend, match, spec.window, spec.ball)
    data = spec.draw(match, frames, maps, context.report, ahead)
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
