"""Streams as records: opening, finding, listing and deleting them."""

import datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, case, delete, insert, select, update

from models.domain.options import Options
from models.domain.params import Params
from models.domain.pitch import Grid, GridSize, Pitch
from models.domain.quality import Quality
from models.domain.types import Label, Team
from models.space.map_models import MAP_MODELS, ModelName
from models.space.map_setup import MapSetup
from models.sports import SPORTS, SportName
from services.analyses.calibration import parameter_sets
from services.analyses.calibration.params_choice import ParamsChoice
from services.analyses.maps.map_choice import MapChoice
from services.batches.steps import Steps
from services.core.errors import BusyError, ConflictError, NotFoundError
from services.core.settings import Settings
from services.matches.matches import Labels
from services.readers.live_frames import FrameReader, LiveProvider
from services.readers.parsing.source import File, Source
from services.storage.backend import Backend
from services.storage.database import Now, new_id
from services.storage.paging import Page, Paging
from services.storage.tables import keys, matches, streams
from services.tenants import limits

StreamStatus = Literal["open", "ending", "ended"]
MetaFile = dict[str, Any] | str


class StreamRequest(Labels, ParamsChoice):
    sport: SportName
    models: list[ModelName] = Field(default=["ppcf"], max_length=20)
    grid: GridSize | None = Field(default=None, description="the sport's own, if left out")
    provider: LiveProvider = Field(default="live", description="whose format the frames are in")
    options: Options = Options()
    external_id: Label | None = Field(default=None, description="the match's id in your system")
    analyses: Steps = Field(default=[], description="jobs to run once the match has been read")
    simulated: bool = False
    idle_seconds: float = Field(
        default=3600, ge=1, le=86_400, description="with nothing sent, after which the stream ends"
    )


class NewStream(StreamRequest):
    meta: Annotated[list[MetaFile], Field(max_length=4)] | MetaFile = Field(
        default=[], description="the provider's metadata: a JSON object or a file's text, or a list"
    )


class StreamSpec(BaseModel):
    """This is a request with all that was settled when the stream was opened."""

    request: StreamRequest
    pitch: Pitch
    teams: dict[Team, str]
    params: dict[str, Params]  # These are by the control on which a model is built.

    def setup(self, model: ModelName, settings: Settings, grid: GridSize | None = None) -> MapSetup:
        choice = MapChoice(model=model, grid=grid or self.request.grid)
        params = self.params[MAP_MODELS[model].control]
        return choice.setup(self.request.sport, self.pitch, params, settings)


class Stream(BaseModel):
    id: str
    name: str | None
    sport: SportName
    provider: LiveProvider
    models: list[ModelName]
    pitch: Pitch
    grid: Grid
    teams: dict[Team, str]
    simulated: bool
    status: StreamStatus
    frames: int = Field(description="how many are stored")
    events: int
    period: int | None = Field(description="of the latest stored frame")
    time: float | None
    created_at: datetime.datetime
    match_id: str | None = Field(description="once there is a snapshot, or the stream has ended")
    job_id: str | None = Field(description="the job that reads the finished match")


# A stream takes no more frames from a moment before it has its job.
_STATUS = case(
    ((streams.c.status == "ended") & streams.c.job_id.is_(None) & (streams.c.frames > 0), "ending"),
    else_=streams.c.status,
).label("status")
_OWN_COLUMNS = ("id", "frames", "events", "period", "time", "created_at", "match_id", "job_id")
_SHOWN = select(*streams.c[_OWN_COLUMNS], _STATUS, streams.c.spec)

spec_of = lru_cache(256)(StreamSpec.model_validate_json)


def _shown(row: Row[*tuple[Any, ...]]) -> Stream:
    spec = spec_of(row.spec)
    request = spec.request
    return Stream(
        **row._asdict(),
        **request.model_dump(include={"name", "sport", "provider", "models", "simulated"}),
        pitch=spec.pitch,
        grid=Grid.over(spec.pitch, request.grid or SPORTS[request.sport].grid),
        teams=spec.teams,
    )


