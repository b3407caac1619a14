"""A stored map as JSON, kept by frame, so that any moment near it finds it in memory."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from fastapi.concurrency import run_in_threadpool
from isal import igzip
from sqlalchemy import select

from api.access import Context
from api.memory import Memory
from api.responses import json_response
from services import maps
from services.backend import Backend
from services.errors import NotFoundError
from services.jobs.records import Finished
from services.matches import StoredMatch
from services.storage import chunks, map_codec, tables
from services.storage.chunks import Arrays

INLINE_CELLS = 10_000  # a larger map would hold up the event loop

_FIELD = re.compile(rb"(time)=(\d{1,8}(?:\.\d*)?)|(period)=(\d{1,4})|(job)=(\w+)|(format)=(json)")


@dataclass(frozen=True)
class Moment:
    period: int
    time: float
    job: str | None

    @classmethod
    def parse(cls, query: bytes) -> Self | None:
        """None for any but the plainest query, which leaves it to the route."""
        fields = {}
        for part in query.split(b"&"):
            if not (field := _FIELD.fullmatch(part)):
                return None
            name, value = filter(None, field.groups())
            fields[name] = value.decode()
        if b"time" not in fields:
            return None
        return cls(int(fields.get(b"period", 1)), float(fields[b"time"]), fields.get(b"job"))


@dataclass(frozen=True)
class Source:
    match: StoredMatch
    job: Finished
    starts: dict[int, list[float]]  # of each period's chunks


@dataclass(frozen=True)
class Unpacked:
    arrays: Arrays
    borders: list[float]  # halfway between its frames


def _source(call: Context, match_id: str, model: str, job_id: str | None) -> tuple[Source, int]:
    match, starts = call.match(match_id), defaultdict(list)
    job = call.finished(match, "maps", model, job_id)
    spans = select(*tables.chunks.c["period", "start"]).filter_by(job_id=job.id, stream="maps")
    with call.backend.read() as db:
        for period, start in db.execute(spans.order_by("period", "start")):
            starts[period].append(start)
    return Source(match, job, dict(starts)), 50_000 + 32 * sum(map(len, starts.values()))


def _unpacked(backend: Backend, job_id: str, moment: Moment) -> tuple[Unpacked, int]:
    with backend.read() as db:
        data = chunks.read_nearest(db, job_id, "maps", moment.period, moment.time)
    if data is None:
        raise NotFoundError
    arrays = map_codec.unpack(data)
    borders = (arrays["time"][:-1] + arrays["time"][1:]) / 2
    return Unpacked(arrays, borders.tolist()), sum(array.nbytes for array in arrays.values())


def _render(source: Source, arrays: Arrays, at: int, zipped: bool) -> bytes:
    body = bytes(json_response(maps.from_chunk(source.match, source.job, arrays, at)).body)
    return igzip.compress(body, 1, mtime=0) if zipped else body


async def plain_map(
    memory: Memory, call: Context, match_id: str, model: str, moment: Moment, zipped: bool
) -> tuple[str, bytes]:
    """The job's id and the body. Raises what the route would, though not in its words."""
    named = (call.match_version, match_id, model, moment.job)
    source = await memory.load(named, lambda: _source(call, match_id, model, moment.job))
    number = bisect_right(source.starts.get(moment.period, ()), moment.time)
    place = (source.job.id, moment.period, number)
    chunk = await memory.load(place, lambda: _unpacked(call.backend, source.job.id, moment))
    at = bisect_left(chunk.borders, moment.time)
    if (body := memory.get(frame := (*place, at, zipped))) is None:
        work = (source, chunk.arrays, at, zipped)
        small = chunk.arrays["residuals"].shape[-1] <= INLINE_CELLS
        body = _render(*work) if small else await run_in_threadpool(_render, *work)
        memory.keep(frame, body, len(body))
    return source.job.id, body
