"""An analysis job's stored tables, for one match and for the players of many."""

import io

import polars as pl
import zstandard
from sqlalchemy import select

from models.analysis.analyse import AnalysisSummary, TableName
from models.analysis.player_sums import SUMS_SCHEMA
from models.analysis.players import players_table
from services.core.errors import ConflictError
from services.jobs.records import Finished
from services.storage import chunks
from services.storage.backend import Backend
from services.storage.chunks import Chunk, Span
from services.storage.tables import jobs

_SUMS = "player_sums"


def to_chunk(name: TableName, table: pl.DataFrame) -> Chunk:
    """The players' sums are JSON lines, so that a season's are parsed in one call."""
    if name == "players":
        return Chunk(_SUMS, Span(), zstandard.compress(table.write_ndjson().encode()))
    return chunks.table_chunk(name, table)


def summary(backend: Backend, job: Finished) -> AnalysisSummary:
    with backend.read() as db:
        result = db.execute(select(jobs.c.result).filter_by(id=job.id)).scalar_one()
    return AnalysisSummary.model_validate_json(result)


def require(backend: Backend, job: Finished, name: TableName) -> None:
    """Refuse, in plain words, a table that the job's match cannot have."""
    if job.kind == "analysis" and (why := summary(backend, job).missing.get(name)):
        raise ConflictError(why)


def player_sums(backend: Backend, job_ids: list[str]) -> pl.DataFrame:
    with backend.read() as db:
        lines = b"".join(map(zstandard.decompress, chunks.read_each(db, job_ids, _SUMS)))
    return (
        pl.read_ndjson(io.BytesIO(lines), schema=SUMS_SCHEMA) if lines else SUMS_SCHEMA.to_frame()
    )


def read(backend: Backend, job: Finished, name: TableName) -> pl.DataFrame:
    """Read a whole table of one match. `flow` is the series that `flow_table` takes."""
    require(backend, job, name)
    if name == "players":
        return players_table(player_sums(backend, [job.id]), one_match=True)
    with backend.read() as db:
        return chunks.read_table(db, job.id, name)
