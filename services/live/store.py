"""A stream's frames and events, stored as they were sent, in a small chunk every half second."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import zstandard
from sqlalchemy import (
    Connection,
    Double,
    Integer,
    Text,
    bindparam,
    case,
    func,
    insert,
    select,
    update,
)

from services.live.totals import RunningTotals
from services.storage.backend import Backend
from services.storage.database import Now
from services.storage.tables import stream_chunks, streams

Kind = Literal["frames", "events"]
WARM_UP = 300.0  # s of frames from which a stream's state is worked out again
_AT_ONCE = 200  # chunks


def moment_key(period: int, time: float) -> int:
    """Give a number that orders frames, and is the same for a frame that is sent twice."""
    return (period << 46) + round(time * 1000)


class Progress(NamedTuple):
    """This is the latest frame that was answered, and the totals up to it."""

    period: int
    time: float
    totals: RunningTotals


@dataclass
class Unsaved:
    frames: list[bytes] = field(default_factory=list)
    keys: list[int] = field(default_factory=list)  # each frame's `moment_key`
    events: list[bytes] = field(default_factory=list)
    progress: Progress | None = None
    size: int = 0  # bytes

    def extend(self, later: "Unsaved") -> None:
        self.frames += later.frames
        self.keys += later.keys
        self.events += later.events
        self.progress = later.progress or self.progress
        self.size += later.size


def _own(name: str, kind: Any) -> Any:
    """A sender that has been replaced may still store frames, but no longer says where play is."""
    current = streams.c.sender == bindparam("token", type_=Text)
    return case((current, bindparam(f"new_{name}", type_=kind)), else_=streams.c[name])


_GROW = (
    update(streams)
    .where(streams.c.id == bindparam("stream"), streams.c.status != "ended")
    .values(
        {n: streams.c[n] + bindparam(f"more_{n}") for n in ("chunks", "frames", "events", "bytes")}
    )
    .values(period=_own("period", Integer), time=_own("time", Double), totals=_own("totals", Text))
    .values(
        due_at=case(
            (streams.c.status == "open", Now() + bindparam("idle", type_=Double)),
            else_=streams.c.due_at,
        )
    )
    .returning(streams.c.chunks)
)
_INSERT = insert(stream_chunks)


def save(db: Connection, stream_id: str, unsaved: Unsaved, token: str | None, idle: float) -> bool:
    """Store it all, or return False if the stream has ended. `token` is the sender's claim."""
    period, time, totals = unsaved.progress or (None, None, None)
    parts = (("frames", unsaved.frames, unsaved.keys), ("events", unsaved.events, list[int]()))
    rows: list[dict[str, Any]] = [
        {
            "kind": kind,
            "moments": np.array(keys, "<i8").tobytes(),
            "data": zstandard.compress(b"\n".join(lines), 1),
        }
        for kind, lines, keys in parts
        if lines
    ]
    grown = {
        "stream": stream_id,
        "token": token if totals else None,
        "idle": idle,
        "more_chunks": len(rows),
        "more_frames": len(unsaved.frames),
        "more_events": len(unsaved.events),
        "more_bytes": sum(len(row["data"]) for row in rows),
        "new_period": period,
        "new_time": time,
        "new_totals": totals and totals.dumps(),
    }
    if (count := db.scalar(_GROW, grown)) is None:
        return False
    for number, row in enumerate(rows, count - len(rows)):
        place = {"stream_id": stream_id, "number": number, "period": period, "time": time}
        db.execute(_INSERT, row | place)
    return True


class StoredChunk(NamedTuple):
    number: int
    keys: list[int]
    lines: list[bytes]


def read(
    backend: Backend, stream_id: str, kind: Kind, *where: Any, after: int = -1
) -> Iterator[StoredChunk]:
    """Yield chunks in the order of their arrival, with a few in memory at a time."""
    table = stream_chunks
    query = select(table.c.number, table.c.moments, table.c.data).where(*where)
    query = query.filter_by(stream_id=stream_id, kind=kind).order_by(table.c.number)
    query = query.limit(_AT_ONCE).execution_options(binary=True)
    while True:
        with backend.read() as db:
            rows = db.execute(query.where(table.c.number > after)).all()
        for after, keys, data in rows:
            lines = zstandard.decompress(data).split(b"\n")
            yield StoredChunk(after, np.frombuffer(keys, "<i8").tolist(), lines)
        if len(rows) < _AT_ONCE:
            return


def latest_frames(backend: Backend, stream_id: str, period: int, time: float) -> Iterator[bytes]:
    """Yield the last WARM_UP seconds, after each period's first frames, which set its clock."""
    table = stream_chunks
    firsts = select(func.min(table.c.number)).filter_by(stream_id=stream_id, kind="frames")
    with backend.read() as db:
        numbers = db.scalars(firsts.group_by(table.c.period)).all()
    recent = (table.c.period == period) & (table.c.time >= time - WARM_UP)
    for chunk in read(backend, stream_id, "frames", recent | table.c.number.in_(numbers)):
        yield from chunk.lines


def distinct_frames(backend: Backend, stream_id: str) -> Iterator[bytes]:
    """Yield JSON Lines with each moment's first frame. Late frames stay where they arrived."""
    seen: set[int] = set()
    for chunk in read(backend, stream_id, "frames"):
        new = []
        for key, line in zip(chunk.keys, chunk.lines, strict=True):
            if key not in seen:
                seen.add(key)
                new.append(line + b"\n")
        yield b"".join(new)


def distinct_events(backend: Backend, stream_id: str) -> list[bytes]:
    chunks = read(backend, stream_id, "events")
    return list(dict.fromkeys(line for chunk in chunks for line in chunk.lines))
