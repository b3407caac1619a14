"""A stored map as JSON, kept by frame, so that any moment near it finds it in memory."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import partial
from typing import Self

from fastapi.concurrency import run_in_threadpool
from isal import igzip

from api.access import Context
from api.compression import LEVEL
from api.memory import Memory
from api.responses import json_response
from services.analyses.maps import maps
from services.core.errors import NotFoundError
from services.jobs.records import Finished
from services.matches.matches import StoredMatch
from services.storage import chunks, map_codec
from services.storage.chunks import Arrays
from services.storage.quick import QuickReader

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
    match = call.match(match_id)
    job = call.finished(match, "maps", model, job_id)
    with call.backend.read() as db:
        starts = chunks.starts(db, job.id, "maps")
    return Source(match, job, starts), 50_000 + 32 * sum(map(len, starts.values()))


async def _unpacked(
    reader: QuickReader, job_id: str, period: int, start: float
) -> tuple[Unpacked, int]:
    arrays = map_codec.unpack(await chunks.read_at(reader, job_id, "maps", period, start))
    borders = (arrays["time"][:-1] + arrays["time"][1:]) / 2
    return Unpacked(arrays, borders.tolist()), sum(array.nbytes for array in arrays.values())


def _render(source: Source, arrays: Arrays, at: int, zipped: bool) -> bytes:
    body = bytes(json_response(maps.from_chunk(source.match, source.job, arrays, at)).body)
    return igzip.compress(body, LEVEL, mtime=0) if zipped else body


async def plain_map(
    memory: Memory,
    reader: QuickReader,
    call: Context,
    match_id: str,
    model: str,
    moment: Moment,
    zipped: bool,
) -> tuple[str, bytes]:
    """The job's id and the body. Raises what the route would, though not in its words."""
    named = (call.match_version, match_id, model, moment.job)
    find = partial(run_in_threadpool, _source, call, match_id, model, moment.job)
    source: Source = await memory.load(named, find)
    if not (starts := source.starts.get(moment.period)):
        raise NotFoundError
    place = (source.job.id, moment.period, starts[bisect_right(starts, moment.time) - 1])
    chunk = await memory.load(place, lambda: _unpacked(reader, *place))
    at = bisect_left(chunk.borders, moment.time)
    if (body := memory.get(frame := (*place, at, zipped))) is None:
        work = (source, chunk.arrays, at, zipped)
        small = chunk.arrays["residuals"].shape[-1] <= INLINE_CELLS
        body = _render(*work) if small else await run_in_threadpool(_render, *work)
        memory.keep(frame, body, len(body))
    return source.job.id, body
