"""Stored matches: finding, listing, loading and deleting them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import polars as pl
from pydantic import BaseModel, Field
from sqlalchemy import bindparam, delete, select

from models.match import Frames, Match, MatchInfo
from models.sports import SportName
from services.backend import Backend
from services.errors import ConflictError, NotFoundError
from services.paging import Page, Paging
from services.storage import chunks
from services.storage.chunks import EVERYTHING, Chunk, Window
from services.storage.tables import jobs, matches


class MatchSummary(BaseModel, from_attributes=True):
    id: str
    sport: SportName
    provider: str
    name: str | None
    external_id: str | None
    created_at: datetime
    ingest_job: str = Field(description="the job that read the match")


class StoredMatch(MatchInfo, MatchSummary):
    pass


_SUMMARY = [matches.c[name] for name in MatchSummary.model_fields]
_OWN = (matches.c.id == bindparam("id")) & (matches.c.tenant == bindparam("tenant"))
_FIND = select(*_SUMMARY, matches.c.info).where(_OWN)


def _missing(match_id: str) -> NotFoundError:
    return NotFoundError(f"there is no match {match_id[:60]!r}")


def get(backend: Backend, tenant: str, match_id: str) -> StoredMatch:
    with backend.read() as db:
        row = db.execute(_FIND, {"id": match_id, "tenant": tenant}).first()
        if row is None:
            raise _missing(match_id)
        if row.ingest_job is None:
            reading = select(jobs.c.id).where(jobs.c.match_id == match_id, jobs.c.due_at > 0)
            if job_id := db.scalar(reading):
                raise ConflictError(f"match {match_id} is still being read; wait for job {job_id}")
            raise _missing(match_id)
    fields: dict[str, Any] = row._asdict()
    return StoredMatch(**fields | dict(MatchInfo.model_validate_json(fields.pop("info"))))


def list_page(
    backend: Backend, tenant: str, paging: Paging, **equal: str | None
) -> Page[MatchSummary]:
    """Newest first. `equal` filters by column."""
    query = (
        select(*_SUMMARY)
        .where(matches.c.tenant == tenant, matches.c.ingest_job.is_not(None))
        .filter_by(**{name: value for name, value in equal.items() if value is not None})
        .order_by(matches.c.created_at.desc(), matches.c.id)
    )
    with backend.read() as db:
        return paging.fetch(db, query, MatchSummary.model_validate)


def remove(backend: Backend, tenant: str, match_id: str) -> None:
    """Its jobs, uploads and results go with it."""
    with backend.write() as db:
        if not db.execute(delete(matches).where(_OWN), {"id": match_id, "tenant": tenant}).rowcount:
            raise _missing(match_id)


def to_chunks(match: Match) -> Iterator[Chunk]:
    yield chunks.table_chunk("events", match.events)
    yield from chunks.array_chunks("frames", vars(match.frames))


def frames(backend: Backend, match: StoredMatch, window: Window = EVERYTHING) -> Frames:
    with backend.read() as db:
        return Frames(**chunks.read_arrays(db, match.ingest_job, "frames", window))


def events(backend: Backend, match: StoredMatch) -> pl.DataFrame:
    with backend.read() as db:
        return chunks.read_table(db, match.ingest_job, "events")


def load(backend: Backend, match: StoredMatch) -> Match:
    return Match(match, frames(backend, match), events(backend, match))