def new_reader(request: StreamRequest, meta: list[str], settings: Settings) -> FrameReader:
    with TemporaryDirectory(prefix="offball-") as folder:
        files = [File("meta", "meta", Path(folder) / str(at)) for at in range(len(meta))]
        for file, text in zip(files, meta, strict=True):
            file.path.write_bytes(text.encode())
        source = Source(files, SPORTS[request.sport], request.options, settings, Quality())
        return FrameReader(request.provider, source)


def _spec(backend: Backend, tenant: str, request: StreamRequest, meta: list[str]) -> StreamSpec:
    reader = new_reader(request, meta, backend.settings)
    bases: dict[Any, Params] = {
        m.control: SPORTS[request.sport].params for m in MAP_MODELS.values()
    }
    if request.parameter_set:
        bases |= parameter_sets.find(backend, tenant, request.parameter_set, request.sport).params
    clubs = {team: club.name for team, club in reader.metadata.teams.items() if club.name}
    spec = StreamSpec(
        request=request,
        pitch=reader.pitch,
        teams=clubs | request.options.team_names,
        params={control: base.overridden(request.params) for control, base in bases.items()},
    )
    for model in ("ppcf", *request.models):
        spec.setup(model, backend.settings)
    return spec


def lock_tenant(db: Connection, tenant: str) -> None:
    """Make those who count against the tenant's limits take turns, on either database."""
    db.execute(update(keys).filter_by(tenant=tenant).values(role=keys.c.role))


def create(backend: Backend, tenant: str, new: NewStream) -> Stream:
    stream_id = new_id()
    files = new.meta if isinstance(new.meta, list) else [new.meta]
    meta = [file if isinstance(file, str) else orjson.dumps(file).decode() for file in files]
    settled = {"models": list(dict.fromkeys(new.models))}
    settled |= {"external_id": new.external_id or f"live-{stream_id}"}  # type: ignore[dict-item]
    fields = {name: getattr(new, name) for name in StreamRequest.model_fields}
    spec = _spec(backend, tenant, StreamRequest(**fields | settled), meta)
    own = {"tenant": tenant, "external_id": spec.request.external_id}
    with backend.write() as db:
        lock_tenant(db, tenant)
        used = limits.usage(db, backend.settings, tenant)
        limits.check_storage(used)
        if used.live_streams >= used.limits.live_streams:
            cause = f"this tenant has {used.live_streams:,} streams open, which is its limit"
            raise BusyError(cause, limits.RETRY_SECONDS)
        # The stream's match would replace the other's.
        unread = streams.c.due_at.is_not(None)
        for table, which in ((matches, matches.c.ingest_job.is_not(None)), (streams, unread)):
            if other := db.scalar(select(table.c.id).filter_by(**own).where(which).limit(1)):
                what = "match" if table is matches else "stream"
                raise ConflictError(f"external_id: {what} {other} has it")
        row = {"id": stream_id, "spec": spec.model_dump_json(), "meta": orjson.dumps(meta).decode()}
        times = {"created_at": Now(), "due_at": Now() + new.idle_seconds}
        db.execute(insert(streams).values(**own, **row, **times, status="open"))
    return get(backend, tenant, stream_id)


def find(db: Connection, tenant: str, stream_id: str) -> tuple[Stream, StreamSpec]:
    row = db.execute(_SHOWN.where(streams.c.id == stream_id, streams.c.tenant == tenant)).first()
    if row is None:
        raise NotFoundError.of("stream", stream_id)
    return _shown(row), spec_of(row.spec)


def get(backend: Backend, tenant: str, stream_id: str) -> Stream:
    with backend.read() as db:
        return find(db, tenant, stream_id)[0]


def list_page(
    backend: Backend, tenant: str, paging: Paging, status: StreamStatus | None
) -> Page[Stream]:
    query = _SHOWN.where(streams.c.tenant == tenant)
    query = query.order_by(streams.c.created_at.desc(), streams.c.id)
    with backend.read() as db:
        return paging.fetch(db, query, _shown, status=status)


def remove(backend: Backend, tenant: str, stream_id: str) -> None:
    """Delete a stream with its frames. A match that was made of it stays."""
    with backend.write() as db:
        if not db.execute(delete(streams).filter_by(id=stream_id, tenant=tenant)).rowcount:
            raise NotFoundError.of("stream", stream_id)
