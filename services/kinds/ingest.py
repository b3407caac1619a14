"""The `ingest` job: from uploaded files to a stored match."""

import io
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Literal

from pydantic import BaseModel, Field
from sqlalchemy import insert, update

from models.match import MatchInfo
from models.options import Options
from models.preparation.prepare import prepare
from models.quality import Quality
from models.sports import SPORTS, SportName
from models.types import InputError, Label, Schema
from services import matches
from services.backend import Backend
from services.jobs import ledger, records
from services.jobs.kind import Kind, Result, Run
from services.jobs.records import Job
from services.readers.providers import PROVIDERS, ProviderName
from services.readers.source import File, Role, Source
from services.storage import tables, uploads
from services.storage.database import Now, new_id


class NewMatch(Schema):
    sport: SportName
    provider: ProviderName = "common"
    name: Label | None = None
    external_id: Label | None = Field(default=None, description="the match's id in your system")
    options: Options = Options()


@dataclass(frozen=True)
class Upload:
    role: Role
    name: str
    content: IO[bytes]


class SentFile(BaseModel):
    role: Role
    name: str


class IngestSpec(BaseModel):
    sport: SportName
    provider: ProviderName
    options: Options
    files: list[SentFile]


class IngestResult(Result, MatchInfo):
    kind: Literal["ingest"] = "ingest"
    match_id: str


def accept(backend: Backend, tenant: str, new: NewMatch, files: list[Upload]) -> Job:
    """Store the files and the job that will read them, in one transaction."""
    needed = next(iter(PROVIDERS[new.provider].files))
    if not any(file.role == needed for file in files):
        raise InputError(f"{needed}: at least one file is needed")
    for file in files:
        if not file.content.seek(0, io.SEEK_END):
            raise InputError(f"{file.name}: is empty")
        file.content.seek(0)
    sent = [SentFile(role=file.role, name=file.name) for file in files]
    spec = IngestSpec(sport=new.sport, provider=new.provider, options=new.options, files=sent)
    match_id, job_id = new_id(), new_id()
    with backend.write() as db:
        row = new.model_dump(exclude={"options"}) | {"id": match_id, "tenant": tenant}
        db.execute(insert(tables.matches).values(**row, created_at=Now()))
        job = {"id": job_id, "tenant": tenant, "match_id": match_id, "kind": "ingest"}
        ledger.add(backend, db, **job, spec=spec.model_dump_json())
        for number, file in enumerate(files):
            uploads.store(db, job_id, number, file.content)
    accepted = records.get(backend, tenant, job_id)
    backend.broker.publish(job_id)
    return accepted


def _fetch(run: Run, spec: IngestSpec, folder: Path) -> list[File]:
    files, used = [], 0
    for number, sent in enumerate(spec.files):
        file = File(sent.role, sent.name, folder / str(number))
        with run.backend.read() as db:
            uploads.fetch(db, run.claim.job_id, number, file.path)
        used = uploads.unpack(file.path, file.name, used, run.backend.settings.max_unpacked_bytes)
        files.append(file)
        run.report(0.2 * len(files) / len(spec.files))
    return files


def _run(run: Run, spec: IngestSpec) -> IngestResult:
    quality, match_id = Quality(), str(run.claim.match_id)
    with TemporaryDirectory(prefix="offball-") as folder:
        files = _fetch(run, spec, Path(folder))
        source = Source(files, SPORTS[spec.sport], spec.options, run.backend.settings, quality)
        recording = PROVIDERS[spec.provider].read(source)
    run.report(0.6)
    match = prepare(recording, spec.sport, spec.options, quality)
    run.report(0.8)
    run.store(matches.to_chunks(match))
    reveal = (
        update(tables.matches)
        .where(tables.matches.c.id == match_id)
        .values(ingest_job=run.claim.job_id, info=match.info.model_dump_json())
    )
    run.effects.append(lambda db: db.execute(reveal))
    return IngestResult(match_id=match_id, **dict(match.info))


KIND = Kind(IngestSpec, IngestResult, _run)
